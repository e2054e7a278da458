package model

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// PodLabels are a pod's labels as kubectl shows them: "a=b,c=d", sorted by key.
type PodLabels string

// maxPodLabels bounds them, in bytes.
const maxPodLabels = 4096

var (
	labelKey   = regexp.MustCompile(`^([a-z0-9.-]{1,253}/)?[A-Za-z0-9][\w.-]{0,62}$`)
	labelValue = regexp.MustCompile(`^[\w.-]{1,63}$`)
)

// IsLabelKey reports whether a pod could have a label of this name.
func IsLabelKey(key string) bool { return labelKey.MatchString(key) }

// NewPodLabels leaves out the labels that are empty, that no pod could have, or that do not fit.
func NewPodLabels(labels map[string]string) PodLabels {
	var text []byte
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if value := labels[key]; len(text)+len(key)+len(value) < maxPodLabels && IsLabelKey(key) && labelValue.MatchString(value) {
			text = append(text, ","+key+"="+value...)
		}
	}
	return PodLabels(strings.TrimPrefix(string(text), ","))
}

// Map returns the labels by key. [NewPodLabels] of it makes any text safe.
func (l PodLabels) Map() map[string]string {
	labels := map[string]string{}
	for pair := range strings.SplitSeq(string(l), ",") {
		if key, value, found := strings.Cut(pair, "="); found {
			labels[key] = value
		}
	}
	return labels
}

// Only returns the labels with the given keys.
func (l PodLabels) Only(keys []string) PodLabels {
	var kept []string
	for pair := range strings.SplitSeq(string(l), ",") {
		if key, _, _ := strings.Cut(pair, "="); slices.Contains(keys, key) {
			kept = append(kept, pair)
		}
	}
	return PodLabels(strings.Join(kept, ","))
}

// PickedLabels are those of a pod's labels that go on alerts, as of its latest line.
type PickedLabels struct {
	At     Time      `cbor:"at"`
	Labels PodLabels `cbor:"labels"`
}

// LaterLabels returns the later of two, either of which may be nil. Their order changes nothing.
func LaterLabels(a, b *PickedLabels) *PickedLabels {
	if a == nil || b != nil && (b.At > a.At || b.At == a.At && b.Labels > a.Labels) {
		return b
	}
	return a
}
