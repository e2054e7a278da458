package manifest

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// List is the state of a list whose items are being read. The items of a typed list, such as a
// PodList, have no kind of their own. If the list states its kind last, they are held back until
// then.
type List struct {
	apiVersion, kind string
	waiting          [][]byte
	size             int
}

// Note takes a top-level member of the list, in JSON or YAML.
func (l *List) Note(key, value []byte) {
	switch string(key) {
	case "apiVersion":
		l.apiVersion = string(bytes.Trim(value, `"' `))
	case "kind":
		l.kind = string(bytes.Trim(value, `"' `))
	}
}

// FindItems returns where the items of a JSON list begin, or zero if data is not a list.
func (l *List) FindItems(data []byte) int {
	for pos := jsonscan.SkipSpace(data, 1); ; {
		key, start, result := jsonscan.ScanKey(data, pos)
		if result != jsonscan.Complete || start >= len(data) {
			return 0
		}
		switch string(key) {
		case "items":
			if data[start] != '[' || l.apiVersion+l.kind == "" && !opensWithObject(data[start:]) || l.kind != "" && !strings.HasSuffix(l.kind, "List") {
				return 0
			}
			return start + 1
		case "apiVersion", "kind", "metadata":
		default:
			return 0
		}
		if pos, result = jsonscan.ScanValue(data, start, record.DefaultLimits().Depth); result != jsonscan.Complete {
			return 0
		}
		l.Note(key, data[start:pos])
		if pos, result = jsonscan.ScanComma(data, pos, '}'); result != jsonscan.Complete {
			return 0
		}
	}
}

// opensWithObject reports whether an array's first element is a Kubernetes object. The rest of the
// array may be cut off.
func opensWithObject(array []byte) bool {
	head := headOf(array[jsonscan.SkipSpace(array, 1):])
	return head.hasMetadata && !head.isLogLine && (head.kind != "" || !head.hasLogKey)
}

// ReadItem reads one item of a list, in JSON.
func (r *Reader) ReadItem(list *List, item []byte) {
	switch head := headOf(item); {
	case head.isAudit:
		r.out.WriteTidied(item, r.out.Origin, 0)
	case !r.AcceptsObjects():
		r.out.Ignore()
	case !head.hasMetadata:
		r.SkipObject()
	case head.kind != "":
		r.ReadObject(item)
	case list.kind != "":
		typed, _ := json.Marshal(struct { // Strings always encode.
			APIVersion string `json:"apiVersion"`
			Kind       string `json:"kind"`
		}{list.apiVersion, strings.TrimSuffix(list.kind, "List")})
		if !r.ReadObject(slices.Concat(typed[:len(typed)-1], []byte(","), item[1:])) {
			r.SkipObject()
		}
	case list.size+len(item) > record.MaxHeldRecords*r.out.Limits.Record:
		r.out.Skip(record.TooLarge)
	default:
		list.waiting, list.size = append(list.waiting, bytes.Clone(item)), list.size+len(item)
	}
}

// EndList reads the items that were held back, and empties the list.
func (r *Reader) EndList(list *List) {
	for _, item := range list.waiting {
		if list.kind == "" {
			r.SkipObject()
		} else {
			r.ReadItem(list, item)
		}
	}
	*list = List{}
}
