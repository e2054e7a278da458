package web

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// In a chart, x counts steps and y is in percent. The style sheet stretches it to fit.
const (
	fullHeight = 100
	// leastHeight keeps a single event visible beside thousands.
	leastHeight = 14
)

func barHeight(value, peak float64) int {
	return max(leastHeight, int(fullHeight*value/peak))
}

// sparkline is a problem's trend. Path is empty where nothing was counted.
type sparkline struct{ Path, Span string }

func drawTrend(trend query.Trend, span time.Duration) sparkline {
	var path strings.Builder
	peak := slices.Max(trend[:])
	for step, value := range trend {
		if value > 0 {
			fmt.Fprintf(&path, "M%d %dv-%dh.75V%[2]dz", step, fullHeight, barHeight(value, peak))
		}
	}
	return sparkline{path.String(), format.Duration(span)}
}

// chart is an object's timeline. All of its bars share one scale.
type chart struct {
	Lanes []lane
	// Ticks label the start, the middle and the end.
	Ticks []string
	Step  string
	Peak  int64
}

type lane struct {
	Name     string
	Audited  bool
	Replicas int
	Tracks   []track
	Restarts []bar
}

// track is one kind of event in a lane.
type track struct {
	Name, Total string
	HasLines    bool
	Bars        []bar
}

type bar struct {
	X, Y, Height int
	Title        string
}

type series struct {
	// name is that of its raw lines, and of its colour.
	noun, name string
	counts     []int64
}

func seriesOf(l *model.TimelineLane) []series {
	spec := l.Writes
	for i, count := range l.StatusWrites {
		spec[i] -= count
	}
	return []series{
		{"pass", "passes", l.Passes[:]},
		{"spec write", "writes", spec[:]},
		{"status write", "writes", l.StatusWrites[:]},
		{"conflict", "conflicts", l.Conflicts[:]},
		{"failure", "failures", l.Failures[:]},
	}
}

func drawTimeline(t model.Timeline, lines lineGroups) chart {
	length := t.Until.Sub(t.From)
	step := length / model.TimelineSteps
	c := chart{Step: format.Duration(max(step, time.Millisecond)), Ticks: []string{tick(t, t.From), tick(t, t.From.Add(length/2)), tick(t, t.Until)}}
	for i := range t.Lanes {
		for _, s := range seriesOf(&t.Lanes[i]) {
			c.Peak = max(c.Peak, slices.Max(s.counts))
		}
	}
	for i := range t.Lanes {
		from := &t.Lanes[i]
		drawn := lane{Name: from.Name, Audited: from.Audited, Replicas: from.Replicas}
		for _, s := range seriesOf(from) {
			row, total := track{Name: s.name, HasLines: lines.Has(s.name)}, int64(0)
			for x, count := range s.counts {
				if total += count; count > 0 {
					height, at := barHeight(float64(count), float64(c.Peak)), t.From.Add(time.Duration(x)*step)
					row.Bars = append(row.Bars, bar{x, fullHeight - height, height, format.Plural(count, s.noun) + " at " + tick(t, at)})
				}
			}
			if row.Total = format.Plural(total, s.noun); total > 0 {
				drawn.Tracks = append(drawn.Tracks, row)
			}
		}
		for _, restart := range from.Restarts {
			x := int(model.TimelineSteps * float64(restart.Time-t.From) / float64(length+1))
			title := strings.TrimSpace(restart.Pod+" "+model.ImageTag(string(restart.Image))) + " at " + tick(t, restart.Time)
			drawn.Restarts = append(drawn.Restarts, bar{min(x, model.TimelineSteps-1), 0, fullHeight, title})
		}
		if len(drawn.Tracks)+len(drawn.Restarts) > 0 {
			c.Lanes = append(c.Lanes, drawn)
		}
	}
	return c
}

// tick names a moment as briefly as the timeline's length allows.
func tick(t model.Timeline, at model.Time) string {
	switch {
	case !t.From.Dated():
		return "+" + format.Duration(at.Sub(t.From))
	case t.Until.Sub(t.From) >= day:
		return at.UTC().Format("Jan 2 15:04")
	case t.Until.Sub(t.From) < 10*time.Second:
		return at.UTC().Format("15:04:05.000")
	default:
		return at.UTC().Format(time.TimeOnly)
	}
}
