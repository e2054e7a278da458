package otlp

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/intake/shipper"
	"github.com/loopwatch/loopwatch/internal/intake/source"
	"github.com/loopwatch/loopwatch/internal/intake/timestamp"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// sourceOf returns the source that the attributes name. It writes them as the JSON that other
// shippers send, so that one cache serves all.
func (r *Reader) sourceOf(a *attributeSet) *model.Source {
	if len(a.pod) == 0 && a.kubernetes != nil {
		var err error
		if r.buffer, err = appendAnyValue(r.buffer[:0], a.kubernetes, r.out.Limits.Depth); err == nil {
			if found := r.envelopes.Sources().Lookup(source.KubernetesBlock, r.buffer); found != nil {
				return found
			}
		}
	}
	if len(a.pod) == 0 && len(a.path) > 0 {
		r.buffer = jsonscan.AppendQuoted(r.buffer[:0], a.path)
		if file := r.envelopes.Sources().Lookup(source.PathValue, r.buffer); file.Pod != "" || len(a.service) == 0 {
			return file
		}
	}
	if len(a.pod) == 0 && len(a.service) == 0 {
		return r.sender
	}
	r.buffer = a.appendSource(r.buffer[:0])
	if found := r.envelopes.Sources().Lookup(source.ForwardedBlock, r.buffer); found != nil {
		return found
	}
	return r.sender
}

// attributeSet holds the attributes that matter. A record's are added on top of its resource's.
type attributeSet struct {
	pod, namespace, container []byte
	image, imageTag           []byte
	service, path             []byte
	kubernetes                []byte // Fluent Bit's kubernetes map, as an AnyValue
	namesSource               bool
	labels                    []byte // the members of a JSON object, each followed by a comma

	time        []byte
	fromRuntime bool
	hasFields   bool // some attributes are fields of the parsed line
}

// add reads one KeyValue.
func (a *attributeSet) add(pair []byte) error {
	key, raw, err := readKeyValue(pair)
	if err != nil {
		return err
	}
	var field *[]byte
	switch string(key) {
	case "k8s.pod.name":
		field = &a.pod
	case "k8s.namespace.name":
		field = &a.namespace
	case "k8s.container.name":
		field = &a.container
	case "container.image.name":
		field = &a.image
	case "container.image.tag", "container.image.tags":
		field = &a.imageTag
	case "service.name":
		field = &a.service
	case "log.file.path":
		field = &a.path
	case "log.file.name":
		if a.path == nil {
			field = &a.path
		}
	case "kubernetes":
		a.kubernetes, a.namesSource = raw, true
	case "time":
		a.time = boundedString(raw)
	case "stream", "log.iostream":
		a.fromRuntime = shipper.IsStream(firstString(raw))
	default:
		if label, found := cutLabelPrefix(key); found && len(a.labels) < maxLabelBytes {
			a.labels = append(jsonscan.AppendQuoted(a.labels, label[:min(len(label), source.MaxField)]), ':')
			a.labels, a.namesSource = append(jsonscan.AppendQuoted(a.labels, boundedString(raw)), ','), true
		}
		a.hasFields = a.hasFields || isLineField(key)
	}
	if field != nil {
		*field, a.namesSource = boundedString(raw), true
	}
	return nil
}

const maxLabelBytes = 4096

// cutLabelPrefix takes the semantic conventions' name for a pod's label, and the older plural.
func cutLabelPrefix(key []byte) ([]byte, bool) {
	if label, found := bytes.CutPrefix(key, []byte("k8s.pod.label.")); found {
		return label, true
	}
	return bytes.CutPrefix(key, []byte("k8s.pod.labels."))
}

// boundedString cuts a value short. A resource's values are copied for each of its records, so a
// huge one would make the cost quadratic.
func boundedString(value []byte) []byte {
	text := firstString(value)
	return text[:min(len(text), source.MaxField)]
}

// lineTime prefers the runtime's "time" attribute, as package shipper does. One with only whole
// seconds is a parsed line's own, and less exact than the record's times.
func (a *attributeSet) lineTime(stated, observed uint64) model.Time {
	if a.fromRuntime && bytes.IndexByte(a.time, '.') >= 0 {
		if at := timestamp.Parse(a.time); at != 0 {
			return at
		}
	}
	for _, nanos := range [...]uint64{stated, observed} {
		if at := timestamp.Unix(int64(nanos/1e9), int64(nanos%1e9)); at != 0 {
			return at
		}
	}
	return 0
}

// appendSource writes the attributes as the source of a forwarded record.
func (a *attributeSet) appendSource(dst []byte) []byte {
	dst = jsonscan.AppendQuoted(append(dst, `{"name":`...), a.service)
	dst = jsonscan.AppendQuoted(append(dst, `,"pod":`...), a.pod)
	dst = jsonscan.AppendQuoted(append(dst, `,"namespace":`...), a.namespace)
	dst = jsonscan.AppendQuoted(append(dst, `,"container":`...), a.container)
	if len(a.labels) > 0 {
		dst = append(append(append(dst, `,"labels":{`...), a.labels[:len(a.labels)-1]...), '}')
	}
	image := a.image
	if len(image) > 0 && len(a.imageTag) > 0 && !bytes.ContainsAny(image[bytes.LastIndexByte(image, '/')+1:], ":@") {
		image = bytes.Join([][]byte{image, a.imageTag}, []byte(":"))
	}
	return append(jsonscan.AppendQuoted(append(dst, `,"image":`...), image), '}')
}
