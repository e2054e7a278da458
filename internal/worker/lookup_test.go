package worker

import (
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

const day = 24 * time.Hour

var sap = logtest.Object{Kind: "Secret", Namespace: "north", Name: "sap"}

func stall(pod *logtest.Pod) { pod.Fail(0, quince, `terminal error: Secret "sap" not found`) }

func TestStallLearnsMuchLaterThatItsSecretExists(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.send(t, "c", written(stall))
	if early := r.at(t, time.Second, "c"); len(early.Incidents) != 0 {
		t.Fatalf("stalled within the minute: %+v", early.Incidents)
	}
	before := only(t, r.at(t, 3*time.Hour, "c"))

	r.send(t, "c", written(func(pod *logtest.Pod) { pod.Client().Create(3*time.Hour, sap) }))
	r.at(t, 3*time.Hour, "c")
	after := only(t, r.at(t, 3*time.Hour+5*time.Minute, "c"))
	if after.ID != before.ID || strings.Contains(before.Summary, "exists by now") || !strings.Contains(after.Summary, "exists by now") {
		t.Errorf("before: %s %s\nafter: %s %s", before.ID, before.Summary, after.ID, after.Summary)
	}
}

func TestLoopLearnsOfItsChildFromAnotherKey(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.offset.Store(int64(3 * time.Minute))
	r.send(t, "c", loopLog(3*time.Minute).Body())
	before := only(t, r.at(t, 3*time.Minute, "c"))

	r.send(t, "c", written(func(pod *logtest.Pod) {
		logtest.Every(200*time.Millisecond, 0, 3*time.Minute, func(at time.Duration) { pod.Client().Update(at, sap) })
	}))
	r.at(t, 3*time.Minute, "c")
	after := only(t, r.at(t, 3*time.Minute+time.Second, "c"))
	if after.ID != before.ID || after.Cause != rules.CauseSelfTriggered || after.Related.Name != sap.Name {
		t.Errorf("got %+v", after)
	}
}

func TestOldStallStaysOpenForAWeekFromItsArrival(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.offset.Store(int64(100 * day))
	r.send(t, "c", written(stall))
	r.at(t, 100*day, "c")
	if got := only(t, r.at(t, 106*day, "c")); got.State != model.StateOpen {
		t.Errorf("after six days it is %s", got.State)
	}
	if got := only(t, r.at(t, 107*day, "c")); got.Ending != model.EndedSilent {
		t.Errorf("after seven days it is %s, ending %q", got.State, got.Ending)
	}
}

func TestSnapshotsDateFromTheirArrival(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	status := func(at time.Duration, claim string) model.Incident {
		log := &logtest.Log{}
		log.Status(quince, logtest.Condition(claim, 0, "no soil"))
		r.offset.Store(int64(at))
		r.send(t, "c", log.Body())
		return only(t, r.at(t, at, "c"))
	}
	first, again, cleared := status(time.Hour, "Stalled=True"), status(2*time.Hour, "Stalled=True"), status(3*time.Hour, "Stalled=False")
	if again.ID != first.ID || again.LastSeen != logtest.At(2*time.Hour) || again.FirstSeen != logtest.At(0) {
		t.Errorf("sent again: %+v", again)
	}
	if cleared.ID != first.ID || cleared.Ending != model.EndedRecovered || cleared.EndedAt != logtest.At(3*time.Hour) {
		t.Errorf("cleared: %+v", cleared)
	}
}
