package query

import (
	"slices"
	"strconv"
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
)

// Filter narrows a list; a zero field matches everything. Where an item has no such
// field, it matches if one of its incidents does: State finds the objects with an open
// incident, and Namespace the problems that touch a namespace.
type Filter struct {
	Cluster, Operator, Controller string
	Namespace, Name               string
	// Kind is a kind or a plural resource, in any case.
	Kind  string
	Type  model.IncidentType
	Cause model.Cause
	// Severities are compared with the highest severity reached.
	Severities      []model.Severity
	State           model.State
	Problem, Object *model.ID
	// Text is looked for, in any case, in names and summaries.
	Text string
	// Since is the earliest last_seen.
	Since model.Time
}

// conditions builds a WHERE clause. Values only ever enter it as parameters.
type conditions struct {
	clauses []string
	args    *[]any // shared with subqueries
}

func newConditions() *conditions { return &conditions{args: new([]any)} }

func (c *conditions) String() string {
	if len(c.clauses) == 0 {
		return "true"
	}
	return "(" + strings.Join(c.clauses, ") AND (") + ")"
}

func (c *conditions) bind(value any) string {
	*c.args = append(*c.args, value)
	return "$" + strconv.Itoa(len(*c.args))
}

func (c *conditions) require(clause string) { c.clauses = append(c.clauses, clause) }

func (c *conditions) equal(column, value string) {
	if value != "" {
		c.require(column + " = " + c.bind(value))
	}
}

func (c *conditions) equalID(column string, id *model.ID) {
	if id != nil {
		c.require(column + " = " + c.bind(int64(*id)))
	}
}

// common applies the fields that every list has.
func (c *conditions) common(f Filter) {
	c.equal("cluster", f.Cluster)
	c.equal("operator", f.Operator)
	c.equal("controller", f.Controller)
	if f.Since != 0 {
		c.require("last_seen >= " + c.bind(int64(f.Since)))
	}
}

// search looks for text in the operator, the controller and the searched expressions.
func (c *conditions) search(text, searched string) {
	if text != "" {
		c.require("strpos(lower(concat_ws(' ', operator, controller, " + searched + ")), lower(" + c.bind(text) + ")) > 0")
	}
}

// escapeLike is the LIKE pattern that matches some text and no other.
func escapeLike(text string) string {
	return strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`).Replace(text)
}

// identity applies the fields that name an object.
func (c *conditions) identity(f Filter) {
	c.equal("namespace", f.Namespace)
	c.equal("name", f.Name)
	if f.Kind != "" {
		// The planner has statistics for kind, and none for lower(kind).
		c.require("resource = " + c.bind(strings.ToLower(f.Kind)) + " OR kind ILIKE " + c.bind(escapeLike(f.Kind)))
	}
}

// diagnosis applies the fields that incidents and problems share.
func (c *conditions) diagnosis(f Filter) {
	c.equal("type", string(f.Type))
	c.equal("cause", string(f.Cause))
	if len(f.Severities) > 0 {
		levels := make([]int16, len(f.Severities))
		for i, severity := range f.Severities {
			levels[i] = int16(severity)
		}
		c.require("severity = ANY(" + c.bind(levels) + ")")
	}
	switch f.State {
	case model.StateOpen:
		c.require("current_severity > 0")
	case model.StateResolved:
		c.require("current_severity = 0")
	}
}

// withIncident keeps the rows whose id stands in that column of an incident matching f.
func (c *conditions) withIncident(column string, f Filter) {
	inner := &conditions{args: c.args}
	filterIncidents(inner, f)
	ids := "SELECT " + column + " FROM incidents WHERE " + inner.String()
	switch {
	case f.picksFewIncidents():
		// An array makes the plan start from the incidents, and not try each row for one.
		c.require("id = ANY (ARRAY(" + ids + "))")
	case len(inner.clauses) > 0:
		c.require("id IN (" + ids + ")")
	}
}

// picksFewIncidents rests on most incidents being harmless and over.
func (f Filter) picksFewIncidents() bool {
	return f.Problem != nil || f.State == model.StateOpen || len(f.Severities) > 0 && !slices.Contains(f.Severities, model.SeverityInfo)
}
