package compat

import (
	"maps"
	"slices"
	"strings"
)

// correction is a result that a release got wrong, and that this version gives differently
// once it has evaluated the incident again.
type correction struct {
	// tree and incidentType name the incident in the release's answers.
	tree, incidentType string
	// now has each field that differs, with the values that it may have in place of the release's.
	// A new cause or wording makes a new problem: list "problem" with no values.
	now    map[string][]any
	reason string
}

var corrections = []correction{
	{
		tree: "says-fine", incidentType: "error-loop", now: map[string][]any{"ending": {"silent"}},
		reason: "An operator that goes on logging does not show that a failing object has recovered.",
	},
	{
		tree: "looping", incidentType: "hot-loop", now: map[string][]any{"cause": {"short-interval"}, "problem": nil},
		reason: "Its passes are a steady second apart, so its own writes do not wake it.",
	},
}

// corrected returns a release's answers with the corrections applied where got has them.
// Where an incident has moved to a new problem, the old problem's triage must have moved too.
func corrected(want, got answers) answers {
	want = maps.Clone(want)
	for path, answer := range want {
		was, _ := answer.(map[string]any)
		is, _ := got[path].(map[string]any)
		if was == nil || is == nil || !strings.HasPrefix(path, "/incidents") {
			continue
		}
		for _, c := range corrections {
			if object, _ := was["object"].(map[string]any); object["name"] == c.tree && was["type"] == c.incidentType {
				want[path] = c.apply(want[path].(map[string]any), is, want)
			}
		}
	}
	return want
}

func (c correction) apply(was, is map[string]any, want answers) map[string]any {
	was = maps.Clone(was)
	for field, values := range c.now {
		if len(values) == 0 || slices.Contains(values, is[field]) {
			if field == "problem" && was[field] != is[field] {
				moveProblem(want, was[field].(string), is[field].(string))
			}
			was[field] = is[field]
		}
	}
	// An incident's page and a problem's repeat it, and a problem sums it up.
	for _, path := range []string{"/objects/" + was["object_id"].(string), "/problems#" + was["problem"].(string), "/problems/" + was["problem"].(string)} {
		if answer, found := want[path].(map[string]any); found {
			want[path] = onlyFields(answer, "id", "reconciles", "conflicts", "failures", "writes", "triage")
		}
	}
	return was
}

func moveProblem(want answers, from, to string) {
	for _, list := range []string{"/problems#", "/problems/"} {
		if problem, found := want[list+from].(map[string]any); found {
			want[list+to] = onlyFields(problem, "triage")
			delete(want, list+from)
		}
	}
}

func onlyFields(answer map[string]any, fields ...string) map[string]any {
	answer = maps.Clone(answer)
	maps.DeleteFunc(answer, func(field string, _ any) bool { return !slices.Contains(fields, field) })
	return answer
}
