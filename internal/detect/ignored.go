package detect

import (
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
)

// ignoredIn tells what each ignore rule hides of results that were reached without those rules.
func ignoredIn(config *rules.Config, unfiltered []Result) []model.Ignored {
	ignored, objects := make([]model.Ignored, len(config.Ignore)), make([]map[model.ID]bool, len(config.Ignore))
	for n, rule := range config.Ignore {
		ignored[n].Rule, objects[n] = rule.String(), map[model.ID]bool{}
	}
	for _, incident := range combine(unfiltered).Incidents {
		n := config.RuleIgnoring(&incident)
		if n < 0 {
			continue
		}
		if ignored[n].Incidents++; ignored[n].Incidents == 1 {
			ignored[n].Severity, ignored[n].Summary = incident.Severity, model.OrNull(incident.Summary)
		}
		objects[n][incident.ObjectID] = true
		ignored[n].Objects = len(objects[n])
	}
	return ignored
}

func unmatchedControllers(config *rules.Config, results []Result) []string {
	if len(config.Controllers)+len(config.Ignore) == 0 {
		return nil
	}
	var seen []string
	for _, result := range results {
		for _, c := range result.Controllers {
			seen = append(seen, c.Controller)
		}
	}
	return config.UnmatchedControllers(seen)
}
