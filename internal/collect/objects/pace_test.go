package objects

import (
	"bytes"
	"slices"
	"testing"
	"time"
)

var paceStart = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)

func version(ready string, version int) []byte {
	return []byte(kiln("big", "1", "glazer", ready, version))
}

// listed returns a store that has had its first list.
func listed(objects ...[]byte) *store {
	o := newStore(newMemory(func() time.Time { return paceStart }, newOwners()))
	o.BeginList()
	for _, object := range objects {
		o.Put(object)
	}
	o.EndList()
	return o
}

func TestRepeatsSlowToHourly(t *testing.T) {
	doubling := []int{0, 15, 45, 105, 225, 465, 945, 1905, 3825, 7425}
	for name, test := range map[string]struct {
		ready          string
		changed, stale bool
		want           []int
	}{
		"listed in trouble": {ready: "False", want: doubling},
		"listed healthy":    {ready: "True", want: []int{0, 3600, 7200}},
		"changed":           {ready: "True", changed: true, want: doubling},
		"in an outage":      {ready: "False", stale: true, want: []int{0}},
	} {
		o := listed(version(test.ready, 1))
		if test.changed {
			o.Put(version(test.ready, 2))
		}
		o.stale = test.stale
		var seconds []int
		for second := range 8000 {
			if len(o.takeDue(paceStart.Add(time.Duration(second)*time.Second), false)) > 0 {
				seconds = append(seconds, second)
			}
		}
		if !slices.Equal(seconds, test.want) {
			t.Errorf("%s: sent at %v, want %v", name, seconds, test.want)
		}
	}
}

func TestAHotObjectIsSentEveryTwoSecondsAndLastOfAll(t *testing.T) {
	o, now := listed(), paceStart
	var lines [][]byte
	for n := 1; n <= 100; n++ {
		o.Put(version("True", n))
		lines, now = append(lines, o.takeDue(now, false)...), now.Add(100*time.Millisecond)
	}
	if len(lines) != 5 {
		t.Errorf("sent %d in ten seconds", len(lines))
	}
	if last := o.takeDue(now.Add(-time.Second), true); len(last) != 1 || !bytes.Contains(last[0], []byte(`"generation":100`)) {
		t.Errorf("the last lines are %q", last)
	}
	o.Delete(version("True", 101))
	sent := append(o.takeDue(now.Add(time.Minute), false), o.takeDue(now.Add(time.Hour), false)...)
	if len(sent) != 1 || len(o.entries) != 0 {
		t.Errorf("a deletion sent %q and left %d entries", sent, len(o.entries))
	}
}

func TestADeletionIsSentAgainWhenItsDeadlinesFallDue(t *testing.T) {
	o := listed(bytes.Replace(version("True", 1), []byte(`"uid"`), []byte(`"deletionTimestamp":"2026-03-02T09:00:00Z","uid"`), 1))
	var sent []time.Duration
	for waited := time.Duration(0); waited < 2*time.Hour; waited += time.Second {
		if len(o.takeDue(paceStart.Add(waited), false)) > 0 {
			sent = append(sent, waited)
		}
	}
	for _, deadline := range []time.Duration{10 * time.Minute, 30 * time.Minute} {
		if next, _ := slices.BinarySearch(sent, deadline); sent[next]-deadline > agingRepeat {
			t.Errorf("the first snapshot after %s is at %s", deadline, sent[next])
		}
	}
	if len(sent) > 75 {
		t.Errorf("it was sent %d times: the repeats must slow down", len(sent))
	}
}

func TestAnEventIsSentButNotItsExpiry(t *testing.T) {
	warning := []byte(`{"apiVersion":"v1","kind":"Event","metadata":{"name":"big.1"},"type":"Warning","reason":"FiringFailed",` +
		`"involvedObject":{"kind":"Kiln","name":"big"},"lastTimestamp":"2026-03-02T09:00:00Z"}`)
	o := listed(warning)
	if lines := o.takeDue(paceStart, false); len(lines) != 1 || !bytes.Contains(lines[0], []byte("FiringFailed")) {
		t.Errorf("got %q", lines)
	}
	o.Delete(warning)
	if lines := o.takeDue(paceStart.Add(time.Minute), false); len(lines) != 0 {
		t.Errorf("got %q", lines)
	}
}
