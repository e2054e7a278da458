package detect

import (
	"fmt"
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

const (
	fixFight   = "Give each field one owner. Patch only your own fields, or use server-side apply, and write only when something differs."
	needsAudit = "The API server's audit log would name the write that won."
)

func (a account) explainConflict() {
	e, d := a.episode, a.episode.conflictCause()
	a.diagnose(d)
	if a.Related = e.Conflict.Parent; a.Related != nil {
		parent := *a.Related
		parent.Cluster, a.Related = a.Object.Cluster, &parent
	}
	a.observeRejections()
	a.groundConflict(d)

	lost := fmt.Sprintf("%s to %s rejected%s", format.Plural(e.Count, "write"), a.Object, a.over())
	switch d.cause {
	case model.CauseCompetingWriter:
		a.Summary = fmt.Sprintf("%s: %s.", lost, a.rivalry())
		a.Advice = "Decide which of them owns the object, and pause the other or take the object out of its scope."
		a.Fix = fixFight
	case model.CauseDuplicateReplica:
		a.Summary = fmt.Sprintf("%s: pods %s take turns reconciling it.", lost, format.List(d.writers, 2))
		a.Advice = "Scale the operator to one replica, or turn on its leader election."
		a.Fix = "Turn leader election on by default, with one lease name and namespace for all replicas."
	case model.CauseStaleCache:
		a.Summary = lost + "; the retry went through, so it most likely lost to the controller's own earlier write."
		if d.basis == basisAudit {
			a.Summary = lost + ": the controller lost to its own earlier write."
		}
		a.Advice = "See whether the object still makes progress: " + a.kubectl("describe", "") + "."
		a.Fix = "Make one write per pass, or carry on with the object that the first write returned. Requeue on a conflict without logging an error."
	default:
		a.Summary = lost + "; the logs do not show who else writes it."
		a.Advice = "Find the other writer among the managers in: " + a.kubectl("get", "-o yaml --show-managed-fields") + "."
		a.Fix = "Patch in place of updating, or read the object again and retry. Do nothing outside the cluster before a write that may be lost."
	}
	if a.Severity == model.SeverityInfo {
		if d.cause == model.CauseCompetingWriter {
			a.Summary = fmt.Sprintf("%s in races between %s, which is harmless at this rate.", lost, format.List(shortNames(d.writers), 4))
			a.Fix = "None is needed. Requeue on a conflict without logging an error."
		}
		if d.cause == model.CauseStaleCache && d.basis == basisAudit && e.Recovered {
			a.Summary = lost + ": the controller lost to its own earlier write and the retry went through, which is harmless."
		}
		a.Advice = "Nothing to do: a rejected write that is retried is how Kubernetes keeps writers from overwriting each other."
	}
}

// rivalry says who fights, and over what.
func (a account) rivalry() string {
	who := format.List(shortNames(a.Writers), 3)
	switch {
	case a.episode.Flip != nil:
		return fmt.Sprintf("%s keep flipping %s", format.List(a.episode.Flip.Managers[:], 2), a.episode.Flip.Field)
	case len(a.Writers) == 1:
		return who + " keeps writing it"
	case len(a.Writers) == 2:
		return who + " both write it"
	}
	return who + " all write it"
}

func (a account) observeRejections() {
	e, c := a.episode, a.episode.Conflict
	a.observe("The API server rejected %s for a stale version%s.", format.Plural(e.Count, "write"), a.over())
	logged := int64(0)
	for _, p := range c.Parties {
		if logged += p.Lost; p.Lost > 0 && p.Actor.name() != "" {
			a.observe("%s logged %s of them.", describe(p.Actor), format.Count(p.Lost))
		}
	}
	if unlogged := e.Count - logged; unlogged > 0 && len(c.Audited) > 0 {
		a.observe("The audit log has %s that no operator logged.", format.Count(unlogged))
	}
	for _, t := range c.Audited.main() {
		var deeds []string
		if t.Lost > 0 {
			deeds = append(deeds, "lost "+format.Plural(t.Lost, "time"))
		}
		if t.Won > 0 {
			deeds = append(deeds, "won "+format.Plural(t.Won, "time"))
		}
		a.observe("By the audit log, %s %s.", c.Audited.label(t.Writer), strings.Join(deeds, " and "))
	}
	if c.ToSelf > 0 {
		a.observe("%s lost to the same writer's own earlier write.", format.Plural(c.ToSelf, "write"))
	}
	if a.Related != nil {
		a.observe("The controller was reconciling %s.", a.Related)
	}
	if e.Recovered && (e.Closed || a.Severity == model.SeverityInfo) {
		a.observe("The last one was retried, and not rejected again.")
	}
	for _, part := range a.object.Episodes {
		if a.object.toldBy(part) == e {
			a.observe("The conflicts go with a loop of %s.", format.Plural(part.Count, "pass"))
		}
	}
	a.observeFlip()
}

func (a account) observeFlip() {
	if flip := a.episode.Flip; flip != nil {
		a.Field = model.OrNull(flip.Field)
		a.observe("%s passed between the field managers %s and %s %s.", flip.Field, flip.Managers[0], flip.Managers[1], format.Plural(flip.Count, "time"))
	}
}

// groundConflict says how far the cause is inferred, and what would settle it.
func (a account) groundConflict(d diagnosis) {
	switch d.basis {
	case basisBothLost:
		a.infer("Each of them loses writes to this object, so they most likely lose to each other.")
	case basisTurns:
		a.infer("Two pods of one controller run passes in turn, so both act as the leader.")
	case basisManagers:
		a.infer("managedFields shows each of them writing while the conflicts went on, so one is most likely the winner.")
	case basisOtherPasses:
		a.infer("Another controller reconciles the object at the same pace, so it is most likely the winner.")
	case basisHealed:
		a.infer("It healed at once and no other writer was seen, so the controller most likely read its cache before its own last write reached it.")
	default:
	}
	if d.basis != basisAudit && len(a.episode.Conflict.Audited) == 0 {
		a.lack(needsAudit)
	}
	if a.Severity > model.SeverityInfo && a.episode.Flip == nil && (d.cause == model.CauseCompetingWriter || d.cause == model.CauseUnknown) {
		a.lack("A watch on the object (loopwatch-ingest --watch) would name the field that is fought over.")
	}
}

func shortNames(writers []string) []string {
	short := make([]string, len(writers))
	for i, name := range writers {
		short[i] = format.Writer(name)
	}
	return short
}

// label names a writer in a sentence.
func (ts *writerTallies) label(writer model.Writer) string {
	name := format.Writer(ts.name(writer))
	if writer.Pod != "" {
		name += " in pod " + writer.Pod
	}
	return name
}

func describe(who actor) string {
	if who.Operator != "" && who.Controller != "" {
		return fmt.Sprintf("%s (controller %s)", who.Operator, who.Controller)
	}
	return who.name()
}
