package objects

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	clocktest "k8s.io/utils/clock/testing"

	"github.com/loopwatch/loopwatch/internal/kube/snapshot"
)

func optionsFor(s *apiServer, resources ...string) WatchOptions {
	return WatchOptions{
		Resources: resources, Kubeconfig: s.kubeconfig(), Namespace: "yard",
		Clock: clocktest.NewFakeClock(time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)), Say: func(string, ...any) {},
	}
}

// running is a watch whose clock moves only while a test waits for a record.
type running struct {
	t     *testing.T
	clock *clocktest.FakeClock
	said  chan string
	sent  chan [][]byte
}

func run(t *testing.T, s *apiServer) *running {
	options := optionsFor(s, "kilns")
	r := &running{t, options.Clock.(*clocktest.FakeClock), make(chan string, 100), make(chan [][]byte)}
	options.Say = func(layout string, args ...any) { r.said <- fmt.Sprintf(layout, args...) }
	w, err := NewWatcher(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	done := make(chan error)
	go func() {
		done <- w.Run(t.Context(), func(lines [][]byte) error {
			select {
			case r.sent <- lines:
			case <-t.Context().Done():
			}
			return nil
		})
	}()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	r.hear("watching kilns.pottery.test in namespace yard")
	return r
}

func (r *running) hear(words string) {
	r.t.Helper()
	if said := <-r.said; !strings.Contains(said, words) {
		r.t.Fatalf("said %q, want %q", said, words)
	}
}

// until ticks until each of wanted, "name@generation" or "name deleted", has been sent.
func (r *running) until(wanted ...string) (records []snapshot.Record) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); len(wanted) > 0; {
		if time.Now().After(deadline) {
			r.t.Fatalf("never sent: %q", wanted)
		}
		r.clock.Step(tick)
		for _, line := range <-r.sent {
			record, err := snapshot.ReadLine(line)
			if err != nil || !record.Snapshot.Live || record.Type.Kind != "Kiln" || record.Key.Namespace.Value != "yard" {
				r.t.Fatalf("sent %s: %v", line, err)
			}
			label := fmt.Sprintf("%s@%d", record.Key.Name, record.Snapshot.Generation)
			if record.Deleted {
				label = record.Key.Name + " deleted"
			}
			records, wanted = append(records, record), slices.DeleteFunc(wanted, func(w string) bool { return w == label })
		}
	}
	return records
}

func TestChangesAndDeletionsAreSent(t *testing.T) {
	s := newAPIServer(t)
	s.put("big", "1", "glazer")
	r := run(t, s)
	r.until("big@1")
	s.put("small", "2", "glazer")
	s.remove("big")
	r.until("small@2", "big deleted")
}

func TestAnExpiredWatchListsAgain(t *testing.T) {
	s := newAPIServer(t)
	s.put("big", "1", "glazer")
	r := run(t, s)
	r.until("big@1")
	s.change(func() {
		s.kilns, s.events, s.oldest = map[string]string{"new": kiln("new", "2", "glazer", "True", 2)}, append(s.events, ""), 2
	})
	r.until("big deleted", "new@2")
}

func TestARestartLosesNoDeletion(t *testing.T) {
	s := newAPIServer(t)
	s.put("big", "1", "glazer")
	s.put("small", "2", "glazer")
	r := run(t, s)
	r.until("big@1", "small@2")
	s.change(func() { s.down = true })
	r.hear("retrying")
	s.remove("big")
	s.remove("small")
	s.put("small", "3", "glazer")
	s.change(func() { s.down, s.oldest = false, len(s.events) })
	records := r.until("big deleted", "small deleted", "small@5")
	r.hear("again")
	records = slices.DeleteFunc(records, func(r snapshot.Record) bool { return r.Key.Name != "small" })
	if records[len(records)-1].Deleted {
		t.Error("the deletion came after the new object of the same name")
	}
}

func TestEveryVersionOfAHotObjectIsTracked(t *testing.T) {
	s := newAPIServer(t)
	s.put("big", "1", "glazer")
	r := run(t, s)
	r.until("big@1")
	for range 100 {
		s.put("big", "1", "stoker")
		s.put("big", "1", "glazer")
	}
	records := r.until("big@201")
	if flip := records[len(records)-1].Snapshot.Flip; flip == nil || flip.Count != 199 || flip.Field != "spec.glaze" {
		t.Errorf("the flip is %+v", flip)
	}
}

func TestRunEndsWhenSendingFails(t *testing.T) {
	w, err := NewWatcher(t.Context(), optionsFor(newAPIServer(t), "kilns"))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	refused := errors.New("refused")
	if err := w.Run(ctx, func([][]byte) error { return refused }); !errors.Is(err, refused) {
		t.Errorf("got %v", err)
	}
}

func TestNamesAreReadAsKubectlDoes(t *testing.T) {
	s := newAPIServer(t)
	w, err := NewWatcher(t.Context(), optionsFor(s, "kilns", "Kiln", " kn", "studio", "kilns.pottery.test", "kiln.v1.pottery.test", "kn.pottery"))
	if err != nil || len(w.watches) != 1 {
		t.Fatalf("got %+v, %v", w, err)
	}
}

func TestTroubleAtTheStartIsNamed(t *testing.T) {
	for _, test := range []struct{ resource, forbidden, want string }{
		{"ovens", "", `no resource "ovens", unless it is in broken.test/v1`},
		{"kilns.v2.pottery.test", "", "no resource"},
		{"", "", "no resource"},
		{"bindings", "", "no watch on bindings"},
		{"hush", "", "refusing to watch Secrets"},
		{"SECRETS.v1.", "", "refusing to watch Secrets"},
		{"kilns", "list", "not allowed to list kilns.pottery.test in namespace yard"},
		{"kilns", "watch", "not allowed to watch kilns.pottery.test in namespace yard"},
	} {
		s := newAPIServer(t)
		s.change(func() { s.forbidden = test.forbidden })
		if _, err := NewWatcher(t.Context(), optionsFor(s, test.resource)); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%q: got %v, want %q", test.resource, err, test.want)
		}
	}
	s := newAPIServer(t)
	s.Close()
	if _, err := NewWatcher(t.Context(), optionsFor(s, "kilns")); err == nil || !strings.Contains(err.Error(), "cannot read from the API server at 127.0.0.1:") {
		t.Errorf("got %v from a closed server", err)
	}
}
