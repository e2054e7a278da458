package logtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Object is what a pod reconciles.
type Object struct {
	Kind, Namespace, Name string
}

// Resource is the object's type as the API server's errors give it.
func (o Object) Resource() string {
	if o.Kind == "ConfigMap" || o.Kind == "Secret" {
		return strings.ToLower(o.Kind) + "s"
	}
	return strings.ToLower(o.Kind) + "s." + Group
}

// Rejection is the API server's error for a stale write to the object.
func (o Object) Rejection() string {
	return fmt.Sprintf("Operation cannot be fulfilled on %s %q: the object has been modified; "+
		"please apply your changes to the latest version and try again", o.Resource(), o.Name)
}

// Site is where every invented operator writes.
const Site = "internal/controller/tree.go:88"

const stackTrace = "orchard.test/operator/internal/controller.(*Reconciler).Reconcile\n\t/src/" + Site

// PassTime is how long after its start a pass logs its outcome.
const PassTime = 3 * time.Millisecond

// Begin logs the start of a pass, and returns the fields of the pass's further lines.
func (p *Pod) Begin(at time.Duration, o Object) []string {
	fields := []string{
		"controller", cmp.Or(p.Controller, strings.ToLower(o.Kind)), "controllerGroup", Group, "controllerKind", o.Kind,
		"namespace", o.Namespace, "name", o.Name,
	}
	if p.log.passes++; !p.NoIDs {
		fields = append(fields, "reconcileID", fmt.Sprintf("%08x-0000-4000-8000-000000000000", p.log.passes))
	}
	p.Line(at, "info", "Reconciling "+o.Kind, fields...)
	return slices.Clip(fields)
}

// Succeed logs a clean pass.
func (p *Pod) Succeed(at time.Duration, o Object) {
	fields := p.Begin(at, o)
	p.Line(at+time.Millisecond, "info", "Pruned branches", fields...)
	p.Line(at+PassTime, "info", "Successfully reconciled", fields...)
}

// Fail logs a pass that fails, with the operator's own line and the framework's echo.
func (p *Pod) Fail(at time.Duration, o Object, cause string) {
	fields := append(p.Begin(at, o), "error", cause)
	p.Line(at+PassTime, "error", "Could not save", append(fields, "stacktrace", stackTrace)...)
	p.Line(at+PassTime, "error", "Reconciler error", fields...)
}

// Conflict logs a pass whose write to the object is rejected.
func (p *Pod) Conflict(at time.Duration, o Object) { p.Fail(at, o, o.Rejection()) }

// BareConflict logs a rejection that names no namespace, controller or pass.
func (p *Pod) BareConflict(at time.Duration, o Object) {
	p.Line(at, "info", "Will try again", "error", o.Rejection())
}

// Every calls do at each step from one offset up to, and not including, another.
func Every(step, from, until time.Duration, do func(at time.Duration)) {
	for at := from; at < until; at += step {
		do(at)
	}
}
