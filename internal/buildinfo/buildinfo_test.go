package buildinfo

import (
	"runtime/debug"
	"testing"
)

func TestChoose(t *testing.T) {
	module := func(version string) *debug.BuildInfo { return &debug.BuildInfo{Main: debug.Module{Version: version}} }
	for _, test := range []struct {
		name, linked string
		info         *debug.BuildInfo
		want         string
	}{
		{"the linker wins", "v2.0.0", module("v1.0.0"), "v2.0.0"},
		{"go install", "", module("v1.0.0"), "v1.0.0"},
		{"go run", "", module("(devel)"), "devel"},
		{"no build info", "", nil, "devel"},
	} {
		if got := choose(test.linked, test.info); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}
