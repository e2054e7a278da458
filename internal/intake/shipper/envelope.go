package shipper

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/intake/source"
	"github.com/loopwatch/loopwatch/internal/intake/timestamp"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// envelope holds the members that one scan of a JSON object found. Its slices point into the
// object, and hold the values as they were written, quotes included.
type envelope struct {
	log    []byte // unescaped, in a buffer of its own
	hasLog bool

	// raw is the object. If it was read from msgpack, it may lack what is in log and pod.
	raw       []byte
	pod       *model.Source
	forwarded *model.Source

	firstKey, first    []byte
	date, time, stream []byte
	criTag             []byte // the runtime's P or F, if the shipper did not join the pieces
	path               []byte
	msg, message       []byte
	hasLevel           bool

	timestamp, sourceType []byte // Vector's
	partial               bool

	// These are in the records that loopwatch's command line forwards.
	number, rank, frame []byte

	// watched is set if the object has one of the keys given to [Reader.WatchFor].
	watched bool

	caches *caches
}

// caches holds what envelopes repeat, so that it is parsed only once.
type caches struct {
	sources source.Cache
	times   timestamp.Cache
	watch   *KeySet
}

func (e *envelope) reset(caches *caches) { *e = envelope{log: e.log[:0], caches: caches} }

// scan reads the object that data begins with, and returns where it stopped.
func (e *envelope) scan(data []byte, depth int, caches *caches) (int, jsonscan.Result) {
	e.reset(caches)
	pos, result := jsonscan.SkipSpace(data, 1), jsonscan.Complete
	for result == jsonscan.Complete {
		if pos < len(data) && data[pos] == '}' {
			e.raw = data[:pos+1]
			return pos + 1, jsonscan.Complete
		}
		var key []byte
		if key, pos, result = jsonscan.ScanKey(data, pos); result != jsonscan.Complete {
			break
		}
		if pos, result = e.scanMember(key, data, pos, depth-1); result == jsonscan.Complete {
			pos, result = jsonscan.ScanComma(data, pos, '}')
		}
	}
	return pos, result
}

func (e *envelope) scanMember(key, data []byte, pos, depth int) (end int, result jsonscan.Result) {
	switch {
	case pos >= len(data):
		return pos, jsonscan.Short
	case e.isLineKey(key) && data[pos] == '"':
		e.hasLog = true
		e.log, end, result = jsonscan.ScanUnquoted(e.log, data, pos)
	case isPodKey(key) && data[pos] == '{':
		var pod *model.Source
		pod, end, result = e.caches.sources.Scan(source.KubernetesBlock, data, pos, depth)
		e.keepPod(pod)
	case string(key) == forwardedKey && bytes.HasPrefix(data, []byte(forwardedPrefix)):
		e.forwarded, end, result = e.caches.sources.Scan(source.ForwardedBlock, data, pos, depth)
	default:
		if end, result = jsonscan.ScanValue(data, pos, depth); result == jsonscan.Complete {
			e.keepMember(key, data[pos:end])
		} else if e.caches.watch.has(key) {
			e.watched = true
		}
	}
	return end, result
}

// isLineKey reports whether a string at key is the line. A second one is a field of the line.
func (e *envelope) isLineKey(key []byte) bool { return string(key) == "log" && !e.hasLog }

// isPodKey reports whether an object at key may name the pod.
func isPodKey(key []byte) bool { return string(key) == "kubernetes" }

func (e *envelope) keepPod(pod *model.Source) {
	if pod != nil {
		e.pod = pod
	}
}

// keepMember keeps a member that may matter. If a key repeats, the first is the shipper's and the
// second is a field of the line.
func (e *envelope) keepMember(key, value []byte) {
	if e.first == nil && !e.hasLog {
		e.firstKey, e.first = key, value
	}
	switch string(key) {
	case "date":
		keepFirst(&e.date, value)
	case "time":
		keepFirst(&e.time, value)
	case "stream":
		keepFirst(&e.stream, value)
	case "logtag":
		e.criTag = value
	case "msg":
		e.msg = value
	case "message":
		e.message = value
	case "level":
		e.hasLevel = true
	case "file", "filename", "filepath", "file_path", "path", "log_file", "log.file.path", "source", "tag":
		if len(value) <= source.MaxField && bytes.Contains(value, []byte(".log")) {
			e.path = value
		}
	case "timestamp":
		e.timestamp = value
	case "source_type":
		e.sourceType = value
	case "_partial":
		e.partial = string(value) == "true"
	case "number":
		e.number = value
	case "rank":
		e.rank = value
	case "frame":
		e.frame = value
	default:
		e.watched = e.watched || e.caches.watch.has(key)
	}
}

func keepFirst(field *[]byte, value []byte) {
	if *field == nil {
		*field = value
	}
}

// fromShipper tells a shipper's record from a program's own JSON line. Each case needs one of the
// envelopeMarks.
func (e *envelope) fromShipper() bool {
	switch {
	case e.pod != nil, e.forwarded != nil, e.fromRuntime(), e.fromVector():
		return true
	case e.hasLog && (!e.hasLineKeys() || bytes.HasPrefix(e.log, []byte("{"))):
		return true
	}
	return string(e.firstKey) == "date" && timestamp.FromJSON(e.first) != 0
}

// fromRuntime reports whether the container runtime's prefix has been parsed into members.
func (e *envelope) fromRuntime() bool {
	return e.time != nil && IsStream(jsonscan.Bare(e.stream))
}

// IsStream reports whether name is that of a container's output stream.
func IsStream(name []byte) bool { return string(name) == "stderr" || string(name) == "stdout" }

// hasLineKeys reports whether the object has keys that a logger writes, as it does when the
// shipper parsed the line and merged its fields in.
func (e *envelope) hasLineKeys() bool { return e.msg != nil || e.message != nil || e.hasLevel }

// holdsLine reports whether the "log" member is the line, and not a field of a merged line that
// happens to be called "log".
func (e *envelope) holdsLine() bool {
	return e.hasLog && (e.msg == nil || bytes.HasPrefix(e.log, []byte("{")) || bytes.Contains(e.log, jsonscan.Bare(e.msg)))
}

// dateKey returns the key of Fluent Bit's date, or nil. Its name can be configured, but it is
// always the first member.
func (e *envelope) dateKey() []byte {
	if key := e.firstKey; string(key) != "ts" && string(key) != "time" && timestamp.FromJSON(e.first) != 0 {
		return key
	}
	return nil
}

// lineTime returns the record's time, and whether it came from the "time" member. A merged line's
// own "time" replaces the runtime's. If that has only whole seconds, the shipper's date is more
// exact and is used instead.
func (e *envelope) lineTime(eventTime model.Time) (_ model.Time, fromTime bool) {
	stated := e.caches.times.Parse(jsonscan.Bare(e.time))
	if stated != 0 && (!e.hasLineKeys() || bytes.IndexByte(e.time, '.') >= 0) {
		return stated, true
	}
	date := eventTime
	if date == 0 {
		date = timestamp.FromJSON(e.date)
	}
	if date == 0 && string(e.firstKey) != "ts" {
		date = timestamp.FromJSON(e.first)
	}
	if date == 0 {
		date = timestamp.FromJSON(e.timestamp)
	}
	if date == 0 {
		return stated, stated != 0
	}
	return date, false
}
