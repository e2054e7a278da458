package record

import "github.com/loopwatch/loopwatch/internal/text/jsonscan"

// IsManifest reports whether the record is a Kubernetes object or list in JSON, as a dump
// of a cluster holds beside its logs. An error that it quotes is not a new one.
func (r *Record) IsManifest() bool {
	var version, kind bool
	// The type comes first, except for "items" where keys are sorted, so a log line is
	// known by its first key.
	for members := jsonscan.Object(r.Text); members.Next(); {
		switch string(members.Key) {
		case "apiVersion":
			version = true
		case "kind":
			kind = true
		case "metadata":
			return version && kind
		case "items":
		default:
			if !version {
				return false
			}
		}
	}
	return false
}
