package web

import (
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/store/query"
)

func TestVerdict(t *testing.T) {
	now, recent, old := noon(), noon().Add(-lagLimit), noon().Add(-time.Hour)
	for want, overview := range map[string]query.Overview{
		"No logs yet": {},
		"Cannot tell: no line has named an object":                   {Lines: 9, LastArrival: &now},
		"Cannot tell: logs have stopped arriving":                    {Used: 9, Warning: 1, LastArrival: &old},
		"Cannot tell: evaluation is 1 h behind the logs":                {Used: 9, LastArrival: &now, WaitingSince: &old},
		"Cannot tell: logs from cluster west have stopped arriving":  {Used: 9, LastArrival: &now, Quietest: "west", QuietSince: &old},
		"Cannot tell: no line from cluster west has named an object": {Used: 9, LastArrival: &now, Unread: "west"},
		"Go back to bed: nothing in the logs needs you":              {Used: 9, LastArrival: &now, WaitingSince: &recent},
		"Go back to bed: nothing new needs you":                      {Used: 9, Silenced: 1, LastArrival: &now},
		"2 problems worth a ticket, nothing critical":                {Used: 9, Warning: 2, LastArrival: &now},
		"Act now: 1 critical problem and 2 warnings":                 {Critical: 1, Warning: 2, LastArrival: &old},
	} {
		if got := verdictOf(overview, now).Headline; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
