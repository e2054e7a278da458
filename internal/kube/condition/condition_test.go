package condition_test

import (
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/internal/kube/condition"
	"github.com/loopwatch/loopwatch/internal/model"
)

func TestWhatAConditionSays(t *testing.T) {
	readings := []struct {
		name string
		is   func(model.Condition) bool
	}{
		{"succeeded", condition.SaysSucceeded}, {"failed", condition.SaysFailed}, {"terminal", condition.IsTerminal},
		{"trouble", condition.AdmitsTrouble}, {"negative", condition.IsNegative},
	}
	for claim, want := range map[string]string{
		"Ready=True":                "succeeded",
		"Ready=False":               "failed trouble",
		"Ready=Unknown":             "trouble",
		"example.com/Synced=True":   "succeeded",
		"ACME.Terminal=True":        "failed terminal trouble negative",
		"Stalled=False":             "negative",
		"Degraded=True":             "trouble negative",
		"Available=False":           "",
		"Available=False timed out": "trouble",
		"DiskPressure=True":         "negative",
		"Installed=True":            "",
	} {
		var c model.Condition
		c.Type, c.Status, _ = strings.Cut(claim, "=")
		c.Status, c.Message, _ = strings.Cut(c.Status, " ")
		var got []string
		for _, reading := range readings {
			if reading.is(c) {
				got = append(got, reading.name)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", claim, got, want)
		}
	}
}

func TestAnErrorThatOnlyPointsAtACondition(t *testing.T) {
	for text, want := range map[string]bool{
		"tree is in terminal condition":             true,
		"giving up: tree has a Stalled condition":   true,
		"terminal condition: the well has run dry":  false,
		"timed out waiting for the Ready condition": false,
	} {
		if got := condition.PointsAtTerminal(text); got != want {
			t.Errorf("%q: got %t", text, got)
		}
	}
}
