package worker

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/store/query"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

// run has one pod of an image reconcile an object at a pace, and returns the one problem as of its end.
func (r *fixture) run(t *testing.T, log *logtest.Log, replica int, image string, o logtest.Object, step, from, until time.Duration) model.Problem {
	t.Helper()
	pod := log.Pod("pruner", replica)
	pod.Image = image
	logtest.Every(step, from, until, func(at time.Duration) { pod.Succeed(at, o) })
	r.offset.Store(int64(until))
	r.send(t, "c", log.Body())
	found := r.at(t, until, "c")
	if len(found.Problems) != 1 {
		t.Fatalf("want one problem, got %+v", found.Problems)
	}
	return found.Problems[0]
}

const (
	fast, slow = 500 * time.Millisecond, 10 * time.Second
	// nonstop leaves no pause that could be a timer's.
	nonstop = 200 * time.Millisecond
	mins    = time.Minute
)

var medlar = logtest.Object{Kind: "Tree", Namespace: "north", Name: "medlar"}

func (r *fixture) triage(t *testing.T, id model.ID, triage model.Triage) {
	t.Helper()
	_, err := r.SetTriage(r.ctx, id, triage)
	must(t, err)
}

func TestAMuteEndsByItself(t *testing.T) {
	t.Parallel()
	r, log := newFixture(t), &logtest.Log{}
	problem := r.run(t, log, 0, "op:v1", quince, fast, 0, 2*mins)
	r.triage(t, problem.ID, model.Triage{State: model.TriageMuted, Reason: "fix on its way", Until: logtest.At(4 * mins)})

	if muted := r.run(t, log, 0, "op:v1", quince, fast, 2*mins, 3*mins); r.alerts(t) || muted.Triage.Reason != "fix on its way" {
		t.Errorf("while muted: %+v", muted)
	}
	if after := r.run(t, log, 0, "op:v1", quince, fast, 3*mins, 4*mins); !r.alerts(t) || after.Triage.State != model.TriageAcknowledged {
		t.Errorf("after the mute: %+v", after)
	}
}

func TestBadTriageIsRefused(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	for name, triage := range map[string]model.Triage{
		"no reason":        {State: model.TriageMuted, Until: logtest.At(time.Hour)},
		"in the past":      {State: model.TriageMuted, Reason: "x", Until: logtest.At(-time.Hour)},
		"for ever":         {State: model.TriageMuted, Reason: "x", Until: logtest.At(400 * day)},
		"regressed":        {State: model.TriageRegressed},
		"a NUL":            {State: model.TriageResolved, Reason: "a\x00"},
		"resolved until…?": {State: model.TriageResolved, Until: logtest.At(time.Hour)},
	} {
		if _, err := r.SetTriage(r.ctx, 1, triage); !errors.Is(err, store.ErrBadTriage) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, err := r.SetTriage(r.ctx, 1, model.Triage{State: model.TriageResolved}); !errors.Is(err, query.ErrNotFound) {
		t.Errorf("an unknown problem: got %v", err)
	}
}

func TestAFixAndItsRegression(t *testing.T) {
	t.Parallel()
	r, log := newFixture(t), &logtest.Log{}
	r.run(t, log, 0, "op:v1", quince, fast, 0, 2*mins)
	r.run(t, log, 1, "op:v2", quince, 50*time.Millisecond, 2*mins, 2*mins+200*time.Millisecond) // its start-up burst
	fixed := r.run(t, log, 1, "op:v2", quince, slow, 3*mins, 8*mins)
	if fixed.FirstSeenIn != "op:v1" || fixed.GoneSince == nil || fixed.GoneSince.Image != "op:v2" || fixed.GoneSince.Passes != 34 {
		t.Fatalf("after the fix: %+v, gone since %+v", fixed, fixed.GoneSince)
	}
	r.triage(t, fixed.ID, model.Triage{State: model.TriageResolved})

	if got := r.run(t, log, 0, "op:v1", medlar, fast, 8*mins, 10*mins); got.Triage.State != model.TriageResolved || r.alerts(t) {
		t.Errorf("a pod still on the old image: %+v", got.Triage)
	}
	got := r.run(t, log, 2, "op:v3", quince, fast, 20*mins, 22*mins)
	if got.Triage.State != model.TriageRegressed || !r.alerts(t) || got.GoneSince != nil || !slices.Equal(got.Images, []string{"op:v1", "op:v3"}) {
		t.Errorf("back in a new image: %+v", got)
	}
}

func TestARollbackIsARegression(t *testing.T) {
	t.Parallel()
	r, log := newFixture(t), &logtest.Log{}
	r.run(t, log, 0, "op:v1", quince, fast, 0, 2*mins)
	r.triage(t, r.run(t, log, 1, "op:v2", quince, slow, 3*mins, 8*mins).ID, model.Triage{State: model.TriageResolved})
	if got := r.run(t, log, 2, "op:v1", quince, fast, 240*mins, 242*mins); got.Triage.State != model.TriageRegressed || got.GoneSince != nil {
		t.Errorf("got %+v", got)
	}
}

func TestResolvingWhatGoesOnDoesNotSilenceIt(t *testing.T) {
	t.Parallel()
	r, log := newFixture(t), &logtest.Log{}
	r.triage(t, r.run(t, log, 0, "op:v1", quince, fast, 0, 2*mins).ID, model.Triage{State: model.TriageResolved})
	if got := r.run(t, log, 0, "op:v1", quince, fast, 2*mins, 2*mins); got.Triage.State != model.TriageResolved {
		t.Errorf("the same lines again: %+v", got.Triage)
	}
	if got := r.run(t, log, 0, "op:v1", quince, fast, 2*mins, 3*mins); got.Triage.State != model.TriageRegressed {
		t.Errorf("new lines: %+v", got.Triage)
	}
}

func TestTriageAndLinksFollowANewCause(t *testing.T) {
	t.Parallel()
	r, log := newFixture(t), &logtest.Log{}
	unknown := r.run(t, log, 0, "op:v1", quince, nonstop, 0, 2*mins)
	r.triage(t, unknown.ID, model.Triage{State: model.TriageMuted, Reason: "known", Until: logtest.At(time.Hour)})

	client := log.Pod("pruner", 0).Client()
	logtest.Every(nonstop, 0, 2*mins, func(at time.Duration) { client.Update(at, quince) })
	known := r.run(t, log, 0, "op:v1", quince, nonstop, 2*mins, 2*mins)
	linked, err := r.Problem(r.ctx, unknown.ID)
	must(t, err)
	if known.Cause != rules.CauseSelfTriggered || r.alerts(t) || linked.ID != known.ID {
		t.Errorf("got %+v; the old link leads to %s", known, linked.ID)
	}
}

func TestTrendFollowsThePace(t *testing.T) {
	t.Parallel()
	r, log := newFixture(t), &logtest.Log{}
	r.run(t, log, 0, "op:v1", quince, nonstop, 0, 2*mins)
	problem := r.run(t, log, 0, "op:v1", quince, nonstop/2, 2*mins, 3*mins)
	trends, err := r.Trends(r.ctx, []model.ID{problem.ID}, 30*mins)
	must(t, err)
	for i, want := range []float64{0, 300, 300, 600, 0} {
		if got := trends[problem.ID][query.TrendSteps-5+i]; got < want-6 || got > want+6 {
			t.Errorf("step %d of the last five is %.1f, want about %.0f", i, got, want)
		}
	}
}

func TestTimelineAddsUpToTheCounts(t *testing.T) {
	t.Parallel()
	r, log := newFixture(t), loopLog(2*mins) // long enough to seal segments
	next := log.Pod("pruner", 1)
	log.Client("mower").Update(3*mins, quince)
	next.Client().Lose(3*mins+time.Millisecond, quince)
	next.Conflict(3*mins, quince)
	next.Fail(4*mins, quince, "the ladder is too short")
	log.Status(quince, logtest.Condition("Ready=True", 0, ""))
	r.offset.Store(int64(5 * mins))
	r.send(t, "c", log.Body())

	detail, err := r.Object(r.ctx, r.at(t, 5*mins, "c").Objects[0].ID, 0)
	must(t, err)
	var got []model.Counts
	for _, lane := range detail.Timeline.Lanes {
		var sum model.Counts
		for i := range model.TimelineSteps {
			sum = sum.Plus(model.Counts{Reconciles: lane.Passes[i], Conflicts: lane.Conflicts[i], Failures: lane.Failures[i], Writes: lane.Writes[i]})
		}
		got = append(got, sum)
	}
	if want := []model.Counts{{Reconciles: 602, Conflicts: 1, Failures: 1}, {Writes: 1}, {Conflicts: 1}}; !slices.Equal(got, want) {
		t.Errorf("lanes: got %+v, want %+v", got, want)
	}
	timeline := detail.Timeline
	if len(timeline.Lanes[0].Restarts) != 1 || timeline.Status == nil || !timeline.Outcomes[0].Failed || len(timeline.Lines) == 0 || timeline.Clipped {
		t.Errorf("restarts %+v, status %+v, outcomes %+v", timeline.Lanes[0].Restarts, timeline.Status, timeline.Outcomes)
	}
}
