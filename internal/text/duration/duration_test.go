package duration

import (
	"testing"
	"time"

	"github.com/alecthomas/kong"
)

func TestParse(t *testing.T) {
	for text, hours := range map[string]time.Duration{"0": 0, "3h": 3, "2d": 48, "1.5d": 36, "1d12h": 36, "-1d": -24, "60m1d": 25} {
		if got, err := Parse(text); err != nil || got != hours*time.Hour {
			t.Errorf("Parse(%q) = %v, %v; want %d hours", text, got, err, hours)
		}
	}
	for _, text := range []string{"", "2", "d", "2days", "2 d", "1.2.3d", "1e3d", "999999999d"} {
		if got, err := Parse(text); err == nil {
			t.Errorf("Parse(%q) = %v, want an error", text, got)
		}
	}
}

func TestFlagsTakeDays(t *testing.T) {
	t.Setenv("KEEP", "3d")
	var flags struct {
		For, Wait time.Duration `default:"1d"`
		Keep      time.Duration `env:"KEEP"`
	}
	parser := kong.Must(&flags, Flags())
	if _, err := parser.Parse([]string{"--for", "2d"}); err != nil || flags.Wait != 24*time.Hour || flags.For != 48*time.Hour || flags.Keep != 72*time.Hour {
		t.Errorf("got %+v, %v", flags, err)
	}
	if _, err := parser.Parse([]string{"--for", "soon"}); err == nil {
		t.Error("--for soon was accepted")
	}
}
