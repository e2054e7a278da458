package detect_test

import (
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestAResultThatIsReusedIsWhatEvaluatingAgainGives(t *testing.T) {
	compared := 0
	rapid.Check(t, func(t *rapid.T) {
		evidence := detect.EvidenceOf(logtest.Parse(t, logtest.Random(t).Body()))
		reused, again := evidence.ReusedResults(rules.Defaults(), evidence.LastLineTime())
		if compared += len(reused); !reflect.DeepEqual(reused, again) {
			t.Fatalf("reused %+v, want %+v", reused, again)
		}
	})
	if compared == 0 {
		t.Error("no result was reused")
	}
}

func TestTwoCopiesOfALineMergeAlikeInEitherOrder(t *testing.T) {
	copyIn := func(file, failure string) model.Observation {
		return model.Observation{
			Signature: model.NewLineSignature(model.LineSignature{}), Source: model.NewSource(model.Source{Name: file}), Detail: &model.Detail{Error: failure},
		}
	}
	a, b := copyIn("a.log", "port 1 is shut"), copyIn("b.log", "port 2 is shut")
	if ab, ba := detect.Normalise([]model.Observation{a, b}), detect.Normalise([]model.Observation{b, a}); len(ab) != 1 || !reflect.DeepEqual(ab, ba) {
		t.Errorf("got %+v and %+v", ab, ba)
	}
}
