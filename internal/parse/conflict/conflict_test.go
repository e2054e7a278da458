package conflict_test

import (
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/internal/parse/conflict"
)

// FuzzTargetIsFoundAfterAnyText holds that nothing before a rejection can hide it.
func FuzzTargetIsFoundAfterAnyText(f *testing.F) {
	f.Add(`saving "x": `, uint8(0))
	f.Add(`pods \"y\": `+conflict.Sentence, uint8(3))
	f.Fuzz(func(t *testing.T, before string, depth uint8) {
		if strings.Count(before, conflict.Sentence) > 32 {
			return // near the bound on targets
		}
		quote := strings.Repeat(`\`, int(depth)) + `"`
		text := before + " on kites.sky.test " + quote + "red" + quote + ": " + conflict.Sentence
		for _, target := range conflict.AppendTargets(nil, []byte(text)) {
			if string(target.Resource) == "kites" && string(target.Group) == "sky.test" && string(target.Name) == "red" {
				return
			}
		}
		t.Errorf("no target in %q", text)
	})
}
