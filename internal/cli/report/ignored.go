package report

import (
	"fmt"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

const ignoredTitle = "Ignored by the configuration"

// noteIgnored keeps a verdict of "ok" from hiding that something was left out.
func (h *heading) noteIgnored(rules []model.Ignored) {
	incidents := 0
	for _, rule := range rules {
		incidents += rule.Incidents
	}
	if incidents > 0 {
		h.notes = append(h.notes, ignoredTitle+": "+format.Plural(incidents, "incident")+".")
	}
}

func ignoredItems(rules []model.Ignored) (items []string) {
	for _, rule := range rules {
		if rule.Incidents > 0 {
			items = append(items, fmt.Sprintf("%s hid %s on %s. The worst (%s): %s",
				rule.Rule, format.Plural(rule.Incidents, "incident"), format.Plural(rule.Objects, "object"), rule.Severity, rule.Summary))
		}
	}
	return items
}
