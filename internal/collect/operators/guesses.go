package operators

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/kube/operator"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
	"github.com/loopwatch/loopwatch/internal/text/wording"
)

const (
	// These are the defaults of operator-fault, so that a guess is named when an operator would be reported.
	loopRestarts, loopWithin, downAfter = 3, 10 * time.Minute, 5 * time.Minute

	maxState     = 120
	troubledNote = "operators/troubled"
)

// isNamedAsOperator is stricter than [kube.IsOperatorName], which a "game-controller" passes.
func (g *group) isNamedAsOperator() bool {
	return (strings.HasSuffix(g.name.name, "-operator") || strings.HasSuffix(g.name.name, "-controller-manager")) &&
		g.template().hasToken && !slices.ContainsFunc(g.pods, func(p *pod) bool { return p.isOperand })
}

// weighGuesses keeps a guess that cannot run, and so cannot prove itself in its log, from passing
// unnoticed. Where the proof may have been denied, a lesser one will do. Otherwise it is named.
func (f *finder) weighGuesses(found []*group, v view, now time.Time) {
	var troubled []string
	var first name
	for _, g := range found {
		if g.clue.strength == proven {
			continue
		}
		status := g.status(now, time.Time{})
		workload, state := model.Workload{Namespace: status.Namespace, Name: status.Workload}, troubleOf(status)
		switch library := f.crashes.libraryOf(workload); {
		case v.rolesDenied && library != "":
			g.clue = clue{proven, "its crash went through " + library}
		case state == "":
		case v.rolesDenied && v.leasesDenied && g.isNamedAsOperator():
			g.clue = clue{proven, "it is named like one, and roles and Leases may not be read"}
		case g.clue.strength == likely && (f.provedByLog == nil || !f.provedByLog(workload)):
			if troubled = append(troubled, fmt.Sprintf("%s (%s)", g.name, state)); len(troubled) == 1 {
				first = g.name
			}
		}
	}
	if len(troubled) == 0 {
		f.unseen.Clear(troubledNote)
		return
	}
	f.unseen.Set(troubledNote, fmt.Sprintf("What may be an operator is not working: %s. If it is one, name it, as in --operator %s.", format.List(troubled, maxNamed), first))
}

// troubleOf describes a crash loop or a downtime, and is otherwise empty.
func troubleOf(status operator.Record) string {
	if e := status.Exit; e != nil {
		justEnded := status.At.Sub(e.Ended) < loopWithin && (e.Started == 0 || e.Ended.Sub(e.Started) < loopWithin)
		if e.BackingOff && e.Restarts+1 >= loopRestarts || justEnded && e.Restarts >= loopRestarts {
			return strings.TrimSpace(fmt.Sprintf("%s, last exit code %d %s", format.Plural(e.Restarts, "restart"), e.Code, e.Reason))
		}
	}
	if down := status.Down; down != nil && status.At.Sub(down.Since) >= downAfter {
		status.Sanitise() // Masking needs the whole text.
		return strings.TrimSuffix("down: "+wording.Shorten(down.Reason, maxState), ": ")
	}
	return ""
}
