package compat

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
)

// sequel is what happens to a database after its dump, and what the API answers on the way.
type sequel struct {
	DumpedAt time.Time
	Dumped   answers
	Steps    []step
	// Migrations are the SHA-256 sums of the files that the dump has applied.
	Migrations map[string]string
}

// step moves the clock, sends lines, and lets the server finish its work.
type step struct {
	Name  string
	At    time.Time
	Lines string
	// Repeats tells that every line was sent before.
	Repeats bool
	Answers answers
}

func (d *database) run(s step) {
	d.t.Helper()
	if d.now = s.At; s.Lines != "" {
		d.send(s.Lines)
	}
	must(d.t, d.Settle(d.t.Context()))
	must(d.t, d.ApplyRetention(d.t.Context()))
}

// record fills in the answers from the database that was dumped.
func (s *sequel) record(d *database) {
	d.t.Helper()
	s.Dumped = d.answers()
	before := s.Dumped
	for i := range s.Steps {
		step := &s.Steps[i]
		d.run(*step)
		step.Answers = d.answers()
		if diff := differences(before, step.Answers, isFact); step.Repeats != (diff == "") {
			d.t.Fatalf("%s: only repeats may change nothing, and they must:\n%s", step.Name, diff)
		}
		before = step.Answers
	}
}

// replay takes a restored database through the steps, and returns the first departure
// from the recorded answers, or nothing.
func (s *sequel) replay(d *database, compared func(field string) bool) string {
	d.t.Helper()
	if diff := differences(s.Dumped, d.answers(), func(field string) bool { return field != "timeline" }); diff != "" {
		return "as dumped:\n" + diff
	}
	for _, step := range s.Steps {
		d.run(step)
		got := d.answers()
		if diff := differences(corrected(step.Answers, got), got, compared); diff != "" {
			return step.Name + ":\n" + diff
		}
	}
	return ""
}

// isFact leaves out what a newer program may word or draw differently. All else must
// stay: ids, counts, times, cause, severity, writers, ending and triage.
func isFact(field string) bool {
	return !slices.Contains([]string{"summary", "advice", "fix", "observed", "inferred", "missing", "evidence", "timeline"}, field)
}

// differences lists where got departs from want in the compared fields. It may have more fields.
func differences(want, got answers, compared func(field string) bool) string {
	var found []string
	var walk func(path string, want, got any)
	walk = func(path string, want, got any) {
		wantFields, isObject := want.(map[string]any)
		gotFields, _ := got.(map[string]any)
		wantItems, _ := want.([]any)
		gotItems, _ := got.([]any)
		switch {
		case isObject && gotFields != nil:
			for field, value := range wantFields {
				if compared(field) {
					walk(path+"."+field, value, gotFields[field])
				}
			}
		case len(wantItems) > 0 && len(wantItems) == len(gotItems):
			for i := range wantItems {
				walk(fmt.Sprint(path, ".", i), wantItems[i], gotItems[i])
			}
		case !cmp.Equal(want, got):
			found = append(found, fmt.Sprintf("%s: want %v, got %v", path, want, got))
		}
	}
	for path, answer := range want {
		walk(path, answer, got[path])
	}
	slices.Sort(found)
	return strings.Join(found, "\n")
}
