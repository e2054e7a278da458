package manifest

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/text/ascii"
	"github.com/loopwatch/loopwatch/internal/text/logline"
)

var describedKey = regexp.MustCompile(`^([A-Za-z][\w ./-]{0,62}):(?: +(.*))?$`)

// continueDescription takes a line without its margin, and reports whether it belongs to the
// output of kubectl describe.
func (r *Reader) continueDescription(line []byte) bool {
	doc := &r.document
	switch {
	case len(doc.text.lines) == 0:
	case !doc.certain:
		if doc.certain = ascii.HasAnyPrefix(line, "Namespace:", "Labels:", "Roles:", "API Version:", "Kind:"); !doc.certain {
			return false
		}
	case len(line) == 0 || line[0] == ' ':
	case doc.inEvents, formOpenedBy(line) != noDocument && !opensStatus(line), record.OpensRecord(line), logline.OpensDate(line), ascii.HasAnyPrefix(line, "[", "```", "==> ", "==== "):
		return false
	default: // A message's later lines have no indentation.
		doc.inEvents = bytes.HasPrefix(line, []byte("Events:"))
	}
	if doc.inEvents {
		doc.events.add(line, r.out.Limits.Record)
	} else {
		doc.text.add(line, r.out.Limits.Record)
	}
	return true
}

// field is one "Some Key:  value" of a description, with those indented under it.
type field struct {
	key    string
	value  []byte
	indent int
	fields []*field
	// rows are the lines under it that have no key.
	rows []string
}

func parseDescribed(text []byte) *field {
	path := []*field{{indent: -1}}
	for line := range bytes.Lines(text) {
		indent, last := indentOf(line), path[len(path)-1]
		line = bytes.TrimSpace(line)
		parts := describedKey.FindSubmatch(line)
		switch {
		case len(line) == 0:
		case last.key == "message" && (parts == nil || indent == 0 || indent > last.indent):
			last.value = append(append(last.value, ' '), line...)
		case parts == nil && indent == 0:
			path[0].rows = append(path[0].rows, string(line))
		case parts == nil:
			last.rows = append(last.rows, string(line))
		default:
			for path[len(path)-1].indent >= indent {
				path = path[:len(path)-1]
			}
			parent, child := path[len(path)-1], &field{key: camelCase(string(parts[1])), value: bytes.Clone(parts[2]), indent: indent}
			parent.fields, path = append(parent.fields, child), append(path, child)
		}
	}
	return path[0]
}

// camelCase undoes what kubectl does to a key: "API Version" is apiVersion.
func camelCase(label string) string {
	first, rest, _ := strings.Cut(label, " ")
	return strings.ToLower(first) + strings.ReplaceAll(rest, " ", "")
}

// get returns the child with the key. It adds an empty one if there is none.
func (f *field) get(key string) *field {
	if !f.has(key) {
		f.fields = append(f.fields, &field{key: key})
	}
	return f.fields[f.index(key)]
}

func (f *field) has(key string) bool { return f.index(key) >= 0 }

func (f *field) index(key string) int {
	return slices.IndexFunc(f.fields, func(child *field) bool { return child.key == key })
}

// describedToJSON rebuilds an object from the output of kubectl describe. The result has no kind
// if it is of a built-in type that is not recognised.
func describedToJSON(text []byte) []byte {
	root := parseDescribed(text)
	if !root.has("kind") && !root.get("status").has("conditions") { // The latter is a custom resource, with its kind cut out.
		root = builtinFrom(root)
	}
	metadata := root.get("metadata")
	metadata.fields = append(metadata.fields, root.get("name"), root.get("namespace"), marksOf(root.get("annotations")), marksOf(root.get("labels")))
	return appendFields(nil, []*field{root.get("apiVersion"), root.get("kind"), metadata, root.get("spec"), root.get("status")})
}

// marksOf gathers annotations or labels. The first stands on the heading's own line.
func marksOf(heading *field) *field {
	marks := &field{key: heading.key, fields: heading.fields}
	for _, row := range append(heading.rows, string(heading.value)) {
		if at := strings.IndexAny(row, ":="); at > 0 {
			marks.fields = append(marks.fields, &field{key: row[:at], value: []byte(strings.TrimSpace(row[at+1:]))})
		}
	}
	return marks
}

// builtinFrom reads a built-in type's description, which has a layout of its own and states no kind.
func builtinFrom(described *field) *field {
	var apiVersion, kind string
	switch hasData := slices.Contains(described.rows, "Data"); {
	case described.has("strategytype"):
		apiVersion, kind = "apps/v1", "Deployment"
	case hasData && slices.Contains(described.rows, "BinaryData"):
		apiVersion, kind = "v1", "ConfigMap"
	case hasData && described.has("type"):
		apiVersion, kind = "v1", "Secret"
	}
	root := &field{fields: []*field{
		{key: "apiVersion", value: []byte(apiVersion)}, {key: "kind", value: []byte(kind)}, described.get("name"), described.get("namespace"),
	}}
	conditions := root.get("status").get("conditions")
	for _, row := range described.get("conditions").rows {
		if cells := append(strings.Fields(row), ""); kind != "" && len(cells) > 2 && slices.Contains([]string{"True", "False", "Unknown"}, cells[1]) {
			conditions.fields = append(conditions.fields,
				&field{key: "reason", value: []byte(cells[2])}, &field{key: "status", value: []byte(cells[1])}, &field{key: "type", value: []byte(cells[0])})
		}
	}
	return root
}

func appendFields(dst []byte, fields []*field) []byte {
	dst = append(dst, '{')
	for _, f := range fields {
		dst = append(appendField(append(appendString(dst, f.key), ':'), f), ',')
	}
	return closeWith(dst, '}')
}

func appendField(dst []byte, f *field) []byte {
	value := string(f.value)
	switch number, err := strconv.ParseInt(value, 10, 64); {
	case f.key == "conditions" || f.key == "managedFields":
		return appendEntries(dst, f.fields)
	case f.key == "finalizers":
		dst = append(dst, '[')
		for _, name := range f.rows {
			dst = append(appendString(dst, name), ',')
		}
		return closeWith(dst, ']')
	case len(f.fields) > 0:
		return appendFields(dst, f.fields)
	case err == nil && (f.key == "generation" || f.key == "observedGeneration"):
		return strconv.AppendInt(dst, number, 10)
	case (value == "true" || value == "false") && f.key != "name":
		return append(dst, value...)
	}
	return appendString(dst, value)
}

// appendEntries writes a list. kubectl puts nothing between the entries, but it sorts the keys of
// each, so a new entry begins where the order starts again.
func appendEntries(dst []byte, fields []*field) []byte {
	dst = append(dst, '[')
	start := 0
	for i := 1; i <= len(fields); i++ {
		if i == len(fields) || fields[i].key <= fields[i-1].key {
			dst, start = append(appendFields(dst, fields[start:i]), ','), i
		}
	}
	return closeWith(dst, ']')
}
