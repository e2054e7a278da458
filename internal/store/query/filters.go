package query

import "github.com/loopwatch/loopwatch/internal/detect/rules"

// filterDef defines one filter, for the API and the pages alike.
type filterDef struct {
	// name is the URL parameter.
	name  string
	parse parser
	// These are the SQL conditions for each list, in which $1 and $2 stand for what parse returned.
	// A list whose condition is empty refuses the filter.
	objects, incidents, problems, sources string
	// prefersIncident makes the filter viaIncidents for objects too, when another one is.
	prefersIncident bool
	// onPages tells how the pages offer the filter. pageParse, if set, replaces parse there.
	onPages   pageControl
	pageParse parser
}

// viaIncidents, as the condition for objects or problems, matches those that have a matching
// incident. One incident must match all such filters at once. A problem is then summed up from its
// matching incidents alone.
const viaIncidents = "via incidents"

type pageControl int

const (
	// notOnPages leaves the filter to the API.
	notOnPages pageControl = iota
	// textField and menu need an input in the template "filters". A text field's value is trimmed.
	textField
	menu
	// chip needs no input: a link sets the filter, and a page with no input for it shows a tag.
	chip
)

// filters lists every filter. To add one, add a row.
var filters = []filterDef{
	{
		name: clusterFilter, parse: clusterName, onPages: menu, pageParse: anyText,
		objects: "cluster = $1", incidents: "cluster = $1", problems: "cluster = $1", sources: "cluster = $1",
	},
	{
		name: "namespace", parse: anyText, onPages: textField,
		objects: "namespace = $1", incidents: "namespace = $1", problems: viaIncidents, sources: "namespace = $1",
	},
	{
		name: "name", parse: anyText,
		objects: "name = $1", incidents: "name = $1", problems: viaIncidents, sources: "name = $1",
	},
	{
		// ILIKE is used because the planner has statistics for kind, and none for lower(kind).
		name: "kind", parse: kindOrResource,
		objects: "resource = $1 OR kind ILIKE $2", incidents: "resource = $1 OR kind ILIKE $2", problems: viaIncidents,
	},
	{
		// IN is quick to test. ANY tells the planner that few objects match, or it would walk a whole index.
		name: "operator", parse: anyText, onPages: chip, prefersIncident: true,
		objects:   isOperator + " OR id IN (" + foughtOver + ") AND id = ANY (ARRAY(" + foughtOver + "))",
		incidents: takesPart, problems: viaIncidents, sources: "name = $1",
	},
	{
		name: "controller", parse: anyText, onPages: chip, prefersIncident: true,
		objects: "controller = $1", incidents: "controller = $1", problems: viaIncidents,
	},
	{
		name: "problem", parse: problemID,
		objects: viaIncidents, incidents: "problem = $1", problems: "id = $1",
	},
	{
		name: "object", parse: objectID,
		objects: "id = $1", incidents: "object = $1", problems: viaIncidents,
	},
	{
		name: "type", parse: oneOf(rules.Types()...), onPages: menu, pageParse: incidentTypeOnPages,
		objects: viaIncidents, incidents: "type = $1", problems: viaIncidents,
	},
	{
		name: "cause", parse: oneOf(rules.Causes()...),
		objects: viaIncidents, incidents: "cause = $1", problems: viaIncidents,
	},
	{
		// The planner reduces each CASE to one branch, which a partial index serves.
		name: "state", parse: isOpen, onPages: chip,
		objects:   viaIncidents,
		incidents: "CASE WHEN $1 THEN current_severity > 0 ELSE current_severity = 0 END",
		problems:  viaIncidents,
	},
	{
		// This is the highest severity reached, not the current one.
		name: "severity", parse: severityList, onPages: chip,
		objects: viaIncidents, incidents: "severity = ANY ($1)", problems: viaIncidents,
	},
	{
		name: "current_severity", parse: currentSeverityList, onPages: chip,
		objects: viaIncidents, incidents: "current_severity = ANY ($1)", problems: viaIncidents,
	},
	{
		name: "triage", parse: triageList, onPages: chip,
		objects: viaIncidents, incidents: "problem IN (SELECT id FROM problems WHERE " + inTriage + ")", problems: inTriage,
	},
	{
		// A stall lasts with no new line, so an incident counts until it ends.
		name: sinceFilter, parse: since, onPages: chip, prefersIncident: true,
		objects:   "last_seen >= $1 OR id IN (SELECT object FROM incidents WHERE " + harmfulNow + ")",
		incidents: "last_seen >= $1 OR severity >= 2 AND (current_severity > 0 OR ended_at >= $1)",
		problems:  viaIncidents, sources: "last_line >= $1",
	},
	{
		name: untilFilter, parse: until, onPages: chip, prefersIncident: true,
		objects: "first_seen <= $1", incidents: "first_seen <= $1", problems: viaIncidents,
	},
	{
		name: searchFilter, parse: search, onPages: textField,
		objects:   "strpos(lower(concat_ws(' ', operator, controller, resource, kind, concat_ws('/', namespace, name))), lower($1)) > 0 OR " + namedPartly,
		incidents: "words LIKE $2 OR " + namedPartly + " OR problem IN (SELECT id FROM problems WHERE lower(site) LIKE $2)",
		problems:  viaIncidents,
		sources:   "strpos(lower(namespace || '/' || name), lower($1)) > 0",
	},
}

const (
	// isOperator goes by the controller where no operator is known, as the pages do.
	isOperator = "operator = $1 OR operator IS NULL AND controller = $1"
	// takesPart matches either side of a fight.
	takesPart  = isOperator + " OR rivals ? $1"
	foughtOver = "SELECT object FROM incidents WHERE rivals IS NOT NULL AND (" + takesPart + ")"
	// inTriage counts a mute that has run out as [scanProblem] shows it.
	inTriage = "CASE WHEN triage = 'muted' AND muted_until <= $2 THEN 'acknowledged' ELSE triage END = ANY ($1)"
)

// Some lists treat these filters specially.
const (
	clusterFilter = "cluster"
	sinceFilter   = "since"
	untilFilter   = "until"
	searchFilter  = "q"
)
