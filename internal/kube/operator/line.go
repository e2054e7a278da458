// Package operator reads and writes the line in which a scan tells what an operator's Pods,
// workload and Leases show.
package operator

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/mask"
)

const linePrefix = `{"loopwatchOperator":`

// Record is one operator's status at a time, by the API server's clock.
type Record struct {
	At        model.Time `json:"at"`
	Namespace string     `json:"namespace"`
	Workload  string     `json:"workload"`
	// Pod, Container and Image are those that the status is most about. They are empty if it has no pod.
	Pod       string `json:"pod,omitempty"`
	Container string `json:"container,omitempty"`
	Image     string `json:"image,omitempty"`
	model.OperatorStatus
}

// Line gives the record as one line of JSON.
func (r Record) Line() []byte {
	text, _ := json.Marshal(r) // Strings, numbers and booleans always encode.
	return slices.Concat([]byte(linePrefix), text, []byte("}"))
}

// IsLine reports whether text begins as [Record.Line] does.
func IsLine(text []byte) bool { return bytes.HasPrefix(text, []byte(linePrefix)) }

// ReadLine reads what [Record.Line] wrote. The result is safe to store whoever wrote it.
func ReadLine(text []byte) (Record, error) {
	var line struct {
		Record Record `json:"loopwatchOperator"`
	}
	if err := json.Unmarshal(text, &line); err != nil {
		return Record{}, fmt.Errorf("read an operator's status: %w", err)
	}
	r := line.Record
	if !r.At.Dated() || r.Namespace == "" || r.Workload == "" || r.Down != nil && !r.Down.Since.Dated() {
		return Record{}, errors.New("an operator's status needs a time, a namespace and a workload")
	}
	r.Sanitise()
	return r, nil
}

// Sanitise masks the record's text, and cuts it to its limits.
func (r *Record) Sanitise() {
	sanitise(model.MaxName, &r.Namespace, &r.Workload, &r.Pod, &r.Container, &r.Image, &r.Proof)
	if r.Down != nil {
		sanitise(model.MaxError, &r.Down.Lease, &r.Down.Reason)
	}
	if r.Exit != nil {
		sanitise(model.MaxName, &r.Exit.Reason)
	}
}

func sanitise(most int, texts ...*string) {
	for _, text := range texts {
		masked := mask.String(strings.ReplaceAll(*text, "\x00", ""))
		*text = strings.ToValidUTF8(masked[:min(len(masked), most)], "")
	}
}

// Describe gives the record as an engineer would read it in evidence.
func (r Record) Describe() string {
	text := r.Namespace + "/" + r.Workload + ":"
	if r.Pod != "" {
		text += " pod=" + r.Pod
	}
	if e := r.Exit; e != nil {
		text += fmt.Sprintf(" container=%s restartCount=%d reason=%s exitCode=%d", r.Container, e.Restarts, e.Reason, e.Code)
		if e.BackingOff {
			text += " CrashLoopBackOff"
		}
	}
	switch down := r.Down; {
	case r.Removed:
		return text + " deleted or scaled to zero"
	case r.Working:
		return text + " running"
	case down == nil:
		return text
	case down.Lease != "":
		text += fmt.Sprintf(" lease=%s renewTime=%s", down.Lease, down.Renewed.UTC().Format(time.RFC3339))
	}
	return strings.TrimSpace(text + " " + r.Down.Reason)
}
