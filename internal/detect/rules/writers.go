package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/detect/limit"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// maxWriters bounds each list of the writers, managers or controllers in one incident.
const maxWriters = 8

// writerCount is what the audit log shows one writer doing, in an incident or a run of writes.
type writerCount struct {
	Writer model.Writer `cbor:"Writer"`
	// Writes went through, and ToStatus of them were to that subresource.
	Writes   int64 `cbor:"Writes,omitempty"`
	ToStatus int64 `cbor:"ToStatus,omitempty"`
	// Lost counts its rejected writes, and Won the times that it made another writer's stale.
	Lost int64 `cbor:"Lost,omitempty"`
	Won  int64 `cbor:"Won,omitempty"`
}

func (w writerCount) activity() int64 { return w.Writes + w.Lost + w.Won }

type writerCounts []writerCount

// of returns a writer's count. When there are too many writers, it replaces the least active.
func (ws *writerCounts) of(writer model.Writer, reached *limit.Set) *writerCount {
	at := slices.IndexFunc(*ws, func(w writerCount) bool { return w.Writer == writer })
	if at < 0 && len(*ws) < maxWriters {
		at, *ws = len(*ws), append(*ws, writerCount{Writer: writer})
	} else if at < 0 {
		reached.Add(limit.Writers)
		at = slices.Index(*ws, slices.MinFunc(*ws, func(a, b writerCount) int { return cmp.Compare(a.activity(), b.activity()) }))
		(*ws)[at] = writerCount{Writer: writer}
	}
	return &(*ws)[at]
}

func (ws *writerCounts) add(write *model.Write, reached *limit.Set) *writerCount {
	count := ws.of(write.Writer, reached)
	if count.Writes++; write.Status {
		count.ToStatus++
	}
	return count
}

func (ws *writerCounts) writes() (total int64) {
	for _, w := range *ws {
		total += w.Writes
	}
	return total
}

// main returns the writers with at least a tenth of the busiest one's activity, busiest first.
func (ws *writerCounts) main() writerCounts {
	if len(*ws) == 0 {
		return nil
	}
	sorted := slices.Clone(*ws)
	slices.SortStableFunc(sorted, func(a, b writerCount) int { return cmp.Compare(b.activity(), a.activity()) })
	most := sorted[0].activity()
	return slices.DeleteFunc(sorted, func(w writerCount) bool { return w.activity()*10 < most })
}

// name gives a writer's user, and its user agent too if another writer shares the user.
func (ws *writerCounts) name(writer model.Writer) string {
	for _, other := range *ws {
		if other.Writer.User == writer.User && other.Writer.Agent != writer.Agent && writer.Agent != "" {
			return writer.User + " (" + writer.Agent + ")"
		}
	}
	return writer.User
}

// label names a writer in a sentence.
func (ws *writerCounts) label(writer model.Writer) string {
	name := format.Writer(ws.name(writer))
	if writer.Pod != "" {
		name += " in pod " + writer.Pod
	}
	return name
}

// names returns the names of the main writers.
func (ws *writerCounts) names() []string {
	var names []string
	for _, w := range ws.main() {
		if name := ws.name(w.Writer); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// pods returns the pods of the main writers.
func (ws *writerCounts) pods() []string {
	var pods []string
	for _, w := range ws.main() {
		if w.Writer.Pod != "" && !slices.Contains(pods, w.Writer.Pod) {
			pods = append(pods, w.Writer.Pod)
		}
	}
	return pods
}

// relation tells whether two writers are the same program.
type relation uint8

const (
	unknownRelation relation = iota
	sameWriter
	otherReplica
	otherWriter
)

func relationOf(a, b model.Writer) relation {
	switch {
	case a.Pod != b.Pod && a.Operator != "" && a.Workload() == b.Workload():
		return otherReplica
	case a.User == b.User && a.Agent == b.Agent:
		return sameWriter
	}
	return otherWriter
}

// relationTo tells whether an audited writer is the operator whose logs the candidate rests on.
func (c *candidate) relationTo(writer model.Writer) relation {
	operator := c.Controller.Operator
	namespace, account := writer.ServiceAccount()
	switch {
	case operator == "":
		return unknownRelation
	case writer.Operator == operator && writer.Agent == operator && account != "default" && !sharePrefix(account, operator):
		return sameWriter // It impersonates a tenant's account, whose namespace is not its own.
	case writer.Operator != "" && writer.Operator != operator, namespace != "" && c.Workload.Namespace != "" && namespace != c.Workload.Namespace:
		return otherWriter
	case writer.Operator == operator || sharePrefix(account, operator) || sharePrefix(writer.Agent, operator):
		return sameWriter
	}
	return unknownRelation
}

// sharePrefix reports whether one name begins with the whole of the other.
func sharePrefix(a, b string) bool {
	return a != "" && b != "" && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a))
}
