package worker

import (
	"fmt"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

const medlars = 100

// orchardPasses is a small request with a pass on quince and on each of the medlars, which are in
// every shard. It also returns how many of those share quince's.
func orchardPasses(at time.Duration) (body []byte, withQuince int64) {
	return written(func(pod *logtest.Pod) {
		pod.NoIDs = true
		pod.Begin(at, quince)
		for n := range medlars {
			medlar := logtest.Object{Kind: "Tree", Namespace: "north", Name: fmt.Sprint("medlar-", n)}
			if pod.Begin(at, medlar); history.NameID("c", medlar.Name)%store.ShardCount == history.NameID("c", quince.Name)%store.ShardCount {
				withQuince++
			}
		}
	}), withQuince
}

func (r *fixture) sweepOnce(t *testing.T) {
	t.Helper()
	_, err := r.newSweeper().sweep(r.ctx, nil)
	must(t, err)
}

func (r *fixture) orchardCounts(t *testing.T) []int64 {
	t.Helper()
	return []int64{r.passes(t, "quince"), r.passes(t, "medlar"), r.number(t, `SELECT sum(lines) FROM sources`)}
}

func TestOnlyASmallRequestIsOneRow(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	body, _ := orchardPasses(0)
	r.send(t, "small", body)
	r.send(t, "large", logtest.Fleet(300, 1000).Body())
	logtest.Expect(t, []int64{1, store.ShardCount}, []int64{
		r.number(t, `SELECT count(*) FROM inbox WHERE cluster = 'small'`), r.number(t, `SELECT count(*) FROM inbox WHERE cluster = 'large'`),
	})
}

func TestASmallRequestWaitsOnlyInPartForAShardThatIsHeld(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	release := r.hold(t, `SELECT FROM shards WHERE shard = $1 FOR UPDATE`, int16(history.NameID("c", quince.Name)%store.ShardCount))
	body, withQuince := orchardPasses(0)
	r.send(t, "c", body)
	r.sweepOnce(t)
	logtest.Expect(t, []int64{0, medlars - withQuince, medlars + 1}, r.orchardCounts(t))

	release()
	r.sweepOnce(t)
	logtest.Expect(t, []int64{1, medlars, medlars + 1}, r.orchardCounts(t))
}

func TestSmallRequestsThatFillSeveralRoundsTakeOneSweep(t *testing.T) {
	t.Parallel()
	const requests = 5
	r := newFixture(t)
	r.fullRound.inboxBytes = 1
	for i := range requests {
		body, _ := orchardPasses(time.Duration(i) * time.Second)
		r.send(t, "c", body)
	}
	r.sweepOnce(t)
	logtest.Expect(t, []int64{requests, requests * medlars, requests * (medlars + 1)}, r.orchardCounts(t))
}

func TestANameThatFailsTakesNoOtherOfItsSmallRequestAlong(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.exec(t, `ALTER TABLE objects ADD CONSTRAINT picky CHECK (name <> 'quince')`)
	body, _ := orchardPasses(0)
	r.send(t, "c", body)
	r.sweepOnce(t)
	logtest.Expect(t, []int64{0, medlars, medlars + 1}, r.orchardCounts(t))
	r.wantAside(t, "batch")
}

// Another replica may be evaluating any of the names just then.
func TestARoundOnUnsortedRowsAloneOnlyPassesThemOn(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	for i, work := range []roundWork{r.evaluateAll, r.isolateFailures, r.queueAllAsSlow} {
		body, _ := orchardPasses(time.Duration(i) * time.Second)
		r.send(t, "c", body)
		_, err := r.newSweeper().round(r.ctx, make(chan struct{}, 1), store.Claim{Shards: []int16{store.Unsorted}}, r.fullRound, work)
		must(t, err)
		logtest.Expect(t, []int64{0, 0}, []int64{
			r.number(t, `SELECT count(*) FROM ledgers`), r.number(t, fmt.Sprint(`SELECT count(*) FROM inbox WHERE slow OR shard = `, store.Unsorted)),
		})
	}
	r.sweepOnce(t)
	logtest.Expect(t, []int64{3, 3 * medlars, 3 * (medlars + 1)}, r.orchardCounts(t))
}

func TestEvidenceThatGoesBackToTheInboxKeepsItsAge(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	body, _ := orchardPasses(0)
	r.send(t, "c", body)
	r.offset.Store(int64(10 * mins))
	for _, shard := range []int16{store.Unsorted, 0} {
		_, err := r.newSweeper().round(r.ctx, make(chan struct{}, 1), store.Claim{Shards: []int16{shard}}, r.fullRound, r.queueAllAsSlow)
		must(t, err)
	}
	behind, err := r.ClustersBehind(r.ctx, 5*mins)
	must(t, err)
	logtest.Expect(t, []string{"c"}, behind)
	logtest.Expect(t, []int64{1, 2}, []int64{
		r.number(t, `SELECT count(DISTINCT arrived) FROM inbox`), r.number(t, `SELECT count(DISTINCT slow) FROM inbox`),
	})
}

func TestABacklogOfSmallRequestsIsSortedAsItArrives(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	body, _ := orchardPasses(0)
	rowsAfterOneMore := func() []int64 {
		_, err := r.Waiting(r.ctx)
		must(t, err)
		r.send(t, "c", body)
		return []int64{r.number(t, `SELECT count(*) FROM inbox WHERE shard = 16`), r.number(t, `SELECT count(*) FROM inbox WHERE shard < 16`)}
	}
	logtest.Expect(t, []int64{1, 0}, rowsAfterOneMore())
	r.exec(t, `INSERT INTO inbox (shard, cluster, arrived, batch) SELECT shard, cluster, arrived, batch FROM inbox, generate_series(2, 2000)`)
	logtest.Expect(t, []int64{2000, store.ShardCount}, rowsAfterOneMore())
	r.sweepOnce(t)
	logtest.Expect(t, []int64{1, 0}, rowsAfterOneMore())
}
