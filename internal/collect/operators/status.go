package operators

import (
	"cmp"
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/kube/operator"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// An exit is told for exitTold, which is longer than any rule asks about it.
	exitTold = time.Hour
	// A container that has started needs up to takesLease, beyond the Lease's duration, to lead.
	takesLease = 30 * time.Second
)

func (p *pod) isWorking() bool { return !p.terminating && p.ready && p.runs() }

// status tells what a group shows. It is not called down for any time before notBefore.
func (g *group) status(now, notBefore time.Time) operator.Record {
	r := operator.Record{At: model.At(now), Namespace: g.name.namespace, Workload: g.name.name}
	if g.clue.strength == proven {
		r.Proof = g.clue.reason
	}
	if len(g.pods) > 0 {
		r.Workload = kube.WorkloadOf(g.pods[0].name) // Its log goes by this name.
	}
	pods := slices.DeleteFunc(slices.Clone(g.pods), func(p *pod) bool { return p.terminating })
	if r.Removed = g.workload != nil && !g.workload.shouldRun || g.workload == nil && len(pods) == 0; r.Removed {
		return r
	}
	about := func(p *pod, c container) { r.Pod, r.Container, r.Image = p.name, c.Name, c.Image }
	if len(pods) > 0 && len(pods[0].containers) > 0 {
		about(pods[0], pods[0].containers[0])
	}
	if p, c := worstExit(pods, now); p != nil {
		about(p, c)
		r.Exit = new(*c.exit)
		r.Exit.PodStarted, r.Exit.UnreadySince = dated(p.started), dated(p.unreadySince)
		r.Exit.OtherLeads = slices.ContainsFunc(g.leases, func(h holding) bool { return h.pod != nil && h.pod != p && h.isHeld(now) })
	}
	var since time.Time
	switch last := g.lastLease(); {
	case slices.ContainsFunc(g.leases, func(h holding) bool { return h.isHeld(now) }):
		r.Working = true
	case slices.ContainsFunc(g.leases, func(h holding) bool { return h.wasJustWritten(now) }):
	case last.pod != nil && !last.pod.terminating:
		if !last.pod.hasJustRestarted(now, last.duration+takesLease) {
			since, r.Down = last.expiry(), &model.Downtime{Reason: whyNotRunning(last.pod)}
		}
	// Beside a working pod, a Lease whose holder is gone may be left from a version that used one.
	case slices.ContainsFunc(pods, (*pod).isWorking), last.lease == nil && slices.ContainsFunc(pods, (*pod).runs):
		r.Working = true
	case last.lease == nil && r.Exit != nil && r.Exit.BackingOff:
	default:
		since, r.Down = g.withoutAPod(pods, last.lease)
	}
	if r.Down != nil {
		if g.workload != nil {
			since = latest(since, g.workload.wantedSince)
		}
		if last := g.lastLease(); last.lease != nil {
			r.Down.Lease, r.Down.Renewed = last.name.String(), dated(last.renewed)
		}
		if r.Down.Since = dated(latest(since, notBefore)); r.Down.Since == 0 {
			r.Down = nil
		}
	}
	return r
}

// lastLease is the one that expires last, or none.
func (g *group) lastLease() holding {
	if len(g.leases) == 0 {
		return holding{}
	}
	return slices.MaxFunc(g.leases, func(a, b holding) int {
		return cmp.Or(a.expiry().Compare(b.expiry()), cmp.Compare(a.name.String(), b.name.String()))
	})
}

// withoutAPod dates the downtime of a group that has no working pod. A Lease alone does not: it
// also lapses while the workload is scaled to zero, or is not installed.
func (g *group) withoutAPod(pods []*pod, last *lease) (time.Time, *model.Downtime) {
	var since time.Time
	down := &model.Downtime{Reason: "it has no pod"}
	if len(pods) > 0 {
		down.Reason = cmp.Or(whyNotRunning(pods[0]), "its pod is not ready")
	}
	for _, p := range pods {
		stopped := latest(p.created, p.unreadySince)
		for _, c := range p.containers {
			if c.exit != nil && p.unreadySince.IsZero() {
				stopped = latest(stopped, c.exit.Ended.UTC())
			}
		}
		since = latest(since, stopped)
	}
	if w := g.workload; w != nil {
		if len(pods) == 0 && w.available {
			return since, nil // Its status has yet to catch up.
		}
		since, down.Reason = earliest(since, w.unavailableSince), cmp.Or(w.failure, down.Reason)
	}
	switch {
	case last != nil:
		return latest(since, last.expiry()), down
	case since.IsZero():
		return since, nil
	}
	return since, down
}

func whyNotRunning(p *pod) string {
	if p.runs() {
		return ""
	}
	return cmp.Or(p.waitsFor, "its pod is not running")
}

func (p *pod) hasJustRestarted(now time.Time, within time.Duration) bool {
	return slices.ContainsFunc(p.containers, func(c container) bool { return c.restarts > 0 && c.running && now.Sub(c.runningSince) < within })
}

// worstExit prefers a container in CrashLoopBackOff, and then the one that ended last.
func worstExit(pods []*pod, now time.Time) (worstPod *pod, worst container) {
	for _, p := range pods {
		for _, c := range p.containers {
			if c.exit == nil || !c.exit.BackingOff && model.At(now).Sub(c.exit.Ended) > exitTold {
				continue
			}
			if worstPod == nil || cmp.Or(compareBools(c.exit.BackingOff, worst.exit.BackingOff), cmp.Compare(c.exit.Ended, worst.exit.Ended)) > 0 {
				worstPod, worst = p, c
			}
		}
	}
	return worstPod, worst
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	default:
		return -1
	}
}

// sortPods puts first the pods that matter most: the holder of a Lease, then those that restart.
func (g *group) sortPods() {
	leads := func(p *pod) bool { return slices.ContainsFunc(g.leases, func(h holding) bool { return h.pod == p }) }
	restarted := func(p *pod) bool {
		return slices.ContainsFunc(p.containers, func(c container) bool { return c.exit != nil })
	}
	slices.SortFunc(g.pods, func(a, b *pod) int {
		return cmp.Or(compareBools(leads(b), leads(a)), compareBools(restarted(b), restarted(a)), cmp.Compare(a.name, b.name))
	})
}
