package demo_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/loopwatch/loopwatch/internal/config"
	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
	"github.com/loopwatch/loopwatch/internal/server/demo"
)

// replay runs the demo for a span of synctest's fake time, and returns the bodies that were
// accepted. The first few deliveries are refused.
func replay(t *testing.T, start time.Time, span time.Duration, refusals int) (bodies [][]byte) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), span)
		defer cancel()
		began, full, unheard := time.Now(), errors.New("disk full"), refusals
		err := demo.Replay(ctx, demo.Options{
			Now: func() time.Time { return start.Add(time.Since(began)) },
			Deliver: func(_ context.Context, body []byte) error {
				if refusals > 0 {
					refusals--
					return full
				}
				bodies = append(bodies, body)
				return nil
			},
			Failed: func(err error) {
				if errors.Is(err, full) {
					unheard--
				}
			},
		})
		if err != nil || unheard != 0 {
			t.Fatalf("got %v, and %d refusals that Failed did not hear of", err, unheard)
		}
	})
	return bodies
}

func analyse(t *testing.T, bodies [][]byte) model.Findings {
	t.Helper()
	var batches []model.Batch
	for _, body := range bodies {
		parser := parse.New(parse.Options{})
		if err := intake.ReadFile(bytes.NewReader(body), "-", intake.DefaultLimits(), parser); err != nil {
			t.Fatal(err)
		}
		batches = append(batches, parser.Batch())
	}
	settings, err := config.Load("")
	if err != nil {
		t.Fatal(err)
	}
	return detect.Analyse("demo", batches, settings.Rules)
}

func noon() time.Time { return time.Date(2026, 5, 4, 12, 0, 0, 0, time.UTC) }

func TestIncidentsAreOpenAtOnceAndStayOpen(t *testing.T) {
	want := []string{
		"Beehive valley/meadow: warning error-loop, unknown",
		"Cellar valley/old-barn: warning stuck-deleting, unknown",
		"Greenhouse valley/seedlings: warning conflict, competing-writer",
		"Harvest valley/early-apples: warning status-mismatch, stale",
		"Heater valley/lower-slope: warning unreconciled, operator-down",
		"Irrigator valley/north-field: critical hot-loop, self-triggered",
		"Pump valley/well: warning fight, competing-writer",
		"SoilProbe valley/south-bed: warning hot-loop, self-triggered",
		"Sprayer valley/west-rows: warning error-loop, panic",
		"WeatherStation valley/hilltop: warning stalled, missing-dependency",
		"frost-system/frost-guard: critical operator-fault, crash",
	}
	fields := map[string]string{"seedlings": "spec.celsius", "well": "spec.pressure", "north-field": "status.lastChecked", "south-bed": "status.samples"}
	for _, span := range []time.Duration{time.Second, 5 * time.Minute} {
		var harmful []string
		harmless := 0
		for _, i := range analyse(t, replay(t, noon(), span, 0)).Incidents {
			if i.Severity == model.SeverityInfo {
				harmless++
				continue
			}
			harmful = append(harmful, fmt.Sprintf("%s: %s %s, %s", i.Object, i.CurrentSeverity, i.Type, i.Cause))
			if i.Type == rules.TypeStalled && !strings.Contains(i.Summary, "exists by now") {
				t.Errorf("after %v: the stall's summary misses its Secret: %s", span, i.Summary)
			}
			if field := fields[i.Object.Name]; string(i.Field) != field {
				t.Errorf("after %v: the field of %s is %q, want %q", span, i.Object, i.Field, field)
			}
		}
		slices.Sort(harmful)
		if diff := cmp.Diff(want, harmful); diff != "" || harmless == 0 {
			t.Errorf("after %v: %d harmless, want some; the others (-want +got):\n%s", span, harmless, diff)
		}
	}
}

func TestNeitherARestartNorARefusalChangesTheCounts(t *testing.T) {
	want := analyse(t, replay(t, noon(), 21*time.Second, 0)).Objects
	for name, bodies := range map[string][][]byte{
		"restarted": append(replay(t, noon(), 5*time.Second, 0), replay(t, noon().Add(10*time.Second), 11*time.Second, 0)...),
		"refused":   replay(t, noon(), 21*time.Second, 2),
	} {
		if diff := cmp.Diff(want, analyse(t, bodies).Objects); diff != "" {
			t.Errorf("-unbroken +%s:\n%s", name, diff)
		}
	}
}

func TestTheSampleHoldsNoPathOfTheMachineThatRecordedIt(t *testing.T) {
	// A stack frame's file follows an escaped tab.
	absolute := regexp.MustCompile(`\\t/[\w./-]+|/(tmp|home|root|Users)/[\w./-]+`)
	if path := absolute.Find(slices.Concat(replay(t, noon(), time.Second, 0)...)); path != nil {
		t.Errorf("found %s", path)
	}
}
