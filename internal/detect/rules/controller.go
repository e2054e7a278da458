package rules

import (
	"github.com/loopwatch/loopwatch/internal/detect/counting"
	"github.com/loopwatch/loopwatch/internal/detect/identity"
	"github.com/loopwatch/loopwatch/internal/model"
)

// Controller is what one controller has done to one object. Its exported fields are
// stored in checkpoints.
type Controller struct {
	ID identity.ControllerID `cbor:"Actor"`
	counting.Tracker
	// LoggedConflicts counts the rejections that its log told of, whether or not the audit log did first.
	LoggedConflicts int64 `cbor:"Logged,omitempty"`
	perController

	object     *Object     `cbor:"-"`
	thresholds *Thresholds `cbor:"-"`
	// ignored tells that the configuration exempts it. Rules open no candidate for it, since
	// that would take the place of another controller's.
	ignored bool `cbor:"-"`
	// lastError and lastWording spare reducing one text again for each line that repeats it.
	lastError   string   `cbor:"-"`
	lastWording model.ID `cbor:"-"`
}

func (c *Controller) bind(o *Object) {
	c.object, c.thresholds, c.ignored = o, o.config.thresholdsFor(c.ID.Controller), o.config.ignores(o.identity, c.ID)
	c.Configure(counting.Options{
		Key: o.identity.Key, MaxGap: c.thresholds.ErrorLoop.Gap, MaxSlowGap: c.thresholds.ErrorLoop.Slow.Gap,
		Listener: listener{c}, Reached: o.reached,
	})
}

// listener passes on to every rule what a controller's tracker finds.
type listener struct{ c *Controller }

func (l listener) PassBegan(line *model.Observation, alternated bool) {
	l.c.object.activeAt(line.Time)
	// Most objects conflict seldom, and their checkpoints need not carry the last time along.
	l.c.object.Echoes.Expire(line.Time)
	l.c.object.ExpireUnpaired(line.Time)
	// A pass that shows only by its error may be an echo of the conflict just before it.
	if action := line.Signature.Action; action != model.ActionFailure && action != model.ActionError {
		l.c.object.Echoes.EndGroups(line.Source.ID())
	}
	for _, rule := range table {
		rule.hooks.onPass(l.c, line, alternated)
	}
}

func (l listener) LineKept(line *model.Observation) {
	for _, rule := range table {
		rule.hooks.onLine(l.c, line)
	}
}

func (l listener) PassRejected(line *model.Observation) {
	for _, rule := range table {
		rule.hooks.onRejectedPass(l.c, line)
	}
}

func (l listener) PassFailed(pass *counting.Pass, line *model.Observation) {
	l.c.FailedLoosely = line.Detail.Loose
	for _, rule := range table {
		rule.hooks.onFailure(l.c, pass, line)
	}
}

func (l listener) PassSucceeded(pass *counting.Pass) {
	for _, rule := range table {
		rule.hooks.onSuccess(l.c, pass)
	}
}
