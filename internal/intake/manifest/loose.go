package manifest

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

var (
	looseMember    = regexp.MustCompile(`^(- +)?"?([A-Za-z][\w ]{0,62})"?:(?:\s+(.*))?$`)
	isConditionKey = regexp.MustCompile(`^` + conditionKey + `$`).MatchString
)

// looseStatus reads a status that a paste has left invalid: its indentation is lost, its quotes are
// gone, or a part is replaced by a remark. It goes by the keys of conditions, and returns JSON.
func looseStatus(text []byte) []byte {
	status, conditions := &field{}, []*field{{}}
	inList, listIndent := conditionStart.Match(text), 0
	for line := range bytes.Lines(text) {
		parts := looseMember.FindSubmatch(bytes.TrimSpace(line))
		if parts == nil {
			continue
		}
		member := &field{key: string(parts[2]), value: bytes.Trim(parts[3], "\"',` ")}
		if isDescribed(parts[2]) {
			member.key = camelCase(member.key)
		}
		switch last := conditions[len(conditions)-1]; {
		case member.key == "conditions" && len(conditions[0].fields) == 0:
			inList, listIndent = true, indentOf(line)
		case inList && isConditionKey(member.key):
			// kubectl describe sorts a condition's keys, and puts nothing between conditions.
			restarts := isDescribed(parts[2]) && len(last.fields) > 0 && member.key < last.fields[len(last.fields)-1].key
			if len(last.fields) > 0 && (parts[1] != nil || last.has(member.key) || restarts) {
				last = &field{}
				conditions = append(conditions, last)
			}
			last.fields = append(last.fields, member)
		case indentOf(line) <= listIndent && len(conditions[0].fields) > 0:
			if inList = false; len(member.value) == 0 {
				listIndent = indentOf(line) - 1 // What follows may be nested in this member.
			}
			status.fields = append(status.fields, member)
		}
	}
	object := []byte(`{"conditions":[`)
	for _, c := range conditions {
		if slices.Contains([]string{"true", "false", "unknown"}, strings.ToLower(string(c.get("status").value))) {
			object = append(appendFields(object, c.fields), ',')
		}
	}
	object = closeWith(object, ']')
	for _, member := range status.fields {
		if value := string(member.value); value == "true" || value == "false" {
			object = append(append(appendString(append(object, ','), member.key), ':'), value...)
		}
	}
	return append(object, '}')
}
