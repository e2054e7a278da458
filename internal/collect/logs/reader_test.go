package logs

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/loopwatch/loopwatch/internal/intake"
)

func TestReadsBackToSinceAndThenLive(t *testing.T) {
	run(t, 0, func(f *fixture) {
		f.printAt(time.Now().Add(-time.Hour), "a", "too old")
		f.printAt(time.Now().Add(-10*time.Minute), "a", "before the restart")
		f.restart("a")
		f.print("a", "started")
		f.set(running("a", 1))
		f.print("a", "live")
		pass(200 * time.Millisecond)
		f.wantLines("a", "before the restart", "started", "live")
		f.stop()
		f.wantUnseen()
	})
}

func TestACutStreamLosesAndRepeatsNothing(t *testing.T) {
	for cutAfter := 1; cutAfter < 400; cutAfter += 13 {
		run(t, 0, func(f *fixture) {
			f.cutAfter = cutAfter
			f.print("a")
			f.set(running("a", 0))
			var want []string
			for i := range 40 {
				// Equal lines of one time, and then a line that the other stream stamped earlier.
				lines := []string{"same", fmt.Sprint("line ", i), "same", "same", "stamped earlier"}
				f.print("a", lines[:4]...)
				f.printAt(time.Now().Add(-time.Millisecond), "a", lines[4])
				want = append(want, lines...)
				pass(250 * time.Millisecond)
			}
			pass(turnEvery)
			f.wantLines("a", want...)
			f.wantUnseen()
		})
	}
}

func TestACutDoesNotLoseTheEndOfThePreviousContainer(t *testing.T) {
	run(t, 0, func(f *fixture) {
		f.cutAfter = 150
		want := []string{"one", "two", "three", "four", "panic: boom"}
		for _, text := range want {
			f.print("a", text)
			pass(2 * time.Second)
		}
		f.restart("a")
		f.print("a", "started")
		f.set(running("a", 1))
		f.wantLines("a", append(want, "started")...)
	})
}

func TestAStreamThatStallsAtARotationIsOpenedAgain(t *testing.T) {
	run(t, 0, func(f *fixture) {
		f.print("a")
		f.set(running("a", 0))
		f.print("a", "old file")
		pass(time.Second)
		f.rotate("a")
		f.print("a", "new file")
		pass(minQuiet)
		f.wantLines("a", "old file", "new file")
		f.wantUnseen()
	})
}

func TestAQuietLogCostsFewRequests(t *testing.T) {
	run(t, 0, func(f *fixture) {
		f.print("a", "started")
		f.set(running("a", 0))
		pass(time.Hour)
		f.stop()
		f.wantLines("a", "started")
		if f.requests > 40 {
			t.Errorf("made %d requests in an hour", f.requests)
		}
	})
}

func TestACrashIsReadAlthoughThePodShowsTheRestartLate(t *testing.T) {
	run(t, 2, func(f *fixture) {
		f.print("followed")
		f.set(running("followed", 0))
		f.print("a", "started")
		f.set(running("followed", 0), running("a", 0))
		f.print("a", "panic: boom")
		pass(time.Second)
		f.restart("a")
		f.print("a", "started again")
		pass(turnEvery)
		f.set(running("followed", 0), running("a", 1))
		f.wantLines("a", "started", "panic: boom", "started again")
		f.wantUnseen()
	})
}

func TestACrashLoopIsReadOnce(t *testing.T) {
	run(t, 0, func(f *fixture) {
		var want []string
		for restarts := range 4 {
			lines := []string{fmt.Sprint("start ", restarts), "panic: boom"}
			want = append(want, lines...)
			f.change("a", func(p *podLog) { p.current = &logFile{} })
			f.print("a", lines...)
			// During the back-off, the kubelet serves the same file as current and as previous.
			f.change("a", func(p *podLog) { p.current.ended, p.previous = true, p.current })
			waiting := running("a", restarts)
			waiting.Running = false
			f.set(waiting)
			pass(2 * time.Minute)
		}
		f.wantLines("a", want...)
		f.wantUnseen()
	})
}

func TestLogsBeyondTheLimitTakeTurns(t *testing.T) {
	run(t, 5, func(f *fixture) {
		var all []Container
		for i := range 30 {
			all = append(all, running(fmt.Sprint("pod-", i), 0))
			f.print(all[i].Pod, "one")
		}
		f.set(all...)
		for _, c := range all {
			f.print(c.Pod, "two")
		}
		pass(turnEvery)
		f.stop()
		for _, c := range all {
			f.wantLines(c.Pod, "one", "two")
		}
		if f.mostOpen != 5 || f.open != 0 {
			t.Errorf("%d streams were open at once, and %d still are", f.mostOpen, f.open)
		}
	})
}

func TestLinesLostToARotationAreReported(t *testing.T) {
	run(t, 0, func(f *fixture) {
		f.refuseWith(func(params url.Values) (string, error) {
			if params.Has("follow") {
				return "failed to create fsnotify watcher: too many open files", nil
			}
			return "", nil
		})
		f.print("a", "one")
		f.set(running("a", 0))
		pass(time.Minute)
		f.print("a", "two")
		pass(turnEvery)
		f.wantLines("a", "one", "two")
		f.wantUnseen()

		f.print("a", "lost")
		f.rotate("a")
		f.print("a", "three")
		pass(turnEvery + time.Second)
		f.wantLines("a", "one", "two", "three")
		f.wantUnseen("Lines of ops/a may be missing")
		pass(reportLossFor)
		f.wantUnseen()
	})
}

func TestARotationDuringAnOutageIsReported(t *testing.T) {
	run(t, 0, func(f *fixture) {
		f.print("a")
		f.set(running("a", 0))
		f.print("a", "one")
		f.refuseWith(func(url.Values) (string, error) { return "", errors.New("connection refused") })
		pass(time.Minute)
		f.print("a", "lost")
		f.rotate("a")
		f.print("a", "two")
		f.refuseWith(nil)
		pass(maxPause)
		f.wantLines("a", "one", "two")
		f.wantUnseen("Lines of ops/a may be missing")
	})
}

func TestADenialEndsWithItsPod(t *testing.T) {
	run(t, 0, func(f *fixture) {
		f.refuseWith(func(url.Values) (string, error) {
			return "", apierrors.NewForbidden(schema.GroupResource{Resource: "pods"}, "a", errors.New("no"))
		})
		f.set(running("a", 0))
		f.wantUnseen("pods/log")
		f.set()
		f.wantUnseen()
	})
}

func TestFailuresAreReportedUntilTheyEnd(t *testing.T) {
	pods := schema.GroupResource{Resource: "pods"}
	for want, refuse := range map[string]func(url.Values) (string, error){
		"pods/log": func(url.Values) (string, error) { return "", apierrors.NewForbidden(pods, "a", errors.New("no")) },
		"Could not read the log of ops/a and ops/b: for the first, dial tcp: 100% refused.": func(url.Values) (string, error) {
			return "", errors.New("dial tcp: 100% refused")
		},
		"resource=nodes": func(url.Values) (string, error) {
			return "", apierrors.NewForbidden(pods, "a", errors.New("Forbidden (user=kube-apiserver, verb=get, resource=nodes, subresource=proxy)"))
		},
		"its node node-7 is gone": func(url.Values) (string, error) { return "", apierrors.NewNotFound(pods, "node-7") },
		"unable to retrieve":      func(url.Values) (string, error) { return "unable to retrieve container logs for containerd://0", nil },
		"without timestamps":      func(url.Values) (string, error) { return "a line\n", nil },
	} {
		run(t, 0, func(f *fixture) {
			f.refuseWith(refuse)
			f.print("a", "one")
			f.print("b")
			f.set(running("a", 0), running("b", 0))
			pass(reportAfter)
			f.wantUnseen(want)
			wasReading := f.Reading()
			f.refuseWith(nil)
			pass(maxPause)
			if wasReading || !f.Reading() {
				t.Errorf("%s: Reading gave %t while it failed, and %t after", want, wasReading, f.Reading())
			}
			f.wantLines("a", "one")
			f.wantUnseen()
		})
	}
}

func TestAShortRunReportsWhatItCouldNotRead(t *testing.T) {
	run(t, 0, func(f *fixture) {
		f.refuseWith(func(url.Values) (string, error) { return "", apierrors.NewBadRequest("not available") })
		notStarted := running("pending", 0)
		notStarted.Running, notStarted.ID = false, ""
		f.set(running("a", 0), notStarted)
		f.wantUnseen()
		f.stop()
		f.wantUnseen("Could not read the log of ops/a: not available.")
	})
}

func TestACrashedContainersUnreadLogIsReported(t *testing.T) {
	for want, refuse := range map[string]func(url.Values) (string, error){
		"its node node-7 is gone": func(url.Values) (string, error) {
			return "", apierrors.NewNotFound(schema.GroupResource{Resource: "pods"}, "node-7")
		},
		"is terminated":      func(url.Values) (string, error) { return "", apierrors.NewBadRequest("is terminated") },
		"unable to retrieve": func(url.Values) (string, error) { return "unable to retrieve container logs", nil },
	} {
		for _, restarts := range []int{0, 9} {
			run(t, 0, func(f *fixture) {
				f.refuseWith(refuse)
				crashed := running("a", restarts)
				crashed.Running = false
				f.set(crashed)
				f.stop()
				f.wantUnseen(want)
			})
		}
	}
}

func TestALogThatIsRemovedAfterItWasReadIsNotMissed(t *testing.T) {
	run(t, 0, func(f *fixture) {
		f.print("a", "panic: boom")
		crashed := running("a", 0)
		crashed.Running = false
		f.set(crashed)
		f.refuseWith(func(url.Values) (string, error) { return "unable to retrieve container logs", nil })
		pass(3 * maxPause)
		f.wantLines("a", "panic: boom")
		f.wantUnseen()
	})
}

func TestARemovedPreviousContainerIsReported(t *testing.T) {
	run(t, 0, func(f *fixture) {
		f.print("a", "started")
		restarted := running("a", 1)
		restarted.PreviousEnded = time.Now().Add(-time.Minute)
		f.set(restarted)
		pass(time.Second)
		f.wantUnseen("Lines of ops/a may be missing")
	})
}

func TestAContainerThatComesBackIsNotReadAgain(t *testing.T) {
	run(t, 0, func(f *fixture) {
		f.print("a", "one")
		f.set(running("a", 0))
		f.set()
		pass(time.Minute)
		f.print("a", "two")
		pass(time.Minute)
		f.wantLines("a", "one")
		f.set(running("a", 0))
		f.wantLines("a", "one", "two")
	})
}

// identities is a sink that identifies each record as the server does.
type identities struct {
	ranker intake.Ranker
	all    []string
}

func (i *identities) Record(r *intake.Record) {
	i.all = append(i.all, fmt.Sprint(i.ranker.Identify(r), r.Frame))
}

func (i *identities) Skip(intake.Fault) {}

func TestLinesAreThoseThatTheNodesFileGives(t *testing.T) {
	run(t, 0, func(f *fixture) {
		at := time.Now().Add(123456789)
		lines := []string{
			`E0102 00:00:00.000001       1 sync.go:40] "Sync failed" err=<`, "\tfirst", "\tsecond", ` > widget="shop/cart"`,
			"\x1b[31mred\x1b[0m\r", "", "twice", "twice", strings.Repeat("long ", 20_000), strings.Repeat("x", 5<<20),
			"panic: boom", "main.run()", "\t/src/main.go:12 +0x1d",
		}
		f.printAt(at, "a", lines...)
		f.set(running("a", 0))
		pass(time.Second)
		f.stop()
		f.wantUnseen("Skipped lines of ops/a")

		var file strings.Builder
		for _, text := range lines {
			fmt.Fprintf(&file, "%s stderr F %s\n", at.Format(time.RFC3339Nano), text)
		}
		var got, want identities
		if err := intake.ReadFile(strings.NewReader(file.String()), "a_ops_manager.log", intake.Limits{}, &want); err != nil {
			t.Fatal(err)
		}
		for i := range f.records {
			got.Record(&f.records[i])
		}
		if len(want.all) != 8 || fmt.Sprint(got.all) != fmt.Sprint(want.all) {
			t.Errorf("got %v, but the file gives %v", got.all, want.all)
		}
	})
}
