package rules

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// minAlternations is how often pods must hand an object back, or lose to each other,
	// before they count as running side by side, and not as overlapping in a rollout.
	minAlternations = 3
	// Another writer is the cause once it has won one in this many of the races.
	otherWriterShare = 4
)

// diagnosis is why writes were rejected, and who is known to have written.
type diagnosis struct {
	cause   model.Cause
	writers []string
	// inference is how the cause was concluded. It is empty where the evidence shows it outright.
	inference string
}

// diagnoseConflict tries the kinds of evidence from the strongest to the weakest.
func diagnoseConflict(conflict *candidate) diagnosis {
	s := conflict.Conflict
	var losers, bystanders []party
	for _, p := range s.Parties {
		if p.Lost > 0 {
			losers = append(losers, p)
		} else if p.Passes*2 >= conflict.Count {
			bystanders = append(bystanders, p)
		}
	}
	var (
		races         = s.LostToSelf + s.LostToReplica + s.LostToOther
		lasting       = conflict.Highest > model.SeverityInfo
		podsAlternate = len(losers) == 1 && losers[0].Alternations >= minAlternations
		allLost       = !slices.ContainsFunc(s.Audited.main(), func(w writerCount) bool { return w.Lost == 0 })
	)
	const twoLeaders = "Two pods of one controller run passes in turn, so both act as the leader."
	switch {
	// Replicas with an account each look like different writers in the audit log. But then
	// one controller's log tells of nearly every loss, on both sides.
	case s.LostToOther > s.LostToReplica && podsAlternate && losers[0].Lost*10 >= conflict.Count*9 && allLost:
		return diagnosis{CauseDuplicateReplica, losers[0].Pods, twoLeaders}
	case s.LostToOther > 0 && s.LostToOther*otherWriterShare >= races && s.LostToOther > s.LostToReplica:
		return diagnosis{CauseCompetingWriter, s.Audited.names(), ""}
	case s.LostToReplica >= minAlternations:
		return diagnosis{CauseDuplicateReplica, s.Audited.pods(), ""}
	// Two controllers, or two pods, may share a user and an agent, and so look like one writer
	// in the audit log. Their own logs tell them apart.
	case len(losers) > 1:
		return diagnosis{CauseCompetingWriter, partyNames(losers), "Each of them loses writes to this object, so they most likely lose to each other."}
	case podsAlternate:
		return diagnosis{CauseDuplicateReplica, losers[0].Pods, twoLeaders}
	case s.LostToSelf > 0 && s.LostToSelf*2 >= races:
		return diagnosis{CauseStaleCache, s.Audited.names(), ""}
	case conflict.Flip != nil:
		return diagnosis{CauseCompetingWriter, conflict.Flip.Managers[:], ""}
	case lasting && len(conflict.Managers) > 1:
		return diagnosis{
			CauseCompetingWriter, conflict.Managers,
			"managedFields shows each of them writing while the conflicts went on, so one is most likely the winner.",
		}
	case lasting && len(losers) == 1 && len(bystanders) > 0:
		return diagnosis{
			CauseCompetingWriter, partyNames(append(losers, bystanders...)),
			"Another controller reconciles the object at the same pace, so it is most likely the winner.",
		}
	}
	writers := s.Audited.names()
	if len(writers) == 0 {
		writers = partyNames(losers)
	}
	if conflict.Recovered && !lasting {
		return diagnosis{
			CauseStaleCache, writers,
			"It healed at once and no other writer was seen, so the controller most likely read its cache before its own last write reached it.",
		}
	}
	return diagnosis{CauseUnknown, writers, ""}
}

// partyNames names each party by its operator, and by its controller too where two share an operator.
func partyNames(parties []party) []string {
	var names []string
	for _, p := range parties {
		name := p.Controller.Name()
		shared := slices.ContainsFunc(parties, func(other party) bool { return other.Controller != p.Controller && other.Controller.Name() == name })
		if shared && p.Controller.Controller != "" {
			name += " (" + p.Controller.Controller + ")"
		}
		if name != "" {
			names = append(names, name)
		}
	}
	return names
}
