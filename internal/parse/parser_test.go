package parse_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
)

var noonTime = model.At(time.Date(2025, 6, 1, 12, 0, 0, 0, time.UTC))

func TestTime(t *testing.T) {
	for _, test := range []struct {
		name, own     string
		runtime, want model.Time
		precision     model.Precision
	}{
		{"own fraction", "2025-06-01T12:00:00.5Z", noonTime.Add(time.Second), noonTime.Add(time.Second / 2), model.PrecisionFraction},
		{"whole seconds", noon, 0, noonTime, model.PrecisionSecond},
		{"refined", noon, noonTime.Add(1200 * time.Millisecond), noonTime.Add(1200 * time.Millisecond), model.PrecisionFraction},
		{"runtime too late", noon, noonTime.Add(2 * time.Second), noonTime, model.PrecisionSecond},
		{"runtime too early", noon, noonTime - 1, noonTime, model.PrecisionSecond},
		{"unbelievable", "1970-01-01T00:00:00Z", noonTime, noonTime, model.PrecisionFraction},
		{"none", "", 0, 0, model.PrecisionNone},
	} {
		p := parse.New(parse.Options{})
		text := fmt.Sprintf(`{"ts":%q,"msg":"Reconciling",%s}`, test.own, kitePass)
		p.Record(&intake.Record{Text: []byte(text), Source: testSource, Time: test.runtime})
		if seen := observations(p)[0]; seen.Time != test.want || seen.Signature.Precision != test.precision {
			t.Errorf("%s: got %v at precision %d", test.name, seen.Time.UTC(), seen.Signature.Precision)
		}
	}
}

func TestSiteFromInterleavedFrames(t *testing.T) {
	other := model.NewSource(model.Source{Pod: "other-0"})
	p := parse.New(parse.Options{})
	for _, record := range []intake.Record{
		{Source: testSource, Text: []byte(jsonLine("error", "Not saved", kitePass+errorField(rejection("pods", "tail"))))},
		{Source: other, Text: []byte("\t/src/pkg/other/other.go:1"), Frame: true},
		{Source: testSource, Text: []byte("github.com/go-logr/zapr.(*zapLogger).Error"), Frame: true},
		{Source: other, Text: []byte(noon + " hello")},
		{Source: testSource, Text: []byte("\t/deps/zapr.go:128"), Frame: true},
		{Source: testSource, Text: []byte("\t/workspace/internal/kite/fly.go:31"), Frame: true},
		{Source: testSource, Text: []byte("\t/workspace/internal/kite/fly.go:99"), Frame: true},
		{Source: testSource, Text: []byte(jsonLine("error", "No wind", kitePass))},
		{Source: testSource, Text: []byte("unrelated")},
		{Source: testSource, Text: []byte("\t/workspace/internal/kite/land.go:5"), Frame: true},
	} {
		p.Record(&record)
	}
	var sites []string
	for _, seen := range observations(p) {
		sites = append(sites, seen.Detail.Site)
	}
	if want := []string{"internal/kite/fly.go:31", "", "internal/kite/fly.go:31"}; !slices.Equal(sites, want) {
		t.Errorf("got %q, want %q", sites, want)
	}
	sources := p.Batch().Sources
	if sources[0].Source != testSource || sources[0].Lines != 8 || sources[0].Used != 3 || sources[0].LastLine != noonTime ||
		sources[1].Source != other || sources[1].Lines != 2 || sources[1].Used != 0 || sources[1].LastLine != noonTime {
		t.Errorf("got %+v and %+v", *sources[0], *sources[1])
	}
}

func TestStepsThatAddNothingAreDropped(t *testing.T) {
	step := jsonLine("info", "Checking the string", kitePass)
	p := parseLines(
		step, step, strings.Replace(step, "12:00:00", "12:00:11", 1),
		jsonLine("info", "One", kiteKeys), jsonLine("info", "Two", kiteKeys),
		jsonLine("info", "Of no type or controller", requestKeys),
	)
	if got := len(observations(p)); got != 3 || p.Outcomes().Used != 6 {
		t.Errorf("got %q, %+v", summary(p), p.Outcomes())
	}
}

func TestIdenticalLinesKeepTheirIdentityAcrossBatches(t *testing.T) {
	line := jsonLine("info", "Reconciling", requestKeys)
	p := parseLines(line, line)
	p.Skip(intake.TooLarge)
	p.Skip(intake.Malformed)
	if got := p.Outcomes(); got != (model.Outcomes{Used: 2, TooLarge: 1, Malformed: 1}) {
		t.Errorf("outcomes %+v", got)
	}
	earlier := p.Batch()
	p.Reset()
	p.Record(&intake.Record{Text: []byte(line), Source: testSource})
	first, again := earlier.Entries[0].Observations, observations(p)
	if len(first) != 2 || first[0].Line == first[1].Line || len(again) != 1 || again[0].Line != first[0].Line {
		t.Errorf("got %+v, then %+v", first, again)
	}
}

func TestPassNumbersDifferBetweenSources(t *testing.T) {
	p := parse.New(parse.Options{})
	for _, source := range []*model.Source{testSource, model.NewSource(model.Source{Pod: "kites-1"})} {
		p.Record(&intake.Record{Text: []byte(jsonLine("info", "Reconciling", kiteKeys+`,"iteration":7`)), Source: source})
	}
	if seen := observations(p); seen[0].Pass == 0 || seen[0].Pass == seen[1].Pass {
		t.Errorf("passes %x and %x", seen[0].Pass, seen[1].Pass)
	}
}

func TestTextIsSampled(t *testing.T) {
	lines := make([]string, 100*model.TextSampling)
	for i := range lines {
		lines[i] = jsonLine("info", "Reconciling", fmt.Sprintf(`%s,"reconcileID":"id-%d"`, kiteKeys, i))
	}
	withText := slices.DeleteFunc(observations(parseLines(lines...)), func(o model.Observation) bool { return o.Text == "" })
	if n := len(withText); n < 70 || n > 130 {
		t.Errorf("%d lines kept their text, want about 100", n)
	}
}

func FuzzRecord(f *testing.F) {
	for _, sample := range sampleLines {
		f.Add(sample.text)
	}
	for _, shape := range shapes {
		f.Add(shape.line)
	}
	f.Add(jsonLine("error", "x", kitePass+`,"logger":"a\u0000b","error":"`+"\xff\x00"+`"`))
	f.Add("1.7e+09 INFO a.b c/d.go:1 reconciling (a/v1, Kind=B) of 'x' {\"Kite\": \"a/b\"}\nmain.f\n\t/a.go:1")
	f.Fuzz(func(t *testing.T, line string) {
		check := func(text string, limit int) {
			if len(text) > limit || !utf8.ValidString(text) || strings.Contains(text, "\x00") {
				t.Errorf("unfit to store: %q", text)
			}
		}
		p := parse.New(parse.Options{Explain: func(e parse.Explanation) {
			check(e.Text, model.MaxText)
			check(e.Controller, model.MaxName)
			check(e.Pass, model.MaxName)
		}})
		p.Record(&intake.Record{Text: []byte(line), Source: testSource})
		p.Record(&intake.Record{Text: []byte(line), Source: testSource, Frame: true})
		for _, entry := range p.Batch().Entries {
			check(entry.Key.Name, model.MaxName)
			check(entry.Key.Namespace.Value, model.MaxName)
			for _, seen := range entry.Observations {
				check(seen.Text, model.MaxText)
				v := seen.Signature
				for _, text := range []string{v.Controller, v.Logger, v.Phrase, v.KindHint, v.Type.Label(), v.Type.Group.Value} {
					check(text, model.MaxName)
				}
				if seen.Detail != nil {
					check(seen.Detail.Error, model.MaxError)
					check(seen.Detail.Site, model.MaxName)
				}
			}
		}
	})
}
