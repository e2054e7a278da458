package worker

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func (r *fixture) exec(t *testing.T, sql string) {
	t.Helper()
	_, err := r.pool.Exec(r.ctx, sql)
	must(t, err)
}

func (r *fixture) wantAside(t *testing.T, want string) {
	t.Helper()
	var got string
	must(t, r.pool.QueryRow(r.ctx, `SELECT coalesce(string_agg(DISTINCT kind, ' '), '') FROM set_aside`).Scan(&got))
	if got != want {
		t.Errorf("set aside: got %q, want %q", got, want)
	}
}

// sameShardAsQuince is another object in quince's shard.
func sameShardAsQuince() logtest.Object {
	for n, o := 0, quince; ; n++ {
		if o.Name = fmt.Sprint("sloe-", n); history.NameID("c", o.Name)%store.ShardCount == history.NameID("c", quince.Name)%store.ShardCount {
			return o
		}
	}
}

func passesByName(found model.Findings) string {
	passes := map[string]int64{}
	for _, o := range found.Objects {
		passes[strings.Split(o.Name, "-")[0]] = o.Reconciles
	}
	return fmt.Sprint(passes)
}

func bothPass(at time.Duration) []byte {
	return written(func(pod *logtest.Pod) { pod.NoIDs = true; pod.Begin(at, quince); pod.Begin(at, sameShardAsQuince()) })
}

func TestADamagedInboxRowIsSetAside(t *testing.T) {
	t.Parallel()
	for _, damage := range []string{`substr(batch, 1, length(batch) - 9)`, `set_byte(batch, 0, 99)`} {
		r := newFixture(t)
		r.send(t, "c", loopLog(mins).Body())
		r.exec(t, `UPDATE inbox SET batch = `+damage)
		r.send(t, "c", bothPass(0))
		if got := passesByName(r.at(t, mins, "c")); got != "map[quince:1 sloe:1]" {
			t.Errorf("%s: got %s", damage, got)
		}
		r.wantAside(t, "batch")
	}
}

func TestEvidenceThatPostgresRefusesIsKeptAndCanBeQueuedAgain(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.exec(t, `ALTER TABLE objects ADD CONSTRAINT picky CHECK (name <> 'quince')`)
	r.send(t, "c", bothPass(0))
	if got := passesByName(r.at(t, mins, "c")); got != "map[sloe:1]" {
		t.Errorf("got %s", got)
	}
	r.exec(t, `ALTER TABLE objects DROP CONSTRAINT picky`)
	r.exec(t, `WITH back AS (DELETE FROM set_aside WHERE kind = 'batch' RETURNING *)
		INSERT INTO inbox (shard, cluster, arrived, batch) SELECT shard, cluster, at, content FROM back`)
	if got := passesByName(r.at(t, mins, "c")); got != "map[quince:1 sloe:1]" || r.counters(t, "c").Reconciles != 2 {
		t.Errorf("queued again: got %s and %+v", got, r.counters(t, "c"))
	}
}

func TestADamagedHistoryIsSetAside(t *testing.T) {
	t.Parallel()
	const cutHistory = `UPDATE ledgers SET ledger = substr(ledger, 1, 40)`
	for name, c := range map[string]struct {
		damage string
		meet   func(*testing.T, *fixture)
	}{
		"by new lines": {cutHistory, func(*testing.T, *fixture) {}},
		"when due": {cutHistory, func(t *testing.T, r *fixture) {
			r.at(t, time.Hour, "c")
			r.wantAside(t, "incident ledger object segment")
		}},
		"in a segment": {`UPDATE segments SET segment = substr(segment, 1, 40)`, func(*testing.T, *fixture) {}},
		"in its state": {`UPDATE ledgers SET ledger = overlay(ledger PLACING '\xffff' FROM position('Objects' IN ledger) - 2)`, func(*testing.T, *fixture) {}},
		"by retention": {cutHistory, func(t *testing.T, r *fixture) {
			r.offset.Store(int64(2 * day))
			must(t, r.ApplyRetention(r.ctx))
			r.wantAside(t, "incident ledger object segment")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newFixture(t)
			r.offset.Store(int64(3 * mins))
			r.send(t, "c", loopLog(3*mins).Body())
			only(t, r.at(t, 3*mins, "c"))
			r.exec(t, c.damage)
			c.meet(t, r)
			at := time.Second
			if name == "in its state" {
				at = 3 * mins // An earlier line would rewrite the checkpoint.
			}
			r.send(t, "c", bothPass(at))
			found := r.at(t, time.Duration(r.offset.Load()), "c")
			if got := passesByName(found); got != "map[quince:1 sloe:1]" || len(found.Incidents)+len(found.Problems) > 0 {
				t.Errorf("got %s in %+v", got, found)
			}
		})
	}
}

func TestAnOlderReplicaAcknowledgesButLeavesEvaluatingToTheNewer(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.exec(t, `INSERT INTO schema_versions (version) SELECT max(version) + 1 FROM schema_versions`)
	r.send(t, "c", bothPass(0))
	r.exec(t, `UPDATE inbox SET batch = set_byte(batch, 0, 99)`)
	if err := r.Settle(r.ctx); err == nil || !strings.Contains(err.Error(), "run a newer loopwatch") {
		t.Errorf("got %v", err)
	}
	r.wantAside(t, "")
}
