// Package detect turns observations and a clock into counts, incidents and problems.
// It does no I/O, and the command line and the server both reach their findings here.
//
// The evidence about one key is a set. A [Machine] takes that set in time order, so the
// result cannot depend on how the lines arrived. Its state is bounded, so a loop that has
// run for a week costs no more to evaluate than one that has just begun.
//
// Package identity tells whose each line is, counting turns lines into passes and
// conflicts, and rules turns those into incidents.
package detect

import (
	"math"

	"github.com/loopwatch/loopwatch/internal/detect/identity"
	"github.com/loopwatch/loopwatch/internal/detect/limit"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
)

// Machine is the detector's state machine for one key.
type Machine struct {
	cluster    string
	key        model.Key
	resolution *identity.Resolution
	config     *rules.Config
	lookup     rules.ClusterLookup

	// objects are in the order first seen. byType has them by their place in the resolution's Types.
	objects, byType []*rules.Object
	// routes caches where each of the resolution's signatures leads.
	routes []route
	window window
	// retired are the findings that nothing can change any more.
	retired []rules.Finding
	reached limit.Set
}

type route struct {
	object     *rules.Object
	controller *rules.Controller
}

// NewMachine starts with no evidence.
func NewMachine(cluster string, key model.Key, resolution *identity.Resolution, config *rules.Config, lookup rules.ClusterLookup) *Machine {
	return &Machine{
		cluster: cluster, key: key, resolution: resolution, config: config, lookup: lookup,
		byType: make([]*rules.Object, len(resolution.Types)), routes: make([]route, len(resolution.Signatures)),
		window: window{from: math.MinInt64, until: math.MaxInt64},
	}
}

// Feed takes observations that [Normalise] has ordered, and that are later than any before.
func (m *Machine) Feed(observations []model.Observation) {
	for i := range observations {
		observation := &observations[i]
		at, found := m.resolution.Signatures.Index(observation.Signature.ID())
		if !found || m.resolution.Targets[at].Skip {
			continue
		}
		to := m.route(at)
		if m.window.excludes(to.object, observation.Time) {
			to.object.CountOnly(to.controller, observation)
			continue
		}
		if len(to.object.Candidates) > 0 {
			m.retired = append(m.retired, to.object.AdvanceTo(observation, m.lookup)...)
		}
		to.object.Observe(to.controller, observation)
	}
}

// route returns the object and the controller of the signature at a position.
func (m *Machine) route(at int) route {
	if m.routes[at].object == nil {
		m.routes[at] = m.newRoute(m.resolution.Signatures[at], m.resolution.Targets[at])
	}
	return m.routes[at]
}

func (m *Machine) newRoute(signature *model.LineSignature, target identity.Target) route {
	if m.byType[target.Object] == nil {
		m.add(&rules.Object{Signature: signature.ID()}, target.Object)
	}
	object := m.byType[target.Object]
	// Of what the cluster shows, only a rejected write is counted for a controller.
	if signature.Action.FromCluster() && signature.Action != model.ActionRejection {
		return route{object: object}
	}
	return route{object, object.Controller(target.Controller)}
}

func (m *Machine) add(object *rules.Object, index int) {
	object.Bind(m.objectAt(index), m.config, &m.reached)
	m.objects, m.byType[index] = append(m.objects, object), object
}

// objectAt names the object at a position in the resolution's Types.
func (m *Machine) objectAt(index int) model.Object {
	return model.Object{Cluster: m.cluster, Type: m.resolution.Types[index], Key: m.key}
}
