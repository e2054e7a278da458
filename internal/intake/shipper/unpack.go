package shipper

import (
	"github.com/tinylib/msgp/msgp"

	"github.com/loopwatch/loopwatch/internal/intake/source"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// unpack reads the record of a msgpack event. The envelope keeps no slice of the msgpack.
func (e *envelope) unpack(t *transcoder, depth int, caches *caches) error {
	start := t.rest
	if done, err := e.unpackUsual(t, depth, caches); done || err != nil {
		return err
	}
	t.rest, t.json = start, t.json[:0]
	return e.convert(t, depth, caches)
}

// convert is the plain way to read a record: it turns all of it into JSON, and scans that.
func (e *envelope) convert(t *transcoder, depth int, caches *caches) error {
	if err := t.value(depth); err != nil {
		return err
	}
	if t.json[0] != '{' {
		return errNotEvent
	}
	if _, result := e.scan(t.json, depth, caches); result != jsonscan.Complete {
		return errNotEvent
	}
	return nil
}

// unpackUsual does what convert does, but takes the line and the pod straight from the msgpack,
// since they are most of a record. It returns false for a record that needs convert.
func (e *envelope) unpackUsual(t *transcoder, depth int, caches *caches) (done bool, _ error) {
	count, rest, err := msgp.ReadMapHeaderBytes(t.rest)
	if err != nil {
		return false, nil //nolint:nilerr // convert tells what is wrong with it.
	}
	e.reset(caches)
	t.rest, t.json = rest, append(t.json, '{')
	for range count {
		key, err := t.text()
		if err != nil {
			return false, err
		}
		switch {
		case string(key) == forwardedKey:
			return false, nil
		case e.isLineKey(key) && isText(msgp.NextType(t.rest)):
			var line []byte
			line, err = t.text()
			e.log, e.hasLog = append(e.log, line...), true
		case isPodKey(key) && msgp.NextType(t.rest) == msgp.MapType:
			err = e.unpackPod(t, depth-1)
		default:
			err = e.unpackMember(t, key, depth-1)
		}
		if err != nil {
			return false, err
		}
	}
	t.json = append(t.json, '}')
	e.raw = t.json
	// A "log" that is only a field is needed in raw, to rebuild the line.
	return !e.hasLog || e.holdsLine(), nil
}

// unpackPod converts a pod's block only the first time that it sees it.
func (e *envelope) unpackPod(t *transcoder, depth int) error {
	sources, block := &e.caches.sources, t.rest
	pod, size := sources.Recall(source.PackedBlock, block, depth)
	if size == 0 {
		start := len(t.json)
		if err := t.value(depth); err != nil {
			return err
		}
		size = len(block) - len(t.rest)
		pod = sources.Remember(source.PackedBlock, block, size, depth, t.json[start:])
		t.json = t.json[:start]
	}
	t.rest = block[size:]
	e.keepPod(pod)
	return nil
}

func (e *envelope) unpackMember(t *transcoder, key []byte, depth int) error {
	if len(t.json) > len("{") {
		t.json = append(t.json, ',')
	}
	keyStart := len(t.json)
	t.json = append(jsonscan.AppendQuoted(t.json, key), ':')
	valueStart := len(t.json)
	if err := t.value(depth); err != nil {
		return err
	}
	e.keepMember(jsonscan.Bare(t.json[keyStart:valueStart-1]), t.json[valueStart:])
	return nil
}

func isText(kind msgp.Type) bool { return kind == msgp.StrType || kind == msgp.BinType }
