package compat

import (
	"path/filepath"
	"testing"
)

func TestOldIncidentsCanBeFilteredByTheirEndAndTheirRivals(t *testing.T) {
	t.Parallel()
	dir := filepath.Join("testdata", "v0.1.0")
	d := open(t, restore(t, dir), readSequel(t, dir).DumpedAt)
	for stored, filled := range map[string]string{
		`body ->> 'state' = 'resolved'`: `ending IN ('recovered', 'silent') AND ended_at / 1e9 > last_seen / 1e9 - 1`,
		`cause = 'competing-writer'`:    `jsonb_array_length(rivals) > 0 AND rivals::text NOT LIKE '%serviceaccount%'`,
	} {
		rows := "incidents WHERE severity > 1 AND " + stored
		if got, want := d.count(rows+" AND "+filled), d.count(rows); got != want || want == 0 {
			t.Errorf("of %d incidents with %s, %d have %s", want, stored, got, filled)
		}
	}
}
