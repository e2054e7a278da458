package main

import (
	"fmt"
	"time"
)

// load is traffic of a shape that could stall the server, or make a line cost more the more is stored.
type load struct {
	name, title string
	against     string // The load whose CPU time this one's is divided by.

	stored func(*script) // Evaluated before the clock starts.
	steps  int           // Each is evaluated before the next is sent. Zero means one.
	step   func(s *script, n int)

	over    time.Duration // Spreads a step over this time, a line to a body.
	held    bool          // The shards are locked until all has been sent.
	untimed bool          // The lines have no time, nor an envelope that would give them one.

	incidents, harmful int // What must be stored in the end, and how many of those reached warning.
}

func (b *bench) loads() []load {
	const (
		oldConflicts      = 28 // On each object of the shared name.
		oldIncidents      = 10 // On each object, over a month.
		conflictsASecond  = 8
		looping, lateness = 7 * time.Hour, 6 * time.Hour
	)
	size := func(full int) int { return max(1, int(float64(full)*b.loadSize)) }
	namespaces, backlog, oldObjects, untimed := size(5000), size(700_000), size(10_000), size(300_000)
	numbered := func(n int) (namespace, name string) { return fmt.Sprintf("port-%d", n%200), fmt.Sprintf("lot-%d", n) }
	shared := func(n int) (namespace, name string) { return fmt.Sprintf("port-%d", n), "default" }

	// Conflicts an hour or more apart are harmless, and each is an incident that has ended.
	past := func(object func(int) (string, string), objects, each int, gap time.Duration) func(*script) {
		return func(s *script) {
			for i := range objects * each {
				s.conflict(s.on(object(i%objects)), -gap*time.Duration(each-i/objects))
			}
		}
	}
	trickleTime := b.steady / 3
	trickled := int(trickleTime.Seconds() * conflictsASecond)
	trickle := func(s *script, _ int) {
		for i := range trickled {
			s.conflict(s.on(numbered(i)), time.Duration(i)*time.Second/conflictsASecond)
		}
	}
	return []load{
		{
			name: "shared-name", title: fmt.Sprintf("A pass on each of %d objects of one name, with old conflicts", namespaces),
			stored: past(shared, namespaces, oldConflicts, time.Hour), incidents: namespaces * oldConflicts,
			step: func(s *script, _ int) {
				for i := range namespaces {
					s.pass(s.on(shared(i)), 0)
				}
			},
		},
		{
			name: "backlog", title: fmt.Sprintf("A backlog of conflicts on %d objects", backlog), held: true, incidents: backlog,
			step: func(s *script, _ int) {
				for i := range backlog {
					s.conflict(s.on(numbered(i)), -time.Minute*time.Duration(backlog-i)/time.Duration(backlog))
				}
			},
		},
		{
			name: "old-incidents", title: fmt.Sprintf("%d conflicts a second: %d ended incidents stored", conflictsASecond, oldObjects*oldIncidents),
			against: "no-old-incidents", stored: past(numbered, oldObjects, oldIncidents, 70*time.Hour),
			step: trickle, over: trickleTime, incidents: oldObjects*oldIncidents + trickled,
		},
		{
			name: "no-old-incidents", title: fmt.Sprintf("%d conflicts a second: none stored", conflictsASecond),
			step: trickle, over: trickleTime, incidents: trickled,
		},
		{
			name: "untimed", title: fmt.Sprintf("10 single lines after %d with no time, on one object", untimed), untimed: true,
			stored: func(s *script) {
				for range untimed {
					s.pass(s.on(numbered(0)), 0)
				}
			},
			steps: 10, step: func(s *script, _ int) { s.pass(s.on(numbered(0)), 0) },
		},
		{
			name: "late", title: "20 small bodies, six hours late, on a looping object", incidents: 1, harmful: 1,
			stored: func(s *script) {
				for at := -looping; at < 0; at += time.Second {
					s.pass(s.on(numbered(0)), at)
				}
			},
			steps: 20, step: func(s *script, n int) {
				for i := range 5 {
					s.pass(s.on(numbered(0)), -lateness+time.Duration(5*n+i)*time.Second)
				}
			},
		},
	}
}

// script writes the log of one operator, a line to a pass, at times counted from start.
type script struct {
	fleet
	operator *operator
	start    time.Time
	untimed  bool
}

func newScript(seed uint64, untimed bool) *script {
	s := &script{fleet: *newFleet(seed, nil), untimed: untimed}
	s.operator = &operator{pod: s.newPod("anchor-operator", "anchor-operator-system", "manager"), kind: "Anchor"}
	return s
}

func (s *script) on(namespace, name string) object { return object{s.operator, namespace, name} }

func (s *script) pass(o object, at time.Duration) {
	s.truth.add(o, counts{passes: 1})
	s.write(at, "info", "Reconciling "+s.operator.kind, o.fields(s.uuid()))
}

func (s *script) conflict(o object, at time.Duration) {
	s.truth.add(o, counts{passes: 1, conflicts: 1})
	s.write(at, "error", "Reconciler error", o.fields(s.uuid())+o.conflictField())
}

func (s *script) write(at time.Duration, level, message, fields string) {
	now := s.start.Add(at).UTC()
	if !s.untimed {
		fields = `"ts":"` + now.Format(time.RFC3339) + `",` + fields
	}
	s.emit(record{now, s.operator.pod, `{"level":"` + level + `","msg":"` + message + `",` + fields + "}"})
}
