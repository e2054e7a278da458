package detect

import (
	"math"

	"github.com/loopwatch/loopwatch/internal/model"
)

// Machine folds the observations about one key, in time order, into counts and episodes.
type Machine struct {
	cluster string
	key     model.Key
	roles   *Roles
	rules   *Rules

	objects []*object
	// floor and horizon bound the times that are judged.
	floor, horizon model.Time
	// routes caches where each signature of the cast leads.
	routes  []route
	retired []Finding
	// surroundings is only for explaining; folding never depends on it.
	surroundings ClusterLookup
}

type route struct {
	object *object
	lane   *lane
}

// NewMachine starts with no evidence.
func NewMachine(cluster string, key model.Key, roles *Roles, rules *Rules, surroundings ClusterLookup) *Machine {
	return &Machine{
		cluster: cluster, key: key, roles: roles, rules: rules, surroundings: surroundings,
		routes: make([]route, len(roles.cast)), floor: math.MinInt64, horizon: math.MaxInt64,
	}
}

// Feed folds in observations that [Normalise] has ordered and that are later than any before.
func (m *Machine) Feed(observations []model.Observation) {
	for i := range observations {
		observation := &observations[i]
		at, found := m.roles.cast.index(observation.Signature.ID())
		if !found || m.roles.roles[at].away {
			continue
		}
		if m.routes[at].object == nil {
			m.routes[at] = m.route(at)
		}
		to := m.routes[at]
		if m.isStray(to.object, observation.Time) {
			to.object.countStray(to.lane, observation)
			continue
		}
		if len(to.object.Episodes) > 0 {
			m.catchUp(to.object, observation)
		}
		to.object.observe(to.lane, observation)
	}
}

// catchUp brings an object's episodes up to the time of its next observation.
func (m *Machine) catchUp(o *object, next *model.Observation) {
	standing := next.Time
	if next.Signature.Action == model.ActionSnapshot {
		// It is dated by its arrival, which may be long after the logs that it goes with.
		standing = 0
		o.noteWriters(next.Detail.Snapshot)
	}
	o.advance(next.Time, standing)
	m.retire(o, next.Time)
}

func (m *Machine) route(signature int) route {
	role := m.roles.roles[signature]
	o := m.object(role.object)
	if o == nil {
		o = &object{Anchor: m.roles.cast[signature].ID()}
		m.adopt(o, role.object)
	}
	if event := m.roles.cast[signature].Action; event.FromCluster() && event != model.ActionRejection {
		return route{object: o}
	}
	for _, l := range o.Lanes {
		if l.Actor == role.actor {
			return route{o, l}
		}
	}
	l := &lane{Actor: role.actor}
	o.Lanes = append(o.Lanes, l)
	o.bind(l)
	return route{o, l}
}

func (m *Machine) object(index int) *object {
	for _, o := range m.objects {
		if o.index == index {
			return o
		}
	}
	return nil
}

func (m *Machine) adopt(o *object, index int) {
	o.index, o.rules = index, m.rules
	o.identity = model.Object{Cluster: m.cluster, Type: m.roles.types[index], Key: m.key}
	o.Type = o.identity.Type
	for _, l := range o.Lanes {
		o.bind(l)
	}
	m.objects = append(m.objects, o)
}
