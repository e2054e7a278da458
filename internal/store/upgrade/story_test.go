package upgrade

import (
	"fmt"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/logtest"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/pgtest"
	"github.com/loopwatch/loopwatch/internal/store"
)

// The story's troubles begin two days after logtest.Start, and its dump is taken in their midst.
const (
	troubleAt = 48 * time.Hour
	dumpAt    = troubleAt + 6*time.Minute
	nextAt    = dumpAt + time.Minute
)

func tree(name string) logtest.Object {
	return logtest.Object{Kind: "Tree", Namespace: "north", Name: name}
}

func troubles(log *logtest.Log, from, until time.Duration) []byte {
	before := len(log.Body())
	pod := log.Pod("pruner", 0)
	logtest.Every(time.Second, from, until, func(at time.Duration) { pod.Succeed(at, tree("looping")) })
	logtest.Every(10*time.Second, from, until, func(at time.Duration) {
		pod.Fail(at, tree("failing"), "the ladder is too short")
		log.Client("mower").Update(at, tree("contested"))
		pod.Client().Lose(at+time.Millisecond, tree("contested"))
		pod.Conflict(at, tree("contested"))
	})
	pod.Succeed(from, tree("dormant"))
	if from == troubleAt {
		client := pod.Client()
		client.Subresource, client.Status = "status", `{"ripe":false,"conditions":[{"type":"Ripe","status":"True"}]}`
		client.Update(from, tree("muddled"))
	}
	return log.Body()[before:]
}

// sequel is what is sent after a dump, and what the API answers before and after that.
type sequel struct {
	DumpedAt, NextAt time.Time
	// Repeats were all sent before the dump. Next are new lines, one of them late.
	Repeats, Next         string
	Dumped, Judged, Later answers
	// Migrations are the SHA-256 sums of the files that the dump has applied.
	Migrations map[string]string
}

// tell fills a database with one of everything that is stored.
func tell(t *testing.T) (*database, *sequel) {
	t.Helper()
	d, log := open(t, pgtest.URL(t), logtest.Start.Add(time.Minute)), &logtest.Log{}
	pod := log.Pod("pruner", 0)
	pod.Succeed(0, tree("dormant"))
	pod.Fail(0, tree("stuck"), `terminal error: Secret "sap" not found`)
	d.send(log.Body())
	d.settle()

	d.now = logtest.Start.Add(dumpAt)
	d.settle()
	must(t, d.Tidy(t.Context()))
	judged := troubles(log, troubleAt, dumpAt-10*time.Second)
	d.send(judged)
	d.settle()
	for kind, triage := range map[model.IncidentType]model.Triage{
		model.TypeHotLoop: {State: model.TriageAcknowledged, By: "on-call"},
		model.TypeStalled: {State: model.TriageMuted, Reason: "sap is on order", Until: logtest.At(dumpAt + time.Hour)},
	} {
		problems, err := d.Problems(t.Context(), store.Query{Filter: store.Filter{Type: kind}})
		must(t, err)
		for _, problem := range problems.Items {
			_, err := d.SetTriage(t.Context(), problem.ID, triage)
			must(t, err)
		}
	}
	waiting := troubles(log, dumpAt-10*time.Second, dumpAt)
	d.send(waiting)

	wanted := []string{"inbox", "segments", "ledgers WHERE compact", "problems WHERE triage = 'muted'", "problems WHERE triage = 'acknowledged'"}
	for _, kind := range model.IncidentTypes() {
		wanted = append(wanted, fmt.Sprintf("incidents WHERE current_severity > 0 AND type = '%s'", kind))
	}
	for _, rows := range wanted {
		if d.count(rows) == 0 {
			t.Fatalf("the story leaves no %s", rows)
		}
	}
	next, late := troubles(log, dumpAt, nextAt), &logtest.Log{}
	latePod := late.Pod("pruner", 0)
	latePod.NoIDs = true
	latePod.Succeed(troubleAt+1500*time.Millisecond, tree("looping"))
	latePod.Succeed(dumpAt, tree("stuck"))
	return d, &sequel{
		DumpedAt: d.now, NextAt: logtest.Start.Add(nextAt),
		Repeats: string(judged) + string(waiting), Next: string(next) + string(late.Body()),
	}
}

// play takes a database on from its dump, and shows each stage's answers beside the sequel's.
func (s *sequel) play(d *database, stage func(name string, want *answers, got answers)) {
	d.t.Helper()
	stage("as dumped", &s.Dumped, d.answers())
	d.settle()
	stage("with the inbox judged", &s.Judged, d.answers())
	d.send([]byte(s.Repeats))
	d.settle()
	if diff := differences(s.Judged, d.answers(), lasting); diff != "" {
		d.t.Errorf("repeats were counted:\n%s", diff)
	}
	d.now = s.NextAt
	d.send([]byte(s.Next))
	d.settle()
	must(d.t, d.Tidy(d.t.Context()))
	stage("after the next lines", &s.Later, d.answers())
	if aside := d.count("set_aside"); aside > 0 {
		d.t.Errorf("%d rows could not be read", aside)
	}
}

// record fills in the sequel's answers from the database that was dumped.
func (s *sequel) record(d *database) {
	d.t.Helper()
	s.play(d, func(_ string, want *answers, got answers) { *want = got })
	if differences(s.Dumped, s.Judged, lasting) == "" || differences(s.Judged, s.Later, lasting) == "" {
		d.t.Fatal("the inbox or the next lines change nothing")
	}
	for path := range s.Dumped {
		if s.Later[path] == nil {
			d.t.Fatalf("%s did not carry on", path)
		}
	}
}
