package main

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestALoadsTruthIsWhatItsLinesSay(t *testing.T) {
	for _, l := range (&bench{loadSize: 0.002, steady: 3 * time.Second}).loads() {
		t.Run(l.name, func(t *testing.T) {
			var records []record
			s := newScript(1, l.untimed)
			s.emit = func(r record) { records = append(records, r) }
			if l.stored != nil {
				l.stored(s)
			}
			for n := range max(1, l.steps) {
				l.step(s, n)
			}
			if err := s.truth.check(recount(t, records)); err != nil {
				t.Error(err)
			}
			if last := records[len(records)-1].text; strings.Contains(last, `"ts"`) == l.untimed {
				t.Errorf("untimed is %t, and a line is %s", l.untimed, last)
			}
		})
	}
}

func TestSteadyTrafficIsPacedInSmallBodies(t *testing.T) {
	c, err := (&bench{shape: smallShape(), steady: 2 * time.Second, dir: t.TempDir()}).steadyLog()
	if err != nil {
		t.Fatal(err)
	}
	if c.lines/100 != 100 || c.bodies[0].size/10_000 != 16 || c.over != 2*time.Second || c.pollInterval() < time.Second {
		t.Errorf("got %d lines over %s in bodies of %d bytes, polled every %s", c.lines, c.over, c.bodies[0].size, c.pollInterval())
	}
}

func TestFlushedTrafficIsSentOnceASecond(t *testing.T) {
	c, err := (&bench{shape: smallShape(), steady: 3 * time.Second, dir: t.TempDir()}).flushedLog()
	if err != nil {
		t.Fatal(err)
	}
	var due []time.Duration
	for body := range c.bodies {
		due = append(due, c.dueAfter(body))
	}
	if due = slices.Compact(due); !slices.Equal(due, []time.Duration{0, time.Second, 2 * time.Second}) {
		t.Errorf("bodies are due after %v", due)
	}
}

func TestAFolderIsOneRecording(t *testing.T) {
	folder := t.TempDir()
	var packed bytes.Buffer
	_, err := writeBody(&packed, []byte("two\nthree\n"), true)
	if err := errors.Join(err, os.Mkdir(filepath.Join(folder, "b"), 0o700),
		os.WriteFile(filepath.Join(folder, "a.log"), []byte("one"), 0o600),
		os.WriteFile(filepath.Join(folder, "b", "c.log.gz"), packed.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{folder: "one\ntwo\nthree\n", filepath.Join(folder, "a.log"): "one\n"} {
		c, err := recordedCorpus(t.TempDir(), path)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := os.ReadFile(c.path); err != nil || string(got) != want {
			t.Errorf("%s: got %q (%v), want %q", path, got, err, want)
		}
	}
}

func TestOnlyTheExactCountEndsTheWait(t *testing.T) {
	for last, right := range map[int]bool{9: true, 10: false} {
		replies := []int{0, 4, 4, last}
		err := awaitPasses(t.Context(), func(context.Context) (got int, _ error) {
			got, replies = replies[0], replies[1:]
			return got, nil
		}, 9, 0)
		if (err == nil) != right || len(replies) > 0 {
			t.Errorf("ending at %d of 9: got %v, with %v unread", last, err, replies)
		}
	}
}

func TestAChosenJobBringsItsBaseline(t *testing.T) {
	jobs, err := choose((&bench{scale: 10}).jobList(), "old-incidents,server-scaled")
	if want := []string{"server", "server-scaled", "old-incidents", "no-old-incidents"}; err != nil || !slices.Equal(jobNames(jobs), want) {
		t.Errorf("got %v (%v), want %v", jobNames(jobs), err, want)
	}
}

func TestSteadyJobsAreComparedByCPUAndAFailedOneShowsNoFigure(t *testing.T) {
	jobs := (&bench{}).steadyJobs()[:2]
	jobs[0].samples = []sample{{wall: time.Minute, cpu: 6 * time.Second}}
	jobs[1].samples = []sample{{wall: time.Minute, cpu: 2 * time.Second}}
	var good, failed strings.Builder
	printTables(&good, jobs)
	jobs[1].err = errors.New("wrong answer")
	printTables(&failed, jobs)
	if !strings.Contains(good.String(), "| 6.00 | 3.00 × VictoriaLogs |") {
		t.Errorf("no ratio of CPU time in %s", &good)
	}
	if !strings.Contains(failed.String(), "VictoriaLogs | failed |") || strings.Contains(failed.String(), "×") {
		t.Errorf("a failed job was used in %s", &failed)
	}
}
