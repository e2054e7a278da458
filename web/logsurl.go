package web

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

// logsMargin widens a link's time range, so that the first and last lines have their context.
const logsMargin = time.Minute

var placeholder = regexp.MustCompile(`\{[A-Za-z_]+\}`)

// LogsURL is the address of a log store, with placeholders for an object and a time range.
// The zero value gives no link.
type LogsURL struct{ template string }

// ParseLogsURL checks a template, which may be empty.
func ParseLogsURL(template string) (LogsURL, error) {
	if template == "" {
		return LogsURL{}, nil
	}
	known := placeholders(model.ObjectSummary{}, time.Time{}, time.Time{})
	for _, name := range placeholder.FindAllString(template, -1) {
		if _, found := known[name]; !found {
			return LogsURL{}, fmt.Errorf("unknown placeholder %s: want {cluster}, {namespace}, {name}, {kind}, {operator}, {from}, {to}, {from_ms} or {to_ms}", name)
		}
	}
	// A brace is not valid in a host, so a name from a log can never choose where the link leads.
	if address, err := url.Parse(template); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return LogsURL{}, errors.New("want an http or https URL, with placeholders only after the host")
	}
	return LogsURL{template}, nil
}

func placeholders(o model.ObjectSummary, from, to time.Time) map[string]string {
	return map[string]string{
		"{cluster}": o.Cluster, "{namespace}": o.Namespace.Value, "{name}": o.Name, "{kind}": o.Label(), "{operator}": string(o.Operator),
		"{from}": from.UTC().Format(time.RFC3339), "{from_ms}": strconv.FormatInt(from.UnixMilli(), 10),
		"{to}": to.UTC().Format(time.RFC3339), "{to_ms}": strconv.FormatInt(to.UnixMilli(), 10),
	}
}

// link covers the timeline, else all that was seen of the object, else the last hour.
func (u LogsURL) link(o model.ObjectSummary, t model.Timeline, now time.Time) string {
	from, to := now.Add(-time.Hour), now
	if t.From.Dated() {
		from, to = t.From.UTC(), t.Until.UTC()
	} else if o.FirstSeen.Dated() {
		from, to = o.FirstSeen.UTC(), o.LastSeen.UTC()
	}
	values := placeholders(o, from.Add(-logsMargin), to.Add(logsMargin))
	return placeholder.ReplaceAllStringFunc(u.template, func(name string) string {
		// A plus is a space only in a query, and the placeholder may be in a path or a fragment.
		return strings.ReplaceAll(url.QueryEscape(values[name]), "+", "%20")
	})
}
