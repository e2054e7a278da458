package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

const (
	linesPerSecond   = 300
	consoleOperators = 6
	applications     = 40
	hotObjects       = 20
	hotShare         = 0.30
	conflictShare    = 0.03
	unrelatedShare   = 0.40
)

type pod struct{ name, namespace, uid, app, node, container, image string }

type operator struct {
	pod     *pod
	kind    string
	console bool
}

type object struct {
	operator        *operator
	namespace, name string
}

// record is one line of one container.
type record struct {
	time time.Time
	pod  *pod
	text string
}

// shape holds the parameters that a log is generated from.
type shape struct {
	lines, objects int
	seed           uint64
	end            time.Time
}

type fleet struct {
	random  *rand.Rand
	objects []object
	apps    []*pod
	emit    func(record)
	now     time.Time
	lines   int
	related int
	truth   answer
}

func newFleet(seed uint64, emit func(record)) *fleet {
	return &fleet{random: rand.New(rand.NewPCG(seed, 0)), emit: emit, truth: answer{}}
}

// generate emits a fleet's log and returns its true counts. The last pass may add a few lines.
func generate(s shape, emit func(record)) answer {
	f := newFleet(s.seed, emit)
	f.now = s.end.UTC().Add(-time.Duration(s.lines) * time.Second / linesPerSecond)
	f.populate(s.objects)
	for f.lines < s.lines {
		// The chance of a pass is weighted by how many pass lines are still needed, so the share
		// holds whatever a pass's length.
		if owed := float64(f.lines)*unrelatedShare - float64(f.lines-f.related); f.random.Float64()*8 < owed {
			f.unrelated()
		} else {
			f.pass()
		}
	}
	return f.truth
}

func (f *fleet) populate(objects int) {
	var operators []*operator
	for i, kind := range strings.Fields(`Anchor Barge Beacon Berth Buoy Canal Cargo Crane Dinghy Ferry
		Galley Harbor Jetty Keel Lagoon Marina Pilot Rudder Tanker Winch`) {
		app := strings.ToLower(kind) + "-operator"
		operators = append(operators, &operator{f.newPod(app, app+"-system", "manager"), kind, i < consoleOperators})
	}
	for i := range objects {
		f.objects = append(f.objects, object{
			operators[i%len(operators)], fmt.Sprintf("port-%d", f.random.IntN(200)), fmt.Sprintf("lot-%d-%03x", i, f.random.IntN(1<<12)),
		})
	}
	for i := range applications {
		f.apps = append(f.apps, f.newPod(fmt.Sprintf("desk-%d", i), fmt.Sprintf("port-%d", i), "http"))
	}
}

func (f *fleet) newPod(app, namespace, container string) *pod {
	return &pod{
		name: fmt.Sprintf("%s-7c9d5b6f84-x%04d", app, 2222+f.random.IntN(7000)), namespace: namespace, uid: f.uuid(), app: app,
		node: fmt.Sprintf("worker-%d", f.random.IntN(50)), container: container, image: "images.example.org/" + app + ":v2.4.1",
	}
}

func (f *fleet) uuid() string {
	a, b := f.random.Uint64(), f.random.Uint64()
	return fmt.Sprintf("%08x-%04x-4%03x-a%03x-%012x", a>>32, a>>16&0xffff, a&0xfff, b>>52, b&(1<<48-1))
}

func (f *fleet) line(p *pod, text string) {
	f.emit(record{f.now, p, text})
	f.lines++
	f.now = f.now.Add(time.Second / linesPerSecond)
}

func (f *fleet) unrelated() {
	p, ticket, size := f.apps[f.random.IntN(len(f.apps))], f.random.IntN(1e6), f.random.IntN(900)
	if f.random.IntN(2) == 0 {
		f.line(p, fmt.Sprintf(`198.51.100.%d - - [%s] "GET /tickets/%d HTTP/1.1" 200 %d "-" "kiosk/3.1"`,
			ticket%250, f.now.Format("02/Jan/2006:15:04:05 -0700"), ticket, size))
		return
	}
	f.line(p, fmt.Sprintf(`{"level":"info","ts":%q,"msg":"ticket printed","route":"/tickets/%d","code":200,"bytes":%d}`,
		f.now.Format(time.RFC3339), ticket, size))
}

func (f *fleet) pass() {
	among := len(f.objects)
	if f.random.Float64() < hotShare {
		among = min(among, hotObjects)
	}
	o, before := f.objects[f.random.IntN(among)], f.lines
	fields, total := o.fields(f.uuid()), counts{passes: 1}
	f.log(o.operator, "info", "Reconciling "+o.operator.kind, fields)
	f.log(o.operator, "info", "Compared the parts", fields+o.operator.spaced(`,"parts":3`))
	if f.random.Float64() < conflictShare {
		total.conflicts++
		fields += o.conflictField()
		f.log(o.operator, "error", "Could not save the status", fields)
		f.log(o.operator, "error", "Reconciler error", fields)
	} else {
		f.log(o.operator, "info", "Successfully reconciled", fields)
	}
	f.truth.add(o, total)
	f.related += f.lines - before
}

const stack = `sigs.k8s.io/controller-runtime/pkg/internal/controller.(*Controller[...]).reconcileHandler
	/root/go/pkg/mod/sigs.k8s.io/controller-runtime@v0.21.0/pkg/internal/controller/controller.go:353
sigs.k8s.io/controller-runtime/pkg/internal/controller.(*Controller[...]).processNextWorkItem
	/root/go/pkg/mod/sigs.k8s.io/controller-runtime@v0.21.0/pkg/internal/controller/controller.go:300`

func (f *fleet) log(op *operator, level, message, fields string) {
	stamp := f.now.Format(time.RFC3339)
	if !op.console {
		if level == "error" {
			fields += fmt.Sprintf(`,"stacktrace":%q`, stack)
		}
		f.line(op.pod, `{"level":"`+level+`","ts":"`+stamp+`","msg":"`+message+`",`+fields+"}")
		return
	}
	f.line(op.pod, stamp+"\t"+strings.ToUpper(level)+"\t"+message+"\t{"+fields+"}")
	if level == "error" {
		for frame := range strings.SplitSeq(stack, "\n") {
			f.line(op.pod, frame)
		}
	}
}

func (o object) key() string { return o.namespace + "/" + o.name }

// fields are what controller-runtime puts on every line of a pass.
func (o object) fields(id string) string {
	return o.operator.spaced(fmt.Sprintf(`"controller":%[1]q,"controllerGroup":"%[1]s.example.org","controllerKind":%[2]q,`+
		`%[2]q:{"name":%[3]q,"namespace":%[4]q},"namespace":%[4]q,"name":%[3]q,"reconcileID":%[5]q`,
		strings.ToLower(o.operator.kind), o.operator.kind, o.name, o.namespace, id))
}

func (o object) conflictField() string {
	return o.operator.spaced(`,"error":`) + fmt.Sprintf("%q", fmt.Sprintf("Operation cannot be fulfilled on %ss.%[1]s.example.org %q: "+
		"the object has been modified; please apply your changes to the latest version and try again", strings.ToLower(o.operator.kind), o.name))
}

// spaced adds the spaces that zap's console encoder puts between fields.
func (op *operator) spaced(fields string) string {
	if !op.console {
		return fields
	}
	return strings.ReplaceAll(strings.ReplaceAll(fields, `":`, `": `), `,"`, `, "`)
}
