package detect

import (
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	maxPods = 32
	// In a rolling update, the old pod may work beside the new one for this long.
	podsOverlap = time.Minute
	// Pods whose first lines are this close began together.
	podsTogether = time.Second
)

// podSpan is when a pod logged about the object. A StatefulSet's pod keeps its name in a new image.
type podSpan struct {
	source      *model.Source
	first, last model.Time
}

func (c *chart) notePod(lane string, observation *model.Observation) {
	source, pods := observation.Source, c.pods[lane]
	for i, pod := range slices.Backward(pods) {
		if pod.source.ID() != source.ID() {
			continue
		}
		if source.Image == pod.source.Image || source.Image == "" || pod.source.Image == "" {
			pods[i].last = observation.Time
			return
		}
		break
	}
	if len(pods) <= maxPods {
		c.pods[lane] = append(pods, podSpan{source, observation.Time, observation.Time})
	}
}

// replaces reports whether a later pod took over from an earlier one.
func (p podSpan) replaces(old podSpan) bool {
	if overlap := old.last.Sub(p.first); overlap > 0 {
		return overlap <= podsOverlap && p.last.Sub(old.last) > podsOverlap
	}
	return p.first.Sub(old.first) > podsTogether
}

// addPods tells the pods that replaced another from those that ran beside one.
func addPods(lane *model.TimelineLane, pods []podSpan) {
	var running []podSpan
	for _, pod := range pods {
		if at := slices.IndexFunc(running, pod.replaces); at >= 0 {
			running = slices.Delete(running, at, at+1)
			lane.Restarts = append(lane.Restarts, model.Restart{Time: pod.first, Pod: pod.source.Label(), Image: model.OrNull(pod.source.Image)})
		}
		running = append(running, pod)
		lane.Replicas = max(lane.Replicas, len(running))
	}
}
