package rules

import (
	"cmp"
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect/counting"
	"github.com/loopwatch/loopwatch/internal/detect/identity"
	"github.com/loopwatch/loopwatch/internal/detect/limit"
	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

// maxControllers is how many controllers of one object are told apart. Any more share one state.
const maxControllers = 128

// Object is all that the detector remembers about one object. Its exported fields are
// stored in checkpoints.
type Object struct {
	// Signature is the id of one of the object's line signatures. Several objects may share
	// a key, and this tells which one a stored Object is. Type tells it if that signature has gone.
	Signature   model.ID        `cbor:"Anchor"`
	Type        model.Type      `cbor:"Type"`
	First       model.Time      `cbor:"First"`
	Last        model.Time      `cbor:"Last"`
	Controllers []*Controller   `cbor:"Lanes"`
	Echoes      counting.Echoes `cbor:"Echoes,omitempty"`
	counting.Pairing
	// Audit is nil until the audit log shows a write that went through.
	Audit *auditedWrites      `cbor:"Audit,omitempty"`
	Facts *model.ClusterFacts `cbor:"Trace,omitempty"`
	// Snapshot is the latest one, taken at SnapshotAt.
	Snapshot   *model.Snapshot `cbor:"Status,omitempty"`
	SnapshotAt model.Time      `cbor:"StatusAt,omitempty"`
	// Candidates are those that are open or ended lately, oldest first.
	Candidates []*candidate `cbor:"Episodes,omitempty"`
	// OutOfWindow counts the observations that are too old or too far ahead for the rules.
	OutOfWindow *Object `cbor:"Strays,omitempty"`
	// ImageStarts counts an operator's starts in its latest images.
	ImageStarts []model.ImageRun `cbor:"ImageStarts,omitempty"`
	perObject

	identity model.Object `cbor:"-"`
	config   *Config      `cbor:"-"`
	reached  *limit.Set   `cbor:"-"`
}

// Bind must be called on a new or decoded Object before it is used. The limits
// that it reaches from then on are added to reached.
func (o *Object) Bind(id model.Object, config *Config, reached *limit.Set) {
	o.identity, o.Type, o.config, o.reached = id, id.Type, config, reached
	for _, c := range o.Controllers {
		c.bind(o)
	}
	for _, c := range o.Candidates {
		c.rule = Of(c.Type)
	}
}

// Absorb takes in a decoded object that later evidence has shown to be this one.
func (o *Object) Absorb(other *Object) {
	o.First, o.Last = min(o.First, other.First), max(o.Last, other.Last)
	o.Controllers = append(o.Controllers, other.Controllers...)
	o.Candidates = append(o.Candidates, other.Candidates...)
	o.OutOfWindow = cmp.Or(o.OutOfWindow, other.OutOfWindow)
	o.Audit, o.Facts = cmp.Or(o.Audit, other.Audit), cmp.Or(o.Facts, other.Facts)
	o.Bind(o.identity, o.config, o.reached)
}

// ID is the object's id in the API.
func (o *Object) ID() model.ID { return identity.ObjectID(o.identity) }

// Controller returns the state of one controller's work on the object, adding it if need be.
func (o *Object) Controller(id identity.ControllerID) *Controller {
	if c := o.findController(id); c != nil {
		return c
	}
	if others := (identity.ControllerID{Operator: identity.Others, Controller: identity.Others}); len(o.Controllers) >= maxControllers && id != others {
		o.reached.Add(limit.Controllers)
		return o.Controller(others)
	}
	c := &Controller{ID: id}
	c.bind(o)
	o.Controllers = append(o.Controllers, c)
	return c
}

func (o *Object) findController(id identity.ControllerID) *Controller {
	if at := slices.IndexFunc(o.Controllers, func(c *Controller) bool { return c.ID == id }); at >= 0 {
		return o.Controllers[at]
	}
	return nil
}

// mainController is the one with the most passes, or nil.
func (o *Object) mainController() (busiest *Controller) {
	most := int64(0)
	for _, c := range o.Controllers {
		if passes := c.Counts().Reconciles; passes > most {
			busiest, most = c, passes
		}
	}
	return busiest
}

// thresholds are those of the main controller, for evidence that names no controller.
func (o *Object) thresholds() *Thresholds {
	if len(o.config.Controllers) > 0 {
		if main := o.mainController(); main != nil {
			return main.thresholds
		}
	}
	return &o.config.Thresholds
}

// is reports whether a reference, which may lack a type, is to this object.
func (o *Object) is(other model.Object) bool {
	return other.Name == o.identity.Name && (!other.Named() || kube.SameType(other.Type, o.identity.Type))
}

func (o *Object) counts() (total model.Counts) {
	for _, c := range o.Controllers {
		total = total.Plus(c.Counts())
	}
	if o.Audit != nil {
		total.Writes = o.Audit.Total
	}
	if o.OutOfWindow != nil {
		total = total.Plus(o.OutOfWindow.counts())
	}
	return total
}

// Summary returns the object with its totals.
func (o *Object) Summary() model.ObjectSummary {
	summary := model.ObjectSummary{
		ID: o.ID(), Object: o.identity, Counts: o.counts(), FirstSeen: o.First, LastSeen: o.Last, ClusterFacts: o.Facts,
	}
	most := int64(-1)
	for _, c := range o.Controllers {
		if counts := c.Counts(); counts.Reconciles+counts.Conflicts > most {
			most = counts.Reconciles + counts.Conflicts
			summary.Operator, summary.Controller = model.OrNull(c.ID.Operator), model.OrNull(c.ID.Controller)
		}
	}
	return summary
}
