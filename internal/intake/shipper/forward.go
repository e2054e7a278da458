package shipper

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/intake/source"
	"github.com/loopwatch/loopwatch/internal/kube/audit"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

const (
	forwardedKey    = "loopwatch"
	forwardedPrefix = `{"` + forwardedKey + `":{`
)

// AppendForwarded appends a record to dst as one line of JSON, from which a [Reader]
// restores it exactly, except that audit events are stripped of their bodies:
//
//	{"loopwatch":{"name":"a.log"},"time":1700000000000000000,"number":7,"rank":1,"log":"…"}
//
// The first member is the source. Bytes that are not UTF-8 are written as they are.
func AppendForwarded(dst []byte, rec *record.Record, events *audit.Stream) []byte {
	from := rec.Source
	dst = jsonscan.AppendQuoted(append(dst, forwardedPrefix+`"name":`...), []byte(from.Name))
	for _, field := range [...]struct{ key, value string }{
		{`,"pod":`, from.Pod},
		{`,"namespace":`, from.Namespace},
		{`,"container":`, from.Container},
		{`,"image":`, from.Image},
	} {
		if field.value != "" {
			dst = jsonscan.AppendQuoted(append(dst, field.key...), []byte(field.value))
		}
	}
	dst = appendLabels(dst, from.Labels)
	dst = strconv.AppendInt(append(dst, `},"time":`...), int64(rec.Time), 10)
	dst = strconv.AppendInt(append(dst, `,"number":`...), rec.Number, 10)
	dst = strconv.AppendInt(append(dst, `,"rank":`...), int64(rec.Rank), 10)
	if rec.Frame {
		dst = append(dst, `,"frame":true`...)
	}
	text := rec.Text
	if rec.Audit {
		text = events.Strip(text)
	}
	return append(jsonscan.AppendQuoted(append(dst, `,"log":`...), text), '}', '\n')
}

// appendLabels escapes nothing, since no label has a character that needs it.
func appendLabels(dst []byte, labels model.PodLabels) []byte {
	if labels == "" {
		return dst
	}
	dst = append(dst, `,"labels":{`...)
	for pair := range strings.SplitSeq(string(labels), ",") {
		key, value, _ := strings.Cut(pair, "=")
		dst = append(append(append(append(append(dst, '"'), key...), `":"`...), value...), `",`...)
	}
	dst[len(dst)-1] = '}'
	return dst
}

// SizeLimit returns the most bytes that the record at the start of data may take. A
// forwarded one gets room for every byte of its text and source to be escaped.
func SizeLimit(data []byte, limit int) int {
	if bytes.HasPrefix(data, []byte(forwardedPrefix)) {
		return len(`\u0000`) * (limit + 8*source.MaxField)
	}
	return limit
}

func (r *Reader) openForwarded() {
	e := &r.envelope
	at, timeErr := strconv.ParseInt(string(e.time), 10, 64)
	number, numberErr := strconv.ParseUint(string(e.number), 10, 63)
	rank, rankErr := strconv.ParseUint(string(e.rank), 10, 31)
	switch {
	case !e.hasLog || timeErr != nil || numberErr != nil || rankErr != nil:
		r.out.Skip(record.Malformed)
	case len(e.log) > r.out.Limits.Record:
		r.out.Skip(record.TooLarge)
	default:
		r.out.WriteRecord(record.Record{
			Text: e.log, Source: e.forwarded, Time: model.Time(at),
			Number: int64(number), Rank: int(rank), Frame: string(e.frame) == "true",
		})
	}
}
