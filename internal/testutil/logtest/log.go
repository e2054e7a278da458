// Package logtest writes operators' logs for tests, as Fluent Bit would send them.
package logtest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
)

// Start is the time that the offsets in a Log count from.
var Start = time.Date(2031, 5, 14, 9, 0, 0, 0, time.UTC)

// At is the time at an offset from Start.
func At(offset time.Duration) model.Time { return model.At(Start.Add(offset)) }

// Group is the API group of the invented kinds.
const Group = "orchard.test"

// T is the part of a test that both testing and rapid provide.
type T interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Log is the lines of any number of pods.
type Log struct {
	records []record
	passes  int
}

type record struct {
	at   time.Duration
	json []byte
}

// Pod is one container that writes to a Log.
type Pod struct {
	log *Log
	// Name, Image and Controller may be changed before the pod logs.
	Name, Image, Controller string
	// NoIDs makes the pod log as controller-runtime did before it had reconcileID.
	NoIDs bool
	// WholeSeconds makes the lines' own times coarse.
	WholeSeconds bool
}

// Pod returns the given replica of an operator.
func (l *Log) Pod(operator string, replica int) *Pod {
	return &Pod{log: l, Name: fmt.Sprintf("%s-7d9f6c5b48-x2k8%c", operator, "qzvw"[replica]), Image: operator + ":v1"}
}

// Raw adds a line as it stands.
func (p *Pod) Raw(at time.Duration, line string) {
	// The runtime's clock tells any two lines apart, as a real one does.
	at += time.Duration(len(p.log.records))
	text, _ := json.Marshal(line)
	p.log.records = append(p.log.records, record{at, fmt.Appendf(nil,
		`{"time":%q,"stream":"stderr","log":%s,"kubernetes":{"pod_name":%q,"namespace_name":"operators","container_name":"manager","container_image":%q}}`+"\n",
		Start.Add(at).Format(time.RFC3339Nano), text, p.Name, p.Image)})
}

// Line adds a zap JSON line. Fields are keys and values in turn.
func (p *Pod) Line(at time.Duration, level, message string, fields ...string) {
	layout := "2006-01-02T15:04:05.000Z"
	if p.WholeSeconds {
		layout = time.RFC3339
	}
	var line strings.Builder
	fmt.Fprintf(&line, `{"level":%q,"ts":%q,"msg":%q`, level, Start.Add(at).Format(layout), message)
	for pair := range slices.Chunk(fields, 2) {
		fmt.Fprintf(&line, ",%q:%q", pair[0], pair[1])
	}
	p.Raw(at, line.String()+"}")
}

// Records returns the log in time order, one json_lines record each.
func (l *Log) Records() [][]byte {
	slices.SortStableFunc(l.records, func(a, b record) int { return cmp.Compare(a.at, b.at) })
	records := make([][]byte, len(l.records))
	for i, r := range l.records {
		records[i] = r.json
	}
	return records
}

// Body returns the whole log as one request.
func (l *Log) Body() []byte { return bytes.Join(l.Records(), nil) }

// Parse reads a request as the server would.
func Parse(t T, body []byte) model.Batch {
	t.Helper()
	parser := parse.New(parse.Options{})
	if err := intake.ReadRequest(bytes.NewReader(body), http.Header{}, intake.DefaultLimits(), parser); err != nil {
		t.Fatalf("read request: %v", err)
	}
	return parser.Batch()
}
