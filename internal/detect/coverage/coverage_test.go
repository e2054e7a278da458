package coverage

import (
	"slices"
	"testing"

	"github.com/loopwatch/loopwatch/internal/model"
)

func TestGaps(t *testing.T) {
	for name, test := range map[string]struct {
		read model.Reading
		want []GapKind
	}{
		"in full view":       {model.Reading{Lines: 10, Used: 5, Understood: 9, PassLines: 5}, nil},
		"not an operator":    {model.Reading{Lines: 10, Understood: 10}, []GapKind{NothingRecognised}},
		"only start-up":      {model.Reading{Lines: 10, Understood: 10, ControllerLines: 3}, []GapKind{NoPasses}},
		"only conflicts":     {model.Reading{Lines: 10, Used: 4, Understood: 10}, []GapKind{NoPasses}},
		"sampled":            {model.Reading{Lines: 10, Used: 5, Understood: 10, PassLines: 5, SampledSeconds: 2}, []GapKind{Sampled}},
		"untimed and opaque": {model.Reading{Lines: 10, Used: 5, Understood: 5, PassLines: 5, Untimed: 5}, []GapKind{NoTimes, PartlyUnderstood}},
	} {
		var got []GapKind
		for _, gap := range Describe("c", model.Workload{Name: "pruner"}, test.read).Gaps {
			got = append(got, gap.Kind)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: gaps = %v, want %v", name, got, test.want)
		}
	}
}

func TestAnOperatorsPodsAreOneSource(t *testing.T) {
	stats := func(pod, operator, format string, lines, used int64) *model.SourceStats {
		return &model.SourceStats{
			Source:  model.NewSource(model.Source{Pod: pod, Operator: operator}),
			Reading: model.Reading{Lines: lines, Used: used, Understood: lines - 1, Formats: []model.FormatLines{{Format: format, Lines: lines}}},
		}
	}
	sources := Of("c", []model.Batch{
		{Sources: []*model.SourceStats{stats("shop-1", "shop", "logfmt", 9000, 0), stats("pruner-1", "pruner", "klog", 100, 1)}},
		{Sources: []*model.SourceStats{stats("pruner-2", "pruner", "zap-json", 900, 0)}},
	})
	if got := sources[0]; len(sources) != 2 || got.Name != "pruner" || got.Lines != 1000 || got.Format != "zap-json" || got.Share() != "99%" {
		t.Errorf("sources = %+v", sources)
	}
}
