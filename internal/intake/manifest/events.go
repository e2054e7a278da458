package manifest

import (
	"bytes"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/kube/snapshot"
	"github.com/loopwatch/loopwatch/internal/model"
)

// Rows are matched by their cells and not by their columns, since a paste loses the alignment.
const (
	agePattern = `((?:\d{1,5}[smhdy]){1,3}|<unknown>|<invalid>)`
	// seenPattern is "40s" or "40s (x212 over 3h40m)".
	seenPattern = agePattern + `(?:\s+\(x(\d{1,9}) over ` + agePattern + `\))?`
)

var (
	tableStart = regexp.MustCompile(`^(?:NAMESPACE\s+)?LAST SEEN\s+TYPE\s+REASON\s+OBJECT\s`)
	// listedRow is a row of kubectl get events or kubectl events, and wideEnd what -o wide puts after the message.
	listedRow = regexp.MustCompile(`^(?:([a-z0-9-]+)\s+)?` + seenPattern + `\s+(Normal|Warning)\s+(\S+)\s+([\w.-]+)/(\S+)\s*(.*)$`)
	wideEnd   = regexp.MustCompile(`^(.*?)\s+` + agePattern + `\s+(\d{1,9})\s+\S+$`)
	// describedRow is a row of the Events section of kubectl describe.
	describedRow = regexp.MustCompile(`^(Normal|Warning)\s+(\S+)\s+` + seenPattern + `\s*(.*)$`)
	cellGap      = regexp.MustCompile(`\s{2,}|\t`)
	agePart      = regexp.MustCompile(`(\d+)([smhdy])`)

	ageUnits = map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour, "y": 365 * 24 * time.Hour}
)

// maxAlikeRows bounds the different rows of one table whose repeats are told apart.
const maxAlikeRows = 10_000

// eventTable is a table of Events that is being read.
type eventTable struct {
	wide bool
	// alike counts the rows that say the same. A row has no name, so its rank among them stands in.
	alike map[model.ID]int
}

// readEvent reads an Event in JSON.
func (r *Reader) readEvent(object []byte) {
	switch about, err := snapshot.ReduceEvent(object); {
	case err == nil:
		r.out.Ignore()
		r.out.WriteTidied(about.Line(), r.out.Origin, 0)
	case errors.Is(err, snapshot.ErrNotAnObject): // It is about no object.
		r.out.Ignore()
	default:
		r.SkipObject()
	}
}

// continueTable takes a line of kubectl get events, and reports whether it is one.
func (r *Reader) continueTable(line []byte) bool {
	doc, text := &r.document, string(bytes.TrimSpace(line))
	if !doc.certain {
		doc.certain, doc.table.wide = true, strings.Contains(text, "FIRST SEEN")
		r.out.Ignore()
		return true
	}
	cells := listedRow.FindStringSubmatch(text)
	if cells == nil {
		return false
	}
	namespace, age, count, over := cells[1], cells[2], cells[3], cells[4]
	e := model.Event{Warning: cells[5] == "Warning", Reason: cells[6], Message: cells[9]}
	if end := wideEnd.FindStringSubmatch(e.Message); doc.table.wide && end != nil {
		e.Reporter, e.Message = cutReporter(end[1])
		over, count = end[2], end[3]
	}
	kind, group, grouped := strings.Cut(cells[7], ".")
	// kubectl events has the same columns. It does show repeats, and keeps the capitals of a kind.
	e.Uncounted = e.Warning && count == "" && kind == strings.ToLower(kind)
	t := model.Type{Kind: model.OrNull(kind), Group: model.Part{Value: group, Known: grouped}}
	if builtin, found := kube.BuiltinOf(t); found {
		t.Kind = model.OrNull(builtin.Kind)
	}
	r.out.Ignore()
	r.writeRow(&doc.table, t, model.Key{Namespace: model.Part{Value: namespace, Known: namespace != ""}, Name: cells[8]}, e, age, count, over)
	return true
}

// readDescribedEvents reads the rows under "Events:" in the description of an object.
func (r *Reader) readDescribedEvents(object, rows []byte) {
	about, err := snapshot.Reduce(object)
	if err != nil {
		return
	}
	var table eventTable
	for row := range bytes.Lines(rows) {
		if cells := describedRow.FindStringSubmatch(string(bytes.TrimSpace(row))); cells != nil {
			e := model.Event{Warning: cells[1] == "Warning", Reason: cells[2]}
			e.Reporter, e.Message = cutReporter(cells[6])
			r.writeRow(&table, about.Type, about.Key, e, cells[3], cells[4], cells[5])
		}
	}
}

// cutReporter splits the cell that names an Event's source, which may be empty, from its message.
func cutReporter(cells string) (reporter, message string) {
	if parts := cellGap.Split(cells, 2); len(parts) == 2 {
		if reporter, _, _ = strings.Cut(parts[0], ","); !strings.Contains(reporter, " ") {
			return reporter, parts[1]
		}
	}
	return "", cells
}

func (r *Reader) writeRow(table *eventTable, t model.Type, key model.Key, e model.Event, age, count, over string) {
	if strings.HasPrefix(age, "<") {
		return // Nothing tells whether it still happens.
	}
	e.Age = durationOf(age)
	e.Span = durationOf(over) - e.Age
	e.Count, _ = strconv.ParseInt(count, 10, 64) // A single one has none.
	said := model.NewID(t.Label(), key.Namespace.Value, key.Name, e.Reason, e.Message)
	if table.alike == nil || len(table.alike) >= maxAlikeRows {
		table.alike = map[model.ID]int{}
	}
	table.alike[said]++
	e.ID = model.NewID(said.String(), strconv.Itoa(table.alike[said]))
	r.out.WriteTidied(snapshot.OfEvent(t, key, e).Line(), r.out.Origin, 0)
}

// durationOf reads an age as kubectl prints it. time.ParseDuration knows no days.
func durationOf(age string) (total time.Duration) {
	const longest = 20 * 365 * 24 * time.Hour
	for _, part := range agePart.FindAllStringSubmatch(age, -1) {
		number, _ := strconv.Atoi(part[1]) // The pattern allows only a few digits.
		unit := ageUnits[part[2]]
		total += min(time.Duration(number), longest/unit) * unit
	}
	return total
}
