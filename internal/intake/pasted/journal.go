package pasted

import (
	"bytes"
	"strconv"

	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/intake/source"
	"github.com/loopwatch/loopwatch/internal/intake/timestamp"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// openJournal reads an entry of "journalctl -o json", and reports whether text is one.
func (r *Reader) openJournal(text []byte, origin *model.Source) bool {
	if len(text) == 0 || text[0] != '{' {
		return false
	}
	// The journal's keys come in any order, and all are in capitals.
	if key := jsonscan.SkipSpace(text, 1) + 1; key >= len(text) || text[key] != '_' && (text[key] < 'A' || text[key] > 'Z') {
		return false
	}
	var message, program, container []byte
	var entry record.Piece
	for members := jsonscan.Object(text); members.Next(); {
		switch value := jsonscan.Bare(members.Value); string(members.Key) {
		case "MESSAGE":
			message = members.Value
		case "__REALTIME_TIMESTAMP":
			entry.Time = timestamp.ParseEpoch(value)
		case "SYSLOG_IDENTIFIER":
			program = value
		case "CONTAINER_NAME":
			container = value
		case "CONTAINER_PARTIAL_MESSAGE":
			entry.Partial = string(value) == "true"
		}
	}
	switch {
	case message == nil || entry.Time == 0:
		return false
	case string(message) == "null":
		r.out.Skip(record.TooLarge) // journalctl leaves out a long field unless it is given --all.
		return true
	}
	if container == nil {
		container = program
	}
	from := dockerLocation(container[:min(len(container), source.MaxField)])
	entry.Text = journalText(message)
	r.out.WritePiece(entry, r.prefixes.source(&from, origin))
	return true
}

// journalText reads MESSAGE. journalctl writes it as an array of bytes if it has colour codes.
func journalText(value []byte) (text []byte) {
	if value[0] != '[' {
		return jsonscan.AppendUnescaped(nil, jsonscan.Bare(value))
	}
	for number := range bytes.SplitSeq(bytes.Trim(value, "[]"), []byte(",")) {
		if c, err := strconv.ParseUint(string(bytes.TrimSpace(number)), 10, 8); err == nil {
			text = append(text, byte(c))
		}
	}
	return text
}

// dockerLocation reads a container's name. The kubelet names them
// k8s_<container>_<pod>_<namespace>_….
func dockerLocation(name []byte) location {
	if parts := bytes.SplitN(name, []byte("_"), 5); len(parts) == 5 && string(parts[0]) == "k8s" {
		return location{container: parts[1], pod: parts[2], namespace: parts[3]}
	}
	return location{container: name}
}
