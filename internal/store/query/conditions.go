package query

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// conditions builds a WHERE clause. Values only ever enter it as parameters.
type conditions struct {
	clauses []string
	args    *[]any // Shared with subqueries.
}

func newConditions() *conditions { return &conditions{args: new([]any)} }

// nested returns empty conditions for another part of the same statement.
func (c *conditions) nested() *conditions { return &conditions{args: c.args} }

func (c *conditions) String() string {
	if len(c.clauses) == 0 {
		return "true"
	}
	return "(" + strings.Join(c.clauses, ") AND (") + ")"
}

// bind adds a parameter to the statement, and returns its placeholder.
func (c *conditions) bind(arg any) string {
	*c.args = append(*c.args, arg)
	return "$" + strconv.Itoa(len(*c.args))
}

func (c *conditions) require(clause string) { c.clauses = append(c.clauses, clause) }

// expand returns a filter's condition, and binds the arguments that it uses.
func (c *conditions) expand(condition string, v value) string {
	return os.Expand(condition, func(number string) string { return c.bind(v.args[number[0]-'1']) })
}

// filter adds the conditions of a filter that has passed [List.Check], and returns c.
func (c *conditions) filter(list List, f Filter) *conditions {
	incidents, rare, byIncident := c.nested(), false, f.needsIncidents(list)
	for i := range filters {
		d := &filters[i]
		switch v, set := f.values[d.name]; {
		case !set:
		case d.condition(list) == viaIncidents, byIncident && d.prefersIncident:
			incidents.require(c.expand(d.incidents, v))
			rare = rare || v.rare
		default:
			c.require(c.expand(d.condition(list), v))
		}
	}
	if len(incidents.clauses) == 0 {
		return c
	}
	ids := "SELECT object FROM incidents WHERE " + incidents.String()
	if rare {
		// An array makes the plan start from the few incidents, instead of trying each row for one.
		c.require("id = ANY (ARRAY(" + ids + "))")
	} else {
		c.require("id IN (" + ids + ")")
	}
	return c
}

// after keeps the rows that follow keys: the values of rank, and then an id.
func (c *conditions) after(rank []string, keys []int64) {
	values := make([]string, len(keys))
	for i, key := range keys {
		values[i] = c.bind(key) + "::bigint"
	}
	if len(rank) == 0 {
		c.require("id > " + values[0])
		return
	}
	c.require(fmt.Sprintf("(%s, -id) < (%s, -%s)", strings.Join(rank, ", "), strings.Join(values[:len(rank)], ", "), values[len(rank)]))
}
