package demo

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// pod is what Fluent Bit's kubernetes filter adds to a record.
type pod struct {
	Name      string `json:"pod_name"`
	Namespace string `json:"namespace_name"`
	Container string `json:"container_name"`
	Image     string `json:"container_image"`
}

func newPod(operator, suffix, namespace, version string) pod {
	return pod{operator + "-" + suffix, namespace, "manager", "registry.example.com/" + operator + ":" + version}
}

type record struct {
	Date   float64   `json:"date"`
	Time   time.Time `json:"time"`
	Stream string    `json:"stream"`
	Log    string    `json:"log"`
	Pod    pod       `json:"kubernetes"`
}

// shipment is a json_lines body in the making.
type shipment struct {
	body bytes.Buffer
	err  error
}

// add ships each line of an entry as a record of its own, as a container's log has it.
func (s *shipment) add(from pod, at time.Time, entry string) {
	for line := range strings.Lines(entry) {
		r := record{float64(at.UnixMilli()) / 1000, at, "stderr", strings.TrimSuffix(line, "\n"), from}
		s.err = errors.Join(s.err, json.NewEncoder(&s.body).Encode(r))
	}
}

// controller logs as controller-runtime does, through zap's own encoders.
type controller struct {
	pod               pod
	group, kind, site string
	console           bool
}

// pass logs a pass that succeeds.
func (c controller) pass(out *shipment, start time.Time, namespace, name string) {
	c.log(out, zapcore.Entry{Time: start, Message: "Reconciling " + c.kind}, c.fields(start, namespace, name))
}

// conflict logs a pass whose write is rejected.
func (c controller) conflict(out *shipment, start time.Time, namespace, name string) {
	c.pass(out, start, namespace, name)
	rejection := fmt.Sprintf("Operation cannot be fulfilled on %ss.%s %q: the object has been modified; "+
		"please apply your changes to the latest version and try again", strings.ToLower(c.kind), c.group, name)
	c.log(out, zapcore.Entry{
		Time:    start.Add(35 * time.Millisecond),
		Level:   zapcore.ErrorLevel,
		Message: "Could not update " + c.kind,
		Stack: "example.com/operators/internal/controller.(*" + c.kind + "Reconciler).Reconcile\n" +
			"\t/workspace/internal/controller/" + c.site,
	}, append(c.fields(start, namespace, name), zap.String("error", rejection)))
}

func (c controller) fields(start time.Time, namespace, name string) []zap.Field {
	id := sha256.Sum256(fmt.Append(nil, c.pod.Name, start.UnixNano(), namespace, name))
	return []zap.Field{
		zap.String("controller", strings.ToLower(c.kind)),
		zap.String("controllerGroup", c.group),
		zap.String("controllerKind", c.kind),
		zap.Dict(c.kind, zap.String("name", name), zap.String("namespace", namespace)),
		zap.String("namespace", namespace),
		zap.String("name", name),
		zap.String("reconcileID", fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16])),
	}
}

func (c controller) log(out *shipment, entry zapcore.Entry, fields []zap.Field) {
	config, newEncoder := zap.NewProductionEncoderConfig(), zapcore.NewJSONEncoder
	if c.console {
		config, newEncoder = zap.NewDevelopmentEncoderConfig(), zapcore.NewConsoleEncoder
	}
	config.EncodeTime = zapcore.RFC3339TimeEncoder
	text, err := newEncoder(config).EncodeEntry(entry, fields)
	if err != nil {
		out.err = errors.Join(out.err, err)
		return
	}
	defer text.Free()
	out.add(c.pod, entry.Time, text.String())
}
