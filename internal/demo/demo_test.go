package demo_test

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/loopwatch/loopwatch/internal/config"
	"github.com/loopwatch/loopwatch/internal/demo"
	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
)

// replay runs the demo for a span of a bubble's fake time, and returns its bodies.
func replay(t *testing.T, start time.Time, span time.Duration) (bodies [][]byte) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), span)
		defer cancel()
		began := time.Now()
		err := demo.Replay(ctx, demo.Options{
			Now: func() time.Time { return start.Add(time.Since(began)) },
			Deliver: func(_ context.Context, body []byte) error {
				bodies = append(bodies, body)
				return nil
			},
		})
		if err != nil {
			t.Fatal(err)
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
	for _, span := range []time.Duration{time.Second, 6 * time.Minute} {
		var harmful []string
		harmless := 0
		for _, i := range analyse(t, replay(t, noon(), span)).Incidents {
			if i.Severity == model.SeverityInfo {
				harmless++
				continue
			}
			harmful = append(harmful, strings.Join([]string{i.CurrentSeverity.String(), string(i.Type), i.Object.String()}, " "))
		}
		want := []string{"critical hot-loop Queue checkout/order-events", "warning conflict Gateway storefront/public"}
		if !slices.Equal(harmful, want) || harmless == 0 {
			t.Errorf("after %v: got %q and %d harmless, want %q and some harmless", span, harmful, harmless, want)
		}
	}
}

func TestARestartAddsNoCounts(t *testing.T) {
	unbroken := replay(t, noon(), 21*time.Second)
	restarted := append(replay(t, noon(), 5*time.Second), replay(t, noon().Add(10300*time.Millisecond), 11*time.Second)...)
	if diff := cmp.Diff(analyse(t, unbroken).Objects, analyse(t, restarted).Objects); diff != "" {
		t.Errorf("-unbroken +restarted:\n%s", diff)
	}
}

func TestAFailedDeliveryIsReturned(t *testing.T) {
	full := errors.New("disk full")
	err := demo.Replay(t.Context(), demo.Options{Deliver: func(context.Context, []byte) error { return full }})
	if !errors.Is(err, full) {
		t.Errorf("got %v, want %v", err, full)
	}
}
