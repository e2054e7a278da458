package detect

import (
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// replicaTurns is how often pods must hand an object back, or lose to each other,
	// before they count as running side by side, and not as overlapping in a rollout.
	replicaTurns = 3
	// Another writer is the cause once it has won one in this many of the races.
	otherWriterShare = 4
	// activeWithin is how near an episode's last line a field manager must have written.
	activeWithin = 2 * time.Minute
)

// basis is the evidence that a cause rests on.
type basis uint8

const (
	basisNone basis = iota
	basisAudit
	basisFlip
	basisBothLost
	basisTurns
	basisManagers
	basisOtherPasses
	basisHealed
	basisChild
)

// diagnosis is a cause, what it rests on, and who is known to have written.
type diagnosis struct {
	cause   model.Cause
	basis   basis
	writers []string
}

// conflictCause tells why the writes were rejected, from the best evidence that there is.
func (e *episode) conflictCause() diagnosis {
	c := e.Conflict
	var losers, others []party
	for _, p := range c.Parties {
		if p.Lost > 0 {
			losers = append(losers, p)
		} else if p.Passes*2 >= e.Count {
			others = append(others, p)
		}
	}
	races, lasting := c.ToSelf+c.ToReplica+c.ToOther, e.Highest > model.SeverityInfo
	switch {
	// Replicas may each have an account. Then the logs of one controller tell of every loss on both sides.
	case c.ToOther > c.ToReplica && len(losers) == 1 && losers[0].Turns >= replicaTurns &&
		losers[0].Lost*10 >= e.Count*9 && c.Audited.winnersAlsoLost():
		return diagnosis{model.CauseDuplicateReplica, basisTurns, losers[0].Pods}
	case c.ToOther > 0 && c.ToOther*otherWriterShare >= races && c.ToOther > c.ToReplica:
		return diagnosis{model.CauseCompetingWriter, basisAudit, c.Audited.names()}
	case c.ToReplica >= replicaTurns:
		return diagnosis{model.CauseDuplicateReplica, basisAudit, c.Audited.pods()}
	// Two pods, or two controllers, may share one user and agent, and so look like one writer.
	case len(losers) > 1:
		return diagnosis{model.CauseCompetingWriter, basisBothLost, partyNames(losers)}
	case len(losers) == 1 && losers[0].Turns >= replicaTurns:
		return diagnosis{model.CauseDuplicateReplica, basisTurns, losers[0].Pods}
	case c.ToSelf > 0 && c.ToSelf*2 >= races:
		return diagnosis{model.CauseStaleCache, basisAudit, c.Audited.names()}
	case e.Flip != nil:
		return diagnosis{model.CauseCompetingWriter, basisFlip, e.Flip.Managers[:]}
	case lasting && len(e.Managers) > 1:
		return diagnosis{model.CauseCompetingWriter, basisManagers, e.Managers}
	case lasting && len(losers) == 1 && len(others) > 0:
		return diagnosis{model.CauseCompetingWriter, basisOtherPasses, partyNames(append(losers, others...))}
	}
	writers := c.Audited.names()
	if len(writers) == 0 {
		writers = partyNames(losers)
	}
	if e.Recovered && !lasting {
		return diagnosis{model.CauseStaleCache, basisHealed, writers}
	}
	return diagnosis{model.CauseUnknown, basisNone, writers}
}

func (ts *writerTallies) winnersAlsoLost() bool {
	return !slices.ContainsFunc(ts.main(), func(t writerTally) bool { return t.Lost == 0 })
}

func (ts *writerTallies) pods() []string {
	var pods []string
	for _, t := range ts.main() {
		if t.Writer.Pod != "" && !slices.Contains(pods, t.Writer.Pod) {
			pods = append(pods, t.Writer.Pod)
		}
	}
	return pods
}

// partyNames names each party by its operator, and by its controller too where two share one.
func partyNames(parties []party) []string {
	var names []string
	for _, p := range parties {
		name := p.Actor.name()
		shared := slices.ContainsFunc(parties, func(other party) bool { return other.Actor != p.Actor && other.Actor.name() == name })
		if shared && p.Actor.Controller != "" {
			name += " (" + p.Actor.Controller + ")"
		}
		if name != "" {
			names = append(names, name)
		}
	}
	return names
}

// noteWriters tells the conflicts and loops, ended ones too, who a snapshot shows writing
// the object at the time.
func (o *object) noteWriters(snapshot *model.Snapshot) {
	for _, e := range o.Episodes {
		if e.Type != model.TypeConflict && e.Type != model.TypeHotLoop {
			continue
		}
		if flip := snapshot.Flip; flip != nil && flip.Count >= replicaTurns && flip.First <= e.Until && flip.Last >= e.First {
			e.Flip = flip
		}
		for _, manager := range snapshot.Managers {
			// Whoever made the object, or set the trouble off, wrote just before it.
			during := manager.Time > e.First && manager.Time.Sub(e.Last).Abs() <= activeWithin
			if during && len(e.Managers) < maxParties && !slices.Contains(e.Managers, manager.Name) && !isPerson(manager.Name) {
				e.Managers = append(e.Managers, manager.Name)
			}
		}
	}
}

// isPerson reports whether a field manager is a command that someone typed.
func isPerson(manager string) bool { return resembles(manager, "kubectl") }
