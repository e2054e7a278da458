package manifest

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/kube/snapshot"
	"github.com/loopwatch/loopwatch/internal/text/ascii"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
	"github.com/loopwatch/loopwatch/internal/text/logline"
)

const conditionKey = `(?:lastTransitionTime|lastUpdateTime|lastProbeTime|lastHeartbeatTime|message|observedGeneration|reason|status|type)`

var (
	// statusStart is the heading of a status or of its conditions, in YAML, describe's output or JSON.
	statusStart = regexp.MustCompile(`^(?:(?:[Ss]tatus|[Cc]onditions):|"status": ?\{|"conditions": ?\[)\s*(?: #.*)?$`)
	// conditionStart is the first line of a condition that was pasted with no heading.
	conditionStart  = regexp.MustCompile(`^(?:- ` + conditionKey + `: |Last (?:Transition|Update) Time: )`)
	conditionsStart = regexp.MustCompile(`^\[\s*\{\s*"` + conditionKey + `":`)
)

// opensStatus reports whether the first line of data may begin a status that was pasted without
// the rest of its object.
func opensStatus(data []byte) bool {
	if !ascii.HasAnyPrefix(data, "status:", "Status:", "conditions:", "Conditions:", `"status":`, `"conditions":`, "- ", "Last ") {
		return false
	}
	line, _, _ := bytes.Cut(data, []byte("\n"))
	return statusStart.Match(line) || conditionStart.Match(line)
}

// OpensConditions reports whether data begins with a JSON array that may be of conditions.
func OpensConditions(data []byte) bool { return conditionsStart.Match(data) }

// ReadConditions reads a JSON array of conditions as a status, and reports whether it is one.
func (r *Reader) ReadConditions(array []byte) bool {
	return r.AcceptsObjects() && r.readStatus(slices.Concat([]byte(`{"conditions":`), array, []byte("}")))
}

// continueStatus takes a line without its margin, and reports whether it belongs to the status.
func (r *Reader) continueStatus(line []byte) bool {
	doc := &r.document
	switch rest := bytes.TrimSpace(line); {
	case string(rest) == "...", string(rest) == "[...]": // where the author left something out
		return true
	case len(doc.text.lines) == 0, len(rest) == 0, line[0] == ' ' && !record.OpensRecord(rest):
	case record.OpensRecord(rest), logline.OpensDate(rest), !doc.continuesAtMargin(line):
		return false
	}
	doc.text.add(bytes.TrimSuffix(line, []byte("```")), r.out.Limits.Record)
	return true
}

// continuesAtMargin tells more of a status from the prose that follows it.
func (doc *document) continuesAtMargin(line []byte) bool {
	text := doc.text.lines
	afterBlank := bytes.HasSuffix(text, []byte("\n\n"))
	switch {
	case statusStart.Match(line): // The same heading again begins another status.
		return !afterBlank && !bytes.HasPrefix(text, line) && !bytes.Contains(text, slices.Concat([]byte("\n"), line))
	case text[0] == '"':
		return !afterBlank && ascii.HasAnyPrefix(line, `"`, "}", "]")
	case isDescribed(text):
		// kubectl does not indent a message's later lines.
		last := text[bytes.LastIndexByte(text[:len(text)-1], '\n')+1:]
		inMessage := bytes.HasPrefix(bytes.TrimSpace(last), []byte("Message:")) || last[0] > ' ' && !describedKey.Match(bytes.TrimSpace(last))
		return !afterBlank && !ascii.HasAnyPrefix(line, "Events:", "Name:", "```") && (inMessage || describedKey.Match(line))
	default:
		parts := yamlKey.FindSubmatch(line)
		return conditionStart.Match(line) || !afterBlank && text[0] != '-' && parts != nil && !logline.IsLevel(parts[1])
	}
}

func isDescribed(text []byte) bool { return 'A' <= text[0] && text[0] <= 'Z' }

// readPasted reads text that may be a status, or an object that lacks its head. It reports whether
// it was either.
func (r *Reader) readPasted(text []byte) bool {
	return len(text) > 0 && (r.readWellFormed(text) || r.readStatus(looseStatus(text)))
}

func (r *Reader) readWellFormed(text []byte) bool {
	if isDescribed(text) {
		return r.readStatus(describedStatus(text))
	}
	var forms [][]byte
	switch text[0] {
	case '-':
		forms = [][]byte{under("conditions:", text)}
	case '"': // YAML takes JSON, and the comma that a cut leaves. The last brackets may be missing.
		for _, end := range []string{"}", "", "}}", "]}", "]}}"} {
			forms = append(forms, slices.Concat([]byte("{"), text, []byte(end)))
		}
	default: // A selection often starts after the first line's indentation.
		forms = [][]byte{text, slices.Concat([]byte("  "), text), slices.Concat([]byte("    "), text)}
	}
	for _, form := range forms {
		if object, err := yamlToJSON(form); err == nil {
			return r.ReadObject(object)
		}
	}
	return false
}

// under indents text below a heading.
func under(heading string, text []byte) []byte {
	return slices.Concat([]byte(heading+"\n "), bytes.ReplaceAll(text, []byte("\n"), []byte("\n ")))
}

func describedStatus(text []byte) []byte {
	if bytes.HasPrefix(text, []byte("Last ")) {
		return appendFields(nil, parseDescribed(under("Conditions:", text)).fields)
	}
	root := parseDescribed(text)
	if bytes.HasPrefix(text, []byte("Conditions:")) {
		// If the first line lost its indentation, the members after it seem to be its own.
		if list := root.fields[0]; len(list.fields) > 0 {
			indent := list.fields[0].indent
			if at := slices.IndexFunc(list.fields, func(f *field) bool { return f.indent < indent }); at > 0 {
				root.fields, list.fields = append(root.fields, list.fields[at:]...), list.fields[:at]
			}
		}
	}
	return appendFields(nil, root.fields)
}

// readStatus writes a snapshot of an unnamed object, and reports whether the JSON is a status with
// conditions, or holds one.
func (r *Reader) readStatus(object []byte) bool {
	if !bytes.Contains(object, []byte(`"conditions"`)) {
		return false
	}
	for members := jsonscan.Object(object); members.Next(); {
		if string(members.Key) == "conditions" {
			object = slices.Concat([]byte(`{"status":`), object, []byte("}"))
			break
		}
	}
	state, found := snapshot.ReduceUnnamed(object)
	if found {
		r.out.WriteTidied(state.Line(), r.out.Origin, 0)
	}
	return found
}
