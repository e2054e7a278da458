package snapshot

import (
	"encoding/json"
	"regexp"
	"strings"
)

// pausingKey matches the annotations and labels that tell a controller to leave an object alone,
// such as example.com/paused and example.com/pause-reconciliation.
var pausingKey = regexp.MustCompile(`(?i)(?:^|/)(?:(?:reconcil\w+[-_.]?)?(?:paused?|suspend(?:ed)?)|(?:paused?|suspend|skip|disable)[-_.]?reconcil\w+)$`)

// isPaused reports whether the object's owner has switched its reconciliation off.
func (m *manifest) isPaused() bool {
	var spec struct {
		Suspend, Suspended, Pause, Paused bool
		PausedUntil, ManagementState      string
	}
	_ = decodeLeniently(m.Spec, &spec) // It may be absent.
	return spec.Suspend || spec.Suspended || spec.Pause || spec.Paused || isOn(spec.PausedUntil) && spec.PausedUntil != "" ||
		strings.EqualFold(spec.ManagementState, "Unmanaged") || pauses(m.Metadata.Annotations) || pauses(m.Metadata.Labels)
}

func pauses(marks map[string]json.RawMessage) bool {
	for key, value := range marks {
		if pausingKey.MatchString(key) && isOn(string(value)) {
			return true
		}
	}
	return false
}

// isOn takes an empty value for yes, since some marks count by being there.
func isOn(value string) bool { return !strings.EqualFold(strings.Trim(value, `"`), "false") }
