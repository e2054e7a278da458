package logline

import "github.com/loopwatch/loopwatch/internal/jsonscan"

// header is a part of an entry that the logging library writes itself.
type header uint8

const (
	notHeader header = iota
	timeHeader
	levelHeader
	loggerHeader
	callerHeader
	messageHeader
	// spareMessageHeader is the message, unless the line has a messageHeader too.
	spareMessageHeader
	stackHeader
)

// headerOf lists the spellings. The single letters are those of zap's development mode.
func headerOf(key []byte) header {
	switch string(key) {
	case "ts", "time", "timestamp", "@timestamp", "T":
		return timeHeader
	case "level", "severity", "log.level", "L":
		return levelHeader
	case "logger", "log.logger", "N":
		return loggerHeader
	case "caller", "C":
		return callerHeader
	case "msg", "M":
		return messageHeader
	case "message":
		return spareMessageHeader
	case "stacktrace", "S":
		return stackHeader
	}
	return notHeader
}

// decodeJSON reads one JSON object, as far as it is whole. Where a header's key is
// repeated, the first is the library's and the others are fields.
func decodeJSON(e *Entry, text []byte) bool {
	var spareMessage []byte
	hasLevel := false
	members := jsonscan.Object(text)
	start := members.Offset()
	for from := start; members.Next(); from = members.Offset() {
		switch header, value := headerOf(members.Key), members.Value; {
		case header == notHeader:
			e.add(members.Key, value)
		case header == timeHeader && e.Stamp.Time == 0:
			e.Stamp = wholeStamp(jsonscan.Bare(value))
		case header == levelHeader && !hasLevel:
			hasLevel, e.Failed = readLevel(jsonscan.Bare(value))
		case header == loggerHeader && e.Logger == nil:
			e.Logger = e.Text(value)
		case header == callerHeader && e.Caller == nil:
			e.Caller = e.Text(value)
		case header == messageHeader && e.Message == nil:
			e.Message = e.Text(value)
		case header == stackHeader:
			e.stack, e.stackFrom, e.stackTo = value, from, members.Offset()
		default:
			if header == spareMessageHeader && spareMessage == nil {
				spareMessage = value
			}
			e.add(members.Key, value)
		}
	}
	if e.Message == nil {
		e.Message = e.Text(spareMessage)
	}
	return members.Offset() > start
}

func jsonStamp(text []byte) Stamp {
	for members := jsonscan.Object(text); members.Next(); {
		if headerOf(members.Key) != timeHeader {
			continue
		}
		if stamp := wholeStamp(jsonscan.Bare(members.Value)); stamp.Time != 0 {
			return stamp
		}
	}
	return Stamp{}
}
