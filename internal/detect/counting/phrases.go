package counting

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect/limit"
	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

// proof is the way in which a line without an id shows a pass. The values are stored.
type proof uint8

const (
	proofStart proof = iota
	proofMaybeStart
	// proofChildStart is a maybe-start that names a built-in kind, which is most likely a child.
	proofChildStart
	proofClose
	proofError
)

func proofOf(action model.Action) proof {
	switch action {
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

// maxPhrases is the number of bits in [Pass.Phrases].
const maxPhrases = 64

type phraseCount struct {
	Proof  proof  `cbor:"Proof"`
	Phrase string `cbor:"Mark"`
	Lines  int64  `cbor:"Lines"`
}

// phraseCounts counts one source's lines without ids by their phrase, in the order first seen.
type phraseCounts []phraseCount

// add counts a line. It returns the line's bit in [Pass.Phrases], and whether its phrase
// proves a pass. A weak phrase does so only if the source logs no stronger one.
func (t *phraseCounts) add(signature *model.LineSignature, reached *limit.Set) (bit uint64, proves bool) {
	kind := proofOf(signature.Action)
	if kind == proofMaybeStart && kube.IsBuiltinKind(signature.KindHint) {
		kind = proofChildStart
	}
	at := slices.IndexFunc(*t, func(known phraseCount) bool { return known.Proof == kind && known.Phrase == signature.Phrase })
	if at < 0 {
		// Half of the places are reserved for the phrases that surely start or end a pass.
		if len(*t) == maxPhrases || len(*t) >= maxPhrases/2 && kind != proofStart && kind != proofClose {
			reached.Add(limit.Phrases)
			return 0, false
		}
		at, *t = len(*t), append(*t, phraseCount{Proof: kind, Phrase: signature.Phrase})
	}
	(*t)[at].Lines++
	switch kind {
	case proofMaybeStart, proofChildStart:
		proves = at == t.firstStart()
	case proofError:
		proves = !slices.ContainsFunc(*t, func(known phraseCount) bool { return known.Proof != proofError })
	default:
		proves = true
	}
	return 1 << at, proves
}

// firstStart returns the position of the first phrase of the surest kind of start, or -1.
func (t phraseCounts) firstStart() int {
	best := -1
	for i, known := range t {
		if known.Proof.starts() && (best < 0 || known.Proof < t[best].Proof) {
			best = i
		}
	}
	return best
}

// passes returns the count of the most frequent start or end phrase, since each is logged at
// most once in a pass. Plain errors count only where nothing
// better is logged, because one pass may log many.
func (t phraseCounts) passes() int64 {
	var most [proofError + 1]int64
	for _, known := range t {
		most[known.Proof] = max(most[known.Proof], known.Lines)
	}
	starts := most[proofStart]
	if first := t.firstStart(); first >= 0 {
		starts = max(starts, t[first].Lines)
		if slices.ContainsFunc(t[:first], func(known phraseCount) bool { return !known.Proof.starts() }) {
			starts++ // The log begins in the middle of a pass.
		}
	}
	if proved := max(starts, most[proofClose]); proved > 0 {
		return proved
	}
	return most[proofError]
}
