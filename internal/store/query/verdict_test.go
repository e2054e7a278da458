package query

import (
	"slices"
	"testing"
	"time"
)

func TestBlindSpots(t *testing.T) {
	now := time.Date(2026, 5, 4, 12, 0, 0, 0, time.UTC)
	recent, old := now.Add(-lagLimit), now.Add(-time.Hour)
	for want, overview := range map[string]Overview{
		"no line has named an object":                   {Lines: 9, LastArrival: &now},
		"logs have stopped arriving":                    {Used: 9, LastArrival: &old},
		"evaluation is 1 h behind the logs":             {Used: 9, LastArrival: &now, WaitingSince: &old, Uncollected: "west"},
		"logs from cluster west have stopped arriving":  {Used: 9, LastArrival: &now, Quietest: "west", QuietSince: &old},
		"no line from cluster west has named an object": {Used: 9, LastArrival: &now, Unread: "west"},
		"the collector in cluster west has stopped":     {Used: 9, LastArrival: &now, Uncollected: "west"},
	} {
		if got := blindSpots(overview, nil, now); !slices.Equal(got, []string{want}) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := blindSpots(Overview{Used: 9, LastArrival: &now, WaitingSince: &recent}, []ClusterUsage{{Objects: 1, Limit: 2}}, now); got != nil {
		t.Errorf("with nothing amiss: got %q", got)
	}
}
