package detect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
)

// writerTally is what one writer did during an episode or a run of writes.
type writerTally struct {
	Writer model.Writer `cbor:"Writer"`
	// Writes went through, and ToStatus of them were to that subresource.
	Writes   int64 `cbor:"Writes,omitempty"`
	ToStatus int64 `cbor:"ToStatus,omitempty"`
	// Lost were rejected, and Won made another writer's stale.
	Lost int64 `cbor:"Lost,omitempty"`
	Won  int64 `cbor:"Won,omitempty"`
}

func (t writerTally) weight() int64 { return t.Writes + t.Lost + t.Won }

type writerTallies []writerTally

// of returns a writer's tally. When there are too many, the least active gives way.
func (ts *writerTallies) of(writer model.Writer) *writerTally {
	at := slices.IndexFunc(*ts, func(t writerTally) bool { return t.Writer == writer })
	if at < 0 && len(*ts) < maxParties {
		at, *ts = len(*ts), append(*ts, writerTally{Writer: writer})
	} else if at < 0 {
		at = slices.Index(*ts, slices.MinFunc(*ts, func(a, b writerTally) int { return cmp.Compare(a.weight(), b.weight()) }))
		(*ts)[at] = writerTally{Writer: writer}
	}
	return &(*ts)[at]
}

func (ts *writerTallies) add(write *model.Write) *writerTally {
	tally := ts.of(write.Writer)
	if tally.Writes++; write.Status {
		tally.ToStatus++
	}
	return tally
}

func (ts *writerTallies) writes() (total int64) {
	for _, t := range *ts {
		total += t.Writes
	}
	return total
}

func (ts *writerTallies) hasLost(writer model.Writer) bool {
	return slices.ContainsFunc(*ts, func(t writerTally) bool { return t.Writer == writer && t.Lost > 0 })
}

// main returns the writers with at least a tenth of the busiest one's part, busiest first.
func (ts *writerTallies) main() writerTallies {
	sorted := slices.Clone(*ts)
	slices.SortStableFunc(sorted, func(a, b writerTally) int { return cmp.Compare(b.weight(), a.weight()) })
	if len(sorted) == 0 {
		return nil
	}
	most := sorted[0].weight()
	return slices.DeleteFunc(sorted, func(t writerTally) bool { return t.weight()*10 < most })
}

// name gives a writer by its user, and by what else tells it from the others.
func (ts *writerTallies) name(writer model.Writer) string {
	for _, other := range *ts {
		if other.Writer.User == writer.User && other.Writer.Agent != writer.Agent && writer.Agent != "" {
			return writer.User + " (" + writer.Agent + ")"
		}
	}
	return writer.User
}

func (ts *writerTallies) names() []string {
	var names []string
	for _, t := range ts.main() {
		if name := ts.name(t.Writer); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// kinship is how two parties to a write are related.
type kinship uint8

const (
	kinUnknown kinship = iota
	kinSelf
	kinReplica
	kinOther
)

func kinshipOf(a, b model.Writer) kinship {
	switch {
	case a.Pod != b.Pod && a.Operator != "" && a.Workload() == b.Workload():
		return kinReplica
	case a.User == b.User && a.Agent == b.Agent:
		return kinSelf
	}
	return kinOther
}

// kinshipWith tells whether an audited writer is the operator whose logs an episode rests on.
func (e *episode) kinshipWith(writer model.Writer) kinship {
	operator := e.Actor.Operator
	namespace, account := writer.ServiceAccount()
	switch {
	case operator == "":
		return kinUnknown
	case writer.Operator != "" && writer.Operator != operator, namespace != "" && e.Workload.Namespace != "" && namespace != e.Workload.Namespace:
		return kinOther
	case writer.Operator == operator || resembles(account, operator) || resembles(writer.Agent, operator):
		return kinSelf
	}
	return kinUnknown
}

func resembles(a, b string) bool {
	return a != "" && b != "" && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a))
}
