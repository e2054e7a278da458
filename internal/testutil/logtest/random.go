package logtest

import (
	"bytes"
	"flag"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"pgregory.net/rapid"
)

// Seed makes a package's property tests repeatable, with a number of runs each, unless
// -rapid.seed or -rapid.checks says otherwise. Call it from TestMain.
func Seed(checks int) {
	for name, value := range map[string]string{"rapid.seed": "20310514", "rapid.checks": strconv.Itoa(checks), "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// RandomSpan is a time after which nothing in a random log is still open.
const RandomSpan = 3 * time.Hour

// Random draws a log of a few behaviours that overlap on a few objects, which share names
// across namespaces and kinds so that every join has a chance to go wrong.
func Random(t *rapid.T) *Log {
	log := &Log{}
	for range rapid.IntRange(1, 6).Draw(t, "behaviours") {
		object := Object{
			Kind:      rapid.SampledFrom([]string{"Tree", "Tree", "Hedge"}).Draw(t, "kind"),
			Namespace: rapid.SampledFrom([]string{"north", "north", "south"}).Draw(t, "namespace"),
			Name:      rapid.SampledFrom([]string{"quince", "quince", "medlar"}).Draw(t, "name"),
		}
		pod := log.Pod(rapid.SampledFrom([]string{"pruner", "picker"}).Draw(t, "operator"), rapid.IntRange(0, 1).Draw(t, "replica"))
		pod.NoIDs, pod.WholeSeconds = rapid.Bool().Draw(t, "no ids"), rapid.Bool().Draw(t, "whole seconds")
		from := time.Duration(rapid.IntRange(0, 1800).Draw(t, "from")) * time.Second
		step := rapid.SampledFrom([]time.Duration{170 * time.Millisecond, 900 * time.Millisecond, 11 * time.Second}).Draw(t, "step")
		steps := rapid.SampledFrom([]int{1, 3, 40, 400}).Draw(t, "steps")
		patterns := pod.patterns(object)
		Every(step, from, from+time.Duration(steps)*step, patterns[rapid.IntRange(0, len(patterns)-1).Draw(t, "behaviour")])
	}
	return log
}

func (p *Pod) patterns(o Object) []func(time.Duration) {
	child := Object{Kind: "ConfigMap", Namespace: o.Namespace, Name: o.Name}
	return []func(time.Duration){
		func(at time.Duration) { p.Succeed(at, o) },
		func(at time.Duration) { p.Conflict(at, o); p.Succeed(at+50*time.Millisecond, o) },
		func(at time.Duration) { p.BareConflict(at, o) },
		func(at time.Duration) {
			p.Line(at, "info", "Cut a branch", "controller", "saw", "request", o.Namespace+"/"+o.Name)
		},
		func(at time.Duration) { p.Client().Update(at, o); p.log.Client("mower").Update(at+time.Millisecond, o) },
		func(at time.Duration) { p.Fail(at, o, child.Rejection()) },
		func(at time.Duration) { p.Fail(at, o, "the ladder is too short") },
		func(at time.Duration) { p.Fail(at, o, `terminal error: Secret "sap" not found`) },
		func(at time.Duration) { p.Succeed(at, o); p.Client().Update(at+time.Millisecond, o) },
		func(at time.Duration) {
			p.log.Client("mower").Update(at, o)
			p.Client().Lose(at+time.Millisecond, o)
			p.Conflict(at, o)
		},
		func(at time.Duration) {
			client := p.Client()
			client.Subresource, client.Status = "status", `{"ripe":false,"conditions":[{"type":"Ripe","status":"True"}]}`
			client.Update(at, o)
		},
		func(at time.Duration) {
			p.Line(at, "info", "Reconciling", "logger", "saw", "request", o.Namespace+"/"+o.Name)
		},
	}
}

// Deliveries draws requests that together hold every record at least once: cut anywhere,
// in any order, and some records again in other requests.
func Deliveries(t *rapid.T, records [][]byte) [][]byte {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "shuffle"), 0))
	var bodies [][]byte
	for pass := range rapid.IntRange(1, 2).Draw(t, "times sent") {
		rest := slices.Clone(records)
		if rapid.Bool().Draw(t, "records shuffled") {
			random.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
		}
		for len(rest) > 0 {
			size := min(len(rest), 1+random.IntN(1+len(records)/3))
			if pass == 0 || random.IntN(2) == 0 {
				bodies = append(bodies, bytes.Join(rest[:size], nil))
			}
			rest = rest[size:]
		}
	}
	if rapid.Bool().Draw(t, "requests shuffled") {
		random.Shuffle(len(bodies), func(i, j int) { bodies[i], bodies[j] = bodies[j], bodies[i] })
	}
	return bodies
}
