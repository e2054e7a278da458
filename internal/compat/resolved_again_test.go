package compat

import "maps"

// resolvedAgain returns a copy of a release's answers in which a problem that it called both
// regressed and gone must be marked resolved by loopwatch, at whatever time.
func resolvedAgain(want, got answers) answers {
	want = maps.Clone(want)
	for path, answer := range want {
		was, _ := answer.(map[string]any)
		triage, _ := was["triage"].(map[string]any)
		if triage["state"] != "regressed" || was["gone_since"] == nil {
			continue
		}
		is, _ := got[path].(map[string]any)
		now, _ := is["triage"].(map[string]any)
		was = maps.Clone(was)
		was["triage"] = map[string]any{"state": "resolved", "by": "loopwatch", "reason": "Gone since v2.", "at": now["at"], "until": nil}
		want[path] = was
	}
	return want
}
