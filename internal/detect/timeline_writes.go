package detect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
)

// writesPerLane is how many of each writer's latest writes are shown, to status and to the rest.
const writesPerLane = 3

// writeLines picks the writes to show as evidence. A busy writer cannot push out a rare one.
type writeLines struct {
	latest   *model.Observation
	byWriter map[writeKind][]*model.Observation
	// beforeRejection are the writes that last went through before each of the latest rejections.
	beforeRejection []*model.Observation
}

type writeKind struct {
	lane   string
	status bool
}

func (c *chart) addWrite(observation *model.Observation) {
	row, step := c.row(writerLabel(observation.Detail.Write.Writer), true), c.step(observation.Time)
	kind := writeKind{row.Name, writesStatus(observation.Detail)}
	if row.Writes[step]++; kind.status {
		row.StatusWrites[step]++
	}
	c.writes.latest, c.writes.byWriter[kind] = observation, keepLatest(c.writes.byWriter[kind], observation, writesPerLane)
}

// writesStatus also knows the status of a type that has no such subresource, where the audit log has bodies.
func writesStatus(d *model.Detail) bool {
	return d.Write.Status || len(d.Fields) > 0 && !slices.ContainsFunc(d.Fields, func(field string) bool { return !strings.HasPrefix(field+".", "status.") })
}

func (w *writeLines) noteRejection() {
	if w.latest != nil {
		w.beforeRejection, w.latest = keepLatest(w.beforeRejection, w.latest, linesPerAction), nil
	}
}

func keepLatest(kept []*model.Observation, next *model.Observation, most int) []*model.Observation {
	return append(slices.Delete(kept, 0, max(0, len(kept)-most+1)), next)
}

// lines words each write from what is stored of it, since its audit event's text is not.
func (w *writeLines) lines() (lines []model.TimelineLine) {
	all := slices.Clone(w.beforeRejection)
	for _, kept := range w.byWriter {
		all = append(all, kept...)
	}
	for _, observation := range all {
		line := model.TimelineLine{Evidence: observation.Evidence(), Event: model.ActionWrite.String()}
		if line.Text = describeWrite(observation.Detail); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}

func describeWrite(d *model.Detail) string {
	what := "wrote spec or metadata"
	if d.Write.Creates {
		what = "created it"
	} else if writesStatus(d) {
		what = "wrote status"
	}
	text := fmt.Sprintf("audit: %s, user=%s agent=%s", what, d.Write.User, d.Write.Agent)
	for _, part := range [][2]string{{"pod", d.Write.Pod}, {"resourceVersion", d.Write.Version}, {"fields", strings.Join(d.Fields, ",")}} {
		if part[1] != "" {
			text += " " + part[0] + "=" + part[1]
		}
	}
	return text
}
