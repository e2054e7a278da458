package snapshot

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/kube/condition"
	"github.com/loopwatch/loopwatch/internal/model"
)

type statedCondition struct {
	Type               string          `json:"type"`
	Status             json.RawMessage `json:"status"`
	Reason             string          `json:"reason"`
	Message            string          `json:"message"`
	ObservedGeneration number          `json:"observedGeneration"`
	LastTransitionTime string          `json:"lastTransitionTime"`
	LastUpdateTime     string          `json:"lastUpdateTime"`
}

// number is a whole number, which some programs write as a string or with a point. A hash in its
// place reads as zero.
type number int64

// UnmarshalJSON implements [json.Unmarshaler].
func (n *number) UnmarshalJSON(value []byte) error {
	if parsed, err := strconv.ParseInt(strings.TrimSuffix(strings.Trim(string(value), `"`), ".0"), 10, 64); err == nil {
		*n = number(parsed)
	}
	return nil
}

func readStatus(status json.RawMessage, into *model.Snapshot) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(status, &fields) != nil {
		return
	}
	var conditions []statedCondition
	var observed number
	// Either may be absent or have an unusual type, and is then left empty.
	_ = decodeLeniently(fields["conditions"], &conditions)
	_ = decodeLeniently(fields["observedGeneration"], &observed)
	into.ObservedGeneration = int64(observed)
	for _, c := range conditions {
		read := model.Condition{
			Type: c.Type, Status: conditionStatus(c.Status), Reason: c.Reason, Message: c.Message,
			ObservedGeneration: int64(c.ObservedGeneration), Changed: max(timeOf(c.LastTransitionTime), timeOf(c.LastUpdateTime)),
		}
		if len(c.Status) == 0 && condition.IsNegative(read) {
			read.Status = "True" // Some operators list an error only while it holds.
		}
		if since := timeOf(c.LastTransitionTime); since < read.Changed {
			read.Since = since
		}
		into.Conditions = withCondition(into.Conditions, read)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if value := string(fields[name]); value == "true" || value == "false" {
			into.Flags = append(into.Flags, model.Flag{Name: name, Value: value == "true"})
		}
	}
}

// withCondition adds c, and keeps only the latest condition of each type, because some operators
// keep old ones in the list.
func withCondition(conditions []model.Condition, c model.Condition) []model.Condition {
	at := slices.IndexFunc(conditions, func(known model.Condition) bool { return known.Type == c.Type })
	switch {
	case at < 0 && c.Type != "" && len(conditions) < maxConditions:
		return append(conditions, c)
	case at >= 0 && c.Changed >= conditions[at].Changed:
		conditions[at] = c
	}
	return conditions
}

// conditionStatus returns True, False or Unknown. It also reads a boolean, which is what YAML
// makes of an unquoted True.
func conditionStatus(status json.RawMessage) string {
	switch strings.ToLower(strings.Trim(string(status), `"`)) {
	case "true":
		return "True"
	case "false":
		return "False"
	}
	return "Unknown"
}

func timeOf(text string) model.Time {
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil || parsed.Year() < 2000 || parsed.Year() > 2200 {
		return 0
	}
	return model.At(parsed)
}
