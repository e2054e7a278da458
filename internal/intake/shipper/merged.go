package shipper

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/ascii"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// openMerged rebuilds a JSON line where the shipper merged the line's fields into the envelope and
// dropped the line. If dropTime is set, the first "time" is the runtime's.
func (r *Reader) openMerged(source *model.Source, at model.Time, dropTime bool) {
	e := &r.envelope
	if !e.hasLineKeys() {
		if line := nestedLine(e.raw); line != nil {
			r.out.Write(line, source, at)
			return
		}
	}
	dateKey := e.dateKey()
	line := r.merged[:0]
	line = append(line, '{')
	for members := jsonscan.Object(e.raw); members.Next(); {
		switch key := members.Key; {
		case string(key) == "time" && dropTime:
			dropTime = false // A second one is the line's own.
		case bytes.Equal(key, dateKey), dateKey == nil && string(key) == "date", isEnvelopeMember(key, members.Value):
		default:
			line = append(append(append(line, '"'), key...), '"', ':')
			line = append(append(line, members.Value...), ',')
		}
	}
	r.merged = line
	if len(line) == 1 {
		r.out.Skip(record.Malformed)
		return
	}
	line[len(line)-1] = '}'
	r.out.Write(line, source, at)
}

func isEnvelopeMember(key, value []byte) bool {
	switch string(key) {
	case "_p", "logtag", "kubernetes", "kubernetes_namespace", "__internal__", "source_type":
		return true
	case "stream":
		return IsStream(jsonscan.Bare(value))
	case "log":
		return value[0] != '"' && value[0] != '{'
	}
	return false
}

// IsBareMessage reports whether text, which came with a line's parsed fields, is only the message
// and not the whole line. A whole line is JSON or a stack frame, or has a level or a time of day
// near its start.
func IsBareMessage(text []byte) bool {
	const headSize = 48
	head := text[:min(len(text), headSize)]
	for i := 0; i+5 < len(head); i++ {
		if head[i+1] == ':' && head[i+4] == ':' && ascii.IsDigit(head[i]) && ascii.AllDigits(head[i+2:i+4]) && ascii.IsDigit(head[i+5]) {
			return false
		}
	}
	// zap's console encoder separates its columns with tabs, and its time may be a number.
	return !bytes.HasPrefix(text, []byte("{")) && !bytes.Contains(head, []byte("level=")) &&
		bytes.IndexByte(head, '\t') < 0 && (len(text) == 0 || !record.IsFrame(text))
}

// nestedLine finds a line whose fields were put under one key, as Merge_Log_Key does.
func nestedLine(object []byte) []byte {
	for members := jsonscan.Object(object); members.Next(); {
		if isEnvelopeMember(members.Key, members.Value) {
			continue
		}
		for fields := jsonscan.Object(members.Value); fields.Next(); {
			switch string(fields.Key) {
			case "msg", "message", "level", "ts":
				return members.Value
			}
		}
	}
	return nil
}
