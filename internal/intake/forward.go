package intake

import (
	"strconv"

	"github.com/loopwatch/loopwatch/internal/kube/audit"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

const (
	forwardedKey    = "loopwatch"
	forwardedPrefix = `{"` + forwardedKey + `":{`
)

// AppendForwarded appends a record to dst as one line of JSON, from which [ReadRequest]
// restores it exactly, except that audit events are stripped of their bodies:
//
//	{"loopwatch":{"name":"a.log"},"time":1700000000000000000,"number":7,"rank":1,"log":"…"}
//
// The first member is the source. Bytes that are not UTF-8 are written as they are.
func AppendForwarded(dst []byte, record *Record) []byte {
	source := record.Source
	dst = jsonscan.AppendQuoted(append(dst, forwardedPrefix+`"name":`...), []byte(source.Name))
	for _, field := range [...]struct{ key, value string }{
		{`,"pod":`, source.Pod},
		{`,"namespace":`, source.Namespace},
		{`,"container":`, source.Container},
		{`,"image":`, source.Image},
	} {
		if field.value != "" {
			dst = jsonscan.AppendQuoted(append(dst, field.key...), []byte(field.value))
		}
	}
	dst = strconv.AppendInt(append(dst, `},"time":`...), int64(record.Time), 10)
	dst = strconv.AppendInt(append(dst, `,"number":`...), record.Number, 10)
	dst = strconv.AppendInt(append(dst, `,"rank":`...), int64(record.Rank), 10)
	if record.Frame {
		dst = append(dst, `,"frame":true`...)
	}
	text := record.Text
	if record.Audit {
		text = audit.Strip(text)
	}
	return append(jsonscan.AppendQuoted(append(dst, `,"log":`...), text), '}', '\n')
}

// forwardedSize is the most that a record within the limit takes once it is forwarded,
// with every byte of its text and source escaped.
func forwardedSize(limit int) int { return len(`\u0000`) * (limit + 8*maxSourceField) }

func (d *decoder) openForwarded() {
	e := &d.envelope
	at, timeErr := strconv.ParseInt(string(e.time), 10, 64)
	number, numberErr := strconv.ParseUint(string(e.number), 10, 63)
	rank, rankErr := strconv.ParseUint(string(e.rank), 10, 31)
	switch {
	case !e.hasLog || timeErr != nil || numberErr != nil || rankErr != nil:
		d.skip(Malformed)
	case len(e.log) > d.limits.Record:
		d.skip(TooLarge)
	default:
		d.readable++
		d.record = Record{
			Text: e.log, Source: e.forwarded, Time: model.Time(at),
			Number: int64(number), Rank: int(rank), Frame: string(e.frame) == "true",
		}
		d.send()
	}
}
