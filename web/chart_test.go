package web

import (
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

func TestTrendKeepsSmallStepsVisible(t *testing.T) {
	got := drawTrend(query.Trend{1: 1, 29: 5000}, time.Hour)
	if want := (sparkline{"M1 100v-14h.75V100zM29 100v-100h.75V100z", "1 h"}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestLanesShareOneScale(t *testing.T) {
	from := model.At(noon())
	until := from.Add(2 * time.Hour)
	c := drawTimeline(model.Timeline{From: from, Until: until, Lanes: []model.TimelineLane{
		{Passes: [model.TimelineSteps]int64{0: 40}, Restarts: []model.Restart{{Time: until, Pod: "kiln-b", Image: "kiln:v2"}}},
		{Name: "did nothing"},
		{Writes: [model.TimelineSteps]int64{60: 20}},
	}}, nil)
	if len(c.Lanes) != 2 {
		t.Fatalf("got %+v", c.Lanes)
	}
	for got, want := range map[bar]bar{
		c.Lanes[0].Tracks[0].Bars[0]: {0, 0, 100, "40 passes at 12:00:00"},
		c.Lanes[0].Restarts[0]:       {119, 0, 100, "kiln-b v2 at 14:00:00"},
		c.Lanes[1].Tracks[0].Bars[0]: {60, 50, 50, "20 spec writes at 13:00:00"},
	} {
		if got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
