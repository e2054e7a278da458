package model

// Precision is how fine an observation's time is. The values are stored.
type Precision uint8

// The precisions, finest first.
const (
	PrecisionFraction Precision = iota
	PrecisionSecond
	PrecisionNone
)

// LineSignature is what many lines have in common: who logged them, about what type of
// object, and what happened. It holds only what the line stated. The detector works out the
// rest from the set of signatures seen for a key. That set is stored, so a signature must
// hold nothing that varies from line to line or from pod to pod. Make one with
// [NewLineSignature] and share it.
type LineSignature struct {
	Action Action
	// Operator is the workload that logged the line, as in [Source].
	Operator string
	// Controller is the value of the line's controller key.
	Controller string
	// Logger is the logger's name, unless it is a library's, which names no controller.
	Logger string
	// Type is what the line states about the object that it is filed under.
	Type Type
	// KindHint is a kind that the line only suggests, such as "Beacon" in a
	// maybe-start. It is taken where no line states a kind.
	KindHint string
	// Phrase tells apart the messages that each prove a pass where there are no ids. It is
	// the phrase that matched for a start, end or failure, and the message without its
	// variable parts for a maybe-start or an error. It is empty with a pass id.
	// For a snapshot it is the field manager of status.
	Phrase    string
	HasPass   bool
	Precision Precision
	// Joined is set by the detector on lines that stated no namespace and were filed
	// under one, so that the join can be undone.
	Joined bool

	id ID
}

// NewLineSignature returns a shareable LineSignature, which must not be changed afterwards.
func NewLineSignature(s LineSignature) *LineSignature {
	flags := string([]byte{byte(s.Action), byte(s.Precision), bit(s.HasPass), bit(s.Type.Group.Known), bit(s.Joined)})
	s.id = NewID(flags, s.Operator, s.Controller, s.Logger,
		s.Type.Group.Value, string(s.Type.Kind), string(s.Type.Resource), s.KindHint, s.Phrase)
	return &s
}

// ID is equal for equal signatures.
func (s *LineSignature) ID() ID { return s.id }

// IsBareStep reports whether the line only names its object, and proves no pass.
func (s *LineSignature) IsBareStep() bool { return s.Action == ActionStep && !s.HasPass }

// ProvesPass reports whether the line shows a pass, by its id or as a start or an end.
func (s *LineSignature) ProvesPass() bool {
	switch s.Action {
	case ActionStart, ActionMaybeStart, ActionEnd, ActionSuccess, ActionFailure:
		return true
	default:
		return s.HasPass
	}
}

func bit(set bool) byte {
	if set {
		return 1
	}
	return 0
}
