package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/text/logline"
)

var yamlKey = regexp.MustCompile(`^([a-z][A-Za-z0-9]*):(?: +(.*))?$`)

// continueYAML takes a line without its margin, and reports whether it belongs to the document.
func (r *Reader) continueYAML(line []byte) bool {
	doc, indent := &r.document, indentOf(line)
	rest := line[indent:]
	opensItem := bytes.HasPrefix(rest, []byte("- ")) || string(rest) == "-"
	switch {
	case string(rest) == "...": // where the author of a paste left something out
		return true
	case indent > 0, len(rest) == 0, rest[0] == '#', opensItem:
	default:
		return r.takeTopKey(line)
	}
	if !doc.inItems {
		doc.certain = doc.certain || doc.firstKey == "object" && bytes.HasPrefix(rest, []byte("apiVersion: "))
		doc.text.add(line, r.out.Limits.Record)
		return true
	}
	if opensItem && (doc.itemIndent < 0 || indent == doc.itemIndent) {
		r.flushItem()
		doc.itemIndent = indent
	}
	if doc.itemIndent >= 0 {
		doc.item.add(line, r.out.Limits.Record)
	}
	return true
}

func (r *Reader) takeTopKey(line []byte) bool {
	doc, parts := &r.document, yamlKey.FindSubmatch(line)
	if parts == nil || logline.IsLevel(parts[1]) {
		return false
	}
	key, value := string(parts[1]), bytes.TrimSpace(parts[2])
	if key == doc.firstKey || key == "apiVersion" && doc.list.apiVersion != "" {
		return false // The next object, with no separator.
	}
	if doc.firstKey == "" {
		doc.firstKey = key
	}
	r.flushItem()
	doc.inItems = false
	doc.list.Note(parts[1], value)
	doc.certain = doc.certain || key == "apiVersion" || key == "kind"
	if key == "items" && len(value) == 0 {
		doc.startItems()
	}
	doc.text.add(line, r.out.Limits.Record)
	return true
}

func (doc *document) startItems() {
	doc.inItems, doc.isList, doc.certain, doc.itemIndent = true, true, true, -1
}

func (r *Reader) flushItem() {
	doc := &r.document
	item := doc.item
	doc.item = boundedText{lines: item.lines[:0]}
	switch {
	case item.tooLarge:
		r.out.Skip(record.TooLarge)
	case len(item.lines) > 0:
		item.lines[doc.itemIndent] = ' ' // Without its dash, an item is a YAML document.
		if object, err := yamlToJSON(item.lines); err == nil {
			r.ReadItem(&doc.list, object)
		} else {
			r.SkipObject()
		}
	}
}

// yamlToJSON converts one document, keeping keys in their order and scalars as written.
//
// sigs.k8s.io/yaml does not serve. It reads "name: y" as a boolean and "1.10" as 1.1, and sorts
// keys, which changes a snapshot and so its stored identity. Decoding into a map refuses a paste
// that repeats a key.
func yamlToJSON(text []byte) ([]byte, error) {
	var root yaml.Node
	if err := yaml.Unmarshal(text, &root); err != nil {
		return nil, fmt.Errorf("read YAML: %w", err)
	}
	if len(root.Content) == 0 || root.Content[0].Kind != yaml.MappingNode {
		return nil, errors.New("the YAML is no mapping")
	}
	return appendNode(make([]byte, 0, len(text)), root.Content[0]), nil
}

// appendNode writes a node as JSON. An alias becomes null, because kubectl writes none and
// expanding them could take any amount of memory.
func appendNode(dst []byte, node *yaml.Node) []byte {
	switch node.Kind {
	case yaml.MappingNode:
		dst = append(dst, '{')
		for i := 0; i+1 < len(node.Content); i += 2 {
			dst = append(appendString(dst, node.Content[i].Value), ':')
			dst = append(appendNode(dst, node.Content[i+1]), ',')
		}
		return closeWith(dst, '}')
	case yaml.SequenceNode:
		dst = append(dst, '[')
		for _, child := range node.Content {
			dst = append(appendNode(dst, child), ',')
		}
		return closeWith(dst, ']')
	case yaml.ScalarNode:
		return appendScalar(dst, node)
	default:
		return append(dst, "null"...)
	}
}

func appendScalar(dst []byte, node *yaml.Node) []byte {
	switch node.ShortTag() {
	case "!!null":
		return append(dst, "null"...)
	case "!!bool":
		if value, err := strconv.ParseBool(node.Value); err == nil {
			return strconv.AppendBool(dst, value)
		}
	case "!!int":
		if value, err := strconv.ParseInt(node.Value, 10, 64); err == nil {
			return strconv.AppendInt(dst, value, 10)
		}
	}
	return appendString(dst, node.Value)
}

// appendString escapes as encoding/json does. Some values reach a snapshot still escaped, so
// jsonscan.AppendQuoted would change its stored identity.
func appendString(dst []byte, text string) []byte {
	encoded, _ := json.Marshal(text) // A string always encodes.
	return append(dst, encoded...)
}

func closeWith(dst []byte, bracket byte) []byte {
	return append(bytes.TrimSuffix(dst, []byte(",")), bracket)
}
