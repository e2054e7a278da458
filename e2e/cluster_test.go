package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/loopwatch/loopwatch/e2e/harness"
	"github.com/loopwatch/loopwatch/e2e/orchard/api"
)

func TestVerdictsOnARealCluster(t *testing.T) {
	o := startOrchard(t, "--config", "testdata/impatient.yaml")
	o.watch(o.server.URL())
	o.plant()

	// By now, the healthy objects have run long enough to raise a false alarm.
	o.await("every Tree to be polled", func() error {
		objects, err := o.server.Objects()
		polled := slices.DeleteFunc(objects, func(o harness.Object) bool { return o.Kind != "Tree" || o.Reconciles < 3 })
		if err == nil && len(polled) != 4 {
			return fmt.Errorf("those with three passes are %+v", polled)
		}
		return err
	})
	o.await("the verdicts", o.checkVerdicts)
}

// checkVerdicts wants every bug of the orchard explained, and nothing else above info.
func (o *orchard) checkVerdicts() error {
	incidents, err := o.server.Incidents()
	if err != nil {
		return err
	}
	var harmful, harmless []string
	byName := map[string]harness.Incident{}
	for _, i := range incidents {
		verdict := fmt.Sprintf("%s %s: %s %s, %s", i.Object.Kind, i.Object.Name, i.State, i.Type, i.Cause)
		if i.Severity != "info" {
			harmful, byName[i.Object.Name] = append(harmful, verdict), i
		} else if i.Object.Kind == "Tree" {
			harmless = append(harmless, verdict)
		}
	}
	conflict, fight, stall := byName["seedlings"], byName["well"], byName["hilltop"]
	return errors.Join(
		same("incidents above info", harmful,
			"(operator) frost-guard: open operator-fault, crash",
			"Beehive meadow: open error-loop, unknown",
			"Cellar old-barn: open stuck-deleting, unknown",
			"Greenhouse seedlings: open conflict, competing-writer",
			"Harvest early-apples: open status-mismatch, stale",
			"Heater lower-slope: open unreconciled, operator-down",
			"Irrigator north-field: open hot-loop, self-triggered",
			"Pump well: open fight, competing-writer",
			"SoilProbe south-bed: open hot-loop, self-triggered",
			"Sprayer west-rows: open error-loop, panic",
			"WeatherStation hilltop: open stalled, missing-dependency"),
		same("harmless incidents", harmless,
			"Tree row-1: open conflict, stale-cache",
			"Tree row-2: open conflict, stale-cache"),
		same("the fight's writers", fight.Writers, saverUser, orchardUser),
		same("the fight's field", []string{fight.Field}, "spec.pressure"),
		same("the conflict's writers", conflict.Writers, saverUser, orchardUser),
		same("the conflict's field", []string{conflict.Field}, "spec.celsius"),
		same("the loop's field", []string{byName["north-field"].Field}, "status.lastChecked"),
		same("the silent loop's field", []string{byName["south-bed"].Field}, "status.samples"),
		same("the stall's dependency", []string{stall.Related.Kind, stall.Related.Name}, "Secret", stationSecret),
		mentions("the stall's summary", stall.Summary, "exists by now"),
		mentions("the deletion's summary", byName["old-barn"].Summary, api.CellarFinalizer),
		mentions("the crash's summary", byName["frost-guard"].Summary, "integer divide by zero"),
		mentions("the crash's site", byName["frost-guard"].Site, "orchard/bugs.go:"),
		same("the edited heater's problem", []string{byName["lower-slope"].Problem}, byName["frost-guard"].Problem),
		mentions("the panic's site", byName["west-rows"].Site, "orchard/bugs.go:"),
	)
}

// same compares two lists. want must be sorted.
func same(what string, got []string, want ...string) error {
	if diff := cmp.Diff(want, slices.Sorted(slices.Values(got))); diff != "" {
		return fmt.Errorf("%s (-want +got):\n%s", what, diff)
	}
	return nil
}

func mentions(what, got, want string) error {
	if !strings.Contains(got, want) {
		return fmt.Errorf("%s is %q, without %q", what, got, want)
	}
	return nil
}
