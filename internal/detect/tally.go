package detect

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
)

// proof is the way in which a line without an id shows a pass. The values are stored.
type proof uint8

const (
	proofStart proof = iota
	proofMaybeStart
	// proofChildStart is a maybe-start that names a built-in kind, so most likely a child.
	proofChildStart
	proofClose
	proofError
)

func proofOf(event model.Action) proof {
	switch event {
	case model.ActionStart:
		return proofStart
	case model.ActionMaybeStart:
		return proofMaybeStart
	case model.ActionError:
		return proofError
	default:
		return proofClose
	}
}

func (p proof) starts() bool { return p <= proofChildStart }

// maxTallies is the number of bits in [pass.Marks].
const maxTallies = 64

type tally struct {
	Proof  proof  `cbor:"Proof"`
	Phrase string `cbor:"Mark"`
	Lines  int64  `cbor:"Lines"`
}

// tallies counts one source's lines without ids by wording, in the order first heard.
type tallies []tally

// add counts a line. It returns the line's bit in [pass.Marks], and whether its wording
// is among the best proof of a pass that the source has given.
func (t *tallies) add(signature *model.LineSignature) (mark uint64, proves bool) {
	kind := proofOf(signature.Action)
	if kind == proofMaybeStart && isBuiltinKind(signature.KindHint) {
		kind = proofChildStart
	}
	at := slices.IndexFunc(*t, func(known tally) bool { return known.Proof == kind && known.Phrase == signature.Phrase })
	if at < 0 {
		// The last places are kept for the wordings that prove most.
		if len(*t) == maxTallies || len(*t) >= maxTallies/2 && kind != proofStart && kind != proofClose {
			return 0, false
		}
		at, *t = len(*t), append(*t, tally{Proof: kind, Phrase: signature.Phrase})
	}
	(*t)[at].Lines++
	switch kind {
	case proofMaybeStart, proofChildStart:
		proves = at == t.firstStart()
	case proofError:
		proves = !slices.ContainsFunc(*t, func(known tally) bool { return known.Proof != proofError })
	default:
		proves = true
	}
	return 1 << at, proves
}

// firstStart is the first-heard wording of the surest kind of start, or -1.
func (t tallies) firstStart() int {
	best := -1
	for i, known := range t {
		if known.Proof.starts() && (best < 0 || known.Proof < t[best].Proof) {
			best = i
		}
	}
	return best
}

// passes is the most that any one wording proves. Plain errors count only where nothing
// better is logged, because one pass may log many.
func (t tallies) passes() int64 {
	var most [proofError + 1]int64
	for _, known := range t {
		most[known.Proof] = max(most[known.Proof], known.Lines)
	}
	starts := most[proofStart]
	if first := t.firstStart(); first >= 0 {
		starts = max(starts, t[first].Lines)
		if slices.ContainsFunc(t[:first], func(known tally) bool { return !known.Proof.starts() }) {
			starts++ // The log begins in the middle of a pass.
		}
	}
	if proved := max(starts, most[proofClose]); proved > 0 {
		return proved
	}
	return most[proofError]
}
