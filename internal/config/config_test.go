package config

import (
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
)

func TestControllersBuildOnTheOverallThresholds(t *testing.T) {
	config, err := Parse([]byte(`
controllers:
  tree: {hot_loop: {per_minute: 90}}
thresholds:
  hot_loop: {for: 3m}
ignore:
  - {namespace: "scratch-*"}
`))
	if err != nil {
		t.Fatal(err)
	}
	want := rules.Defaults().Thresholds
	want.HotLoop.For = 3 * time.Minute
	if config.Rules.Thresholds != want {
		t.Errorf("overall = %+v", config.Rules.Thresholds)
	}
	if want.HotLoop.PerMinute = 90; *config.Rules.Controllers["tree"] != want {
		t.Errorf("tree = %+v", config.Rules.Controllers["tree"])
	}
	if got := config.Rules.Ignore; len(got) != 1 || got[0].Namespace != "scratch-*" {
		t.Errorf("ignore = %+v", got)
	}
}

func TestAnEmptyFileGivesTheDefaults(t *testing.T) {
	config, err := Parse([]byte("# nothing yet\n"))
	if err != nil || config.Rules.Thresholds != rules.Defaults().Thresholds {
		t.Errorf("Parse = %+v, %v", config.Rules, err)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"treshold: {}": `line 1: unknown key "treshold"`,
		"controllers:\n  tree:\n    hot_loop: {rate: 1}": `line 3: unknown key "rate"`,
		"thresholds: {hot_loop: {for: 60}}":              `"60" is not a duration`,
		"thresholds: {conflict: {minutes: 9}}":           "thresholds.conflict.minutes must be from 1 to",
		"controllers: {a: {hot_loop: {allowance: 0}}}":   "controllers.a.hot_loop.allowance must be above zero",
		"thresholds: {stalled: {for: 2days}}":            `line 1: "2days" is not a duration`,
		"ignore: [{type: hotloop}]":                      `type "hotloop" is not one of [conflict`,
		"ignore: [{}]":                                   "ignore rule 1 is empty",
		`ignore: [{name: "[a"}]`:                         `ignore rule 1: "[a"`,
		"ignore: []\n---\nignore: []":                    "more than one YAML document",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, want %q", text, err, want)
		}
	}
}

func TestDaysAreTakenInDurationsOnly(t *testing.T) {
	config, err := Parse([]byte(`
thresholds: {stalled: {for: 1d12h30m15.5s}}
controllers: {2d: {stuck_deleting: {for: 2d, while_working: "3d"}}}
ignore: [{name: 2d}]
`))
	if err != nil {
		t.Fatal(err)
	}
	if r := config.Rules; r.Thresholds.Stalled.For.String() != "36h30m15.5s" || r.Controllers["2d"].StuckDeleting.For != 48*time.Hour || r.Ignore[0].Name != "2d" {
		t.Errorf("got %+v", r)
	}
}

func TestTheDigestFollowsTheSettingsAndNotTheLayout(t *testing.T) {
	same := func(a, b string) bool {
		first, err := Parse([]byte(a))
		second, err2 := Parse([]byte(b))
		if err != nil || err2 != nil {
			t.Fatal(err, err2)
		}
		return first.Digest == second.Digest
	}
	if !same("", "# nothing\n") || !same("", "{}") || !same("ignore: [{name: a, kind: b}]", "ignore:\n- kind: b # why\n  name: a") {
		t.Error("the layout changed the digest")
	}
	if same("ignore: [{name: a}]", "ignore: [{name: b}]") {
		t.Error("a setting did not change the digest")
	}
}
