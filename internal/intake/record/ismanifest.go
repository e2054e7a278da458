package record

import "github.com/loopwatch/loopwatch/internal/text/jsonscan"

// IsManifest reports whether the record is a Kubernetes object or list in JSON, such as a cluster
// dump holds beside its logs.
func (r *Record) IsManifest() bool {
	var version, kind bool
	// An object begins with its type, or with "items" if its keys are sorted. So most log lines
	// are ruled out by their first key.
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
