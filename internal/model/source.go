package model

import "cmp"

// Source is one stream of lines: a container, a file, or a sender that tells nothing
// about itself. Make one with [NewSource] and share it.
type Source struct {
	// Name tells sources with no pod apart: a file's path or a shipper's tag.
	Name      string `json:"name,omitempty"`
	Pod       string `json:"pod,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Container string `json:"container,omitempty"`
	Image     string `json:"image,omitempty"`
	// Operator is the pod's workload, which outlives the pod. It is empty with no pod.
	Operator string `json:"operator,omitempty"`
	// Labels are the pod's. They are not stored with its lines.
	Labels PodLabels `json:"-" cbor:"-"`

	id ID
}

// NewSource returns a shareable Source, which must not be changed afterwards.
func NewSource(s Source) *Source {
	if s.Pod != "" {
		// The image and the file's name are left out: the same line may come with or
		// without them, and is still the same line.
		s.id = NewID("pod", s.Namespace, s.Pod, s.Container)
	} else {
		s.id = NewID("stream", s.Name, s.Container)
	}
	return &s
}

// ID is equal for two sources that are the same stream.
func (s *Source) ID() ID { return s.id }

// Label is the best name for the stream: its pod, else its name, else its container.
func (s *Source) Label() string {
	switch {
	case s.Pod != "":
		return s.Pod
	case s.Name != "":
		return s.Name
	default:
		return s.Container
	}
}

// Workload is what outlives a source's restarts: an operator in its namespace, or a
// stream that names no pod.
type Workload struct {
	Namespace string `cbor:"Namespace"`
	Name      string `cbor:"Name"`
}

// Workload returns the workload that s belongs to.
func (s *Source) Workload() Workload {
	if s.Operator != "" {
		return Workload{s.Namespace, s.Operator}
	}
	return Workload{s.Namespace, s.Label()}
}

// Outcomes counts records by what became of them.
type Outcomes struct {
	Used      int64 `json:"used"`
	Ignored   int64 `json:"ignored"`
	Malformed int64 `json:"malformed"`
	TooLarge  int64 `json:"too_large"`
	// Wrapped counts those of the malformed that hold lines in an unknown form, and Advice tells
	// how to get the first of them read.
	Wrapped int64  `json:"wrapped,omitempty"`
	Advice  string `json:"advice,omitempty"`
}

// Total is the number of records.
func (o Outcomes) Total() int64 { return o.Used + o.Ignored + o.Malformed + o.TooLarge }

// Plus returns the sum of both counts.
func (o Outcomes) Plus(other Outcomes) Outcomes {
	return Outcomes{
		o.Used + other.Used, o.Ignored + other.Ignored, o.Malformed + other.Malformed, o.TooLarge + other.TooLarge,
		o.Wrapped + other.Wrapped, cmp.Or(o.Advice, other.Advice),
	}
}
