package intake

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/jsonscan"
	"github.com/loopwatch/loopwatch/internal/model"
)

// openMerged rebuilds the line of a record whose shipper kept only the line's fields.
func (d *decoder) openMerged(source *model.Source, at model.Time, dropTime bool) {
	e := &d.envelope
	if !e.hasLineKeys() {
		if line := nestedLine(e.raw); line != nil {
			d.emit(line, source, at)
			return
		}
	}
	dateKey := e.dateKey()
	line := d.merged[:0]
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
	d.merged = line
	if len(line) == 1 {
		d.skip(Malformed)
		return
	}
	line[len(line)-1] = '}'
	d.emit(line, source, at)
}

func isEnvelopeMember(key, value []byte) bool {
	switch string(key) {
	case "_p", "logtag", "kubernetes", "kubernetes_namespace", "__internal__":
		return true
	case "stream":
		return string(value) == `"stderr"` || string(value) == `"stdout"`
	case "log":
		return value[0] != '"' && value[0] != '{'
	}
	return false
}

// nestedLine finds a line that was merged under a key of the user's choice.
func nestedLine(record []byte) []byte {
	for members := jsonscan.Object(record); members.Next(); {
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
