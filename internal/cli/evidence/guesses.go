package evidence

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/loopwatch/loopwatch/internal/collect/logs"
	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// A guess may be an application, whose log holds its customers' data. Its lines are held, since a
// later one may prove it to be an operator, but until then they do not leave the Buffer.

// workload is what is known of a program whose log is read.
type workload struct {
	proved bool
	// suspected tells that it is too much like an operator to be left out without a doubt.
	suspected bool
}

// kubernetesTraces are in the errors of a program that works on a cluster's objects.
var kubernetesTraces = [][]byte{
	[]byte("k8s.io/"), []byte("reflector.go"), []byte("Operation cannot be fulfilled on "), []byte("system:serviceaccount:"),
}

// Expect tells which containers are guesses. It must be called before their lines are added.
func (b *Buffer) Expect(containers []logs.Container) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, c := range containers {
		key := model.Workload{Namespace: c.Namespace, Name: kube.WorkloadOf(c.Pod)}
		if b.workloads[key] == nil && len(b.workloads) < maxSources {
			b.workloads[key] = &workload{}
		}
		if w := b.workloads[key]; w != nil {
			w.proved, w.suspected = w.proved || !c.Guess, w.suspected || c.NamedAsOperator
		}
	}
	b.noteGuesses()
}

// Proved reports whether a workload has turned out to be an operator.
func (b *Buffer) Proved(key model.Workload) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.workloads[key] != nil && b.workloads[key].proved
}

// LeftOut names the guesses whose lines are not in the evidence, the most likely operators first.
func (b *Buffer) LeftOut() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Concat(b.unproved())
}

func (b *Buffer) unproved() (suspected, others []string) {
	for key, w := range b.workloads {
		switch name := key.Namespace + "/" + key.Name; {
		case w.proved:
		case w.suspected:
			suspected = append(suspected, name)
		default:
			others = append(others, name)
		}
	}
	slices.Sort(suspected)
	slices.Sort(others)
	return suspected, others
}

func (s *source) isUnproved() bool { return s.workload != nil && !s.workload.proved }

// weigh takes what a line of an unproved guess shows of it.
func (b *Buffer) weigh(from *source, record *intake.Record, kept bool) {
	switch w := from.workload; {
	case from.omitted.Conduct.IsOperator:
		w.proved = true
	case !w.suspected && (from.omitted.ControllerLines > 0 ||
		kept && slices.ContainsFunc(kubernetesTraces, func(trace []byte) bool { return bytes.Contains(record.Text, trace) })):
		w.suspected = true
	default:
		return
	}
	b.noteGuesses()
}

// noteGuesses keeps an operator that logs too little to prove itself from passing for healthy.
func (b *Buffer) noteGuesses() {
	b.noteCuts()
	suspected, others := b.unproved()
	doubts := len(suspected)
	if all := doubts + len(others); all == len(b.workloads) {
		doubts = all // If there is an operator, it is one of these.
	}
	if doubts == 0 {
		b.unseen.Clear("evidence guesses")
		return
	}
	b.unseen.Set("evidence guesses", fmt.Sprintf(
		"Left out the log of %s that did not prove to be an operator, but may be one. Name operators with --operator.", format.Plural(doubts, "workload")))
}
