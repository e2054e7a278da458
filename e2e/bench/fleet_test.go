package main

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tinylib/msgp/msgp"
)

func smallShape() shape {
	return shape{lines: 30_000, objects: 2000, seed: 7, end: time.Date(2031, 5, 14, 9, 0, 0, 0, time.UTC)}
}

func collect(s shape) (records []record, truth answer) {
	truth = generate(s, func(r record) { records = append(records, r) })
	return records, truth
}

func TestTheTruthIsWhatTheLinesSay(t *testing.T) {
	records, truth := collect(smallShape())
	if err := truth.check(recount(t, records)); err != nil {
		t.Error(err)
	}
}

func recount(t *testing.T, records []record) answer {
	t.Helper()
	got, seen := answer{}, map[string]bool{}
	for _, r := range records {
		if !strings.Contains(r.text, "reconcileID") {
			continue
		}
		var line struct{ Namespace, Name, ReconcileID, Error string }
		if err := json.Unmarshal([]byte(r.text[strings.IndexByte(r.text, '{'):]), &line); err != nil {
			t.Fatalf("%s: %v", r.text, err)
		}
		key := line.Namespace + "/" + line.Name
		c := got[key]
		if !seen[line.ReconcileID] {
			c.passes++
		}
		if line.Error != "" && !seen[line.ReconcileID+line.Error] {
			c.conflicts++
		}
		got[key], seen[line.ReconcileID], seen[line.ReconcileID+line.Error] = c, true, true
	}
	return got
}

func TestTheMixIsAsDocumented(t *testing.T) {
	s := smallShape()
	records, truth := collect(s)
	var unrelated, size, conflicts, hot float64
	for _, r := range records {
		size += float64(len(appendJSON(nil, r)))
		if r.pod.container != "manager" {
			unrelated++
		}
	}
	var busiest []int
	for _, c := range truth {
		conflicts += float64(c.conflicts)
		busiest = append(busiest, c.passes)
	}
	slices.Sort(busiest)
	for _, passes := range busiest[len(busiest)-20:] {
		hot += float64(passes)
	}
	lines, passes := float64(len(records)), float64(truth.passes())
	for _, share := range []struct {
		name              string
		got, want, within float64
	}{
		{"unrelated lines", unrelated / lines, 0.40, 0.01},
		{"bytes a line", size / lines, 650, 20},
		{"passes a line", passes / lines, 0.19, 0.005},
		{"passes of the busiest", hot / passes, 0.30, 0.03},
		{"conflicts a pass", conflicts / passes, 0.03, 0.007},
		{"seconds from the end", records[len(records)-1].time.Sub(s.end).Seconds(), 0, 1},
	} {
		if math.Abs(share.got-share.want) > share.within {
			t.Errorf("%s: got %.3f, want %.3f", share.name, share.got, share.want)
		}
	}
}

func TestTheSeedDecidesTheLog(t *testing.T) {
	s := smallShape()
	s.lines = 500
	first, _ := collect(s)
	again, _ := collect(s)
	s.seed++
	other, _ := collect(s)
	if !reflect.DeepEqual(first, again) || reflect.DeepEqual(first, other) {
		t.Error("want one log for one seed, and another for another")
	}
}

func TestMsgpackHoldsTheSameRecordAsJSON(t *testing.T) {
	s := smallShape()
	s.lines = 2000
	generate(s, func(r record) {
		const arrayAndTime = 11
		var converted bytes.Buffer
		if _, err := msgp.UnmarshalAsJSON(&converted, appendMsgpack(nil, r)[arrayAndTime:]); err != nil {
			t.Fatal(err)
		}
		var got, want map[string]any
		if json.Unmarshal(converted.Bytes(), &got) != nil || json.Unmarshal(appendJSON(nil, r), &want) != nil {
			t.Fatalf("not JSON: %q", r.text)
		}
		if delete(want, "date"); !reflect.DeepEqual(got, want) || got["log"] != r.text {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestBodiesHoldEveryLineWhole(t *testing.T) {
	c, err := generateCorpus(t.TempDir(), jsonLines(), smallShape())
	if err != nil {
		t.Fatal(err)
	}
	log, err := os.ReadFile(c.path)
	if err != nil {
		t.Fatal(err)
	}
	lines := 0
	for _, s := range c.bodies {
		body := log[s.offset:][:s.size]
		if lines += bytes.Count(body, []byte("\n")); !bytes.HasSuffix(body, []byte("\n")) || len(body) > c.bodyBytes+2000 {
			t.Errorf("the body at %d has %d bytes and ends in %q", s.offset, s.size, body[len(body)-1])
		}
	}
	if lines != c.lines {
		t.Errorf("the bodies hold %d of %d lines", lines, c.lines)
	}
}

func TestAWrongAnswerFails(t *testing.T) {
	truth, a, b := answer{"n/a": {2, 1}, "n/b": {3, 0}}, item{"n", "a", 2, 1}, item{"n", "b", 3, 0}
	if err := truth.checkItems([]item{b, a}); err != nil {
		t.Error(err)
	}
	for name, items := range map[string][]item{
		"missing": {a}, "extra": {a, b, {"n", "c", 1, 0}}, "twice": {a, b, b},
		"same total": {{"n", "a", 3, 1}, {"n", "b", 2, 0}}, "conflicts": {{"n", "a", 2, 2}, b},
	} {
		if truth.checkItems(items) == nil {
			t.Errorf("%s: accepted", name)
		}
	}
	if truth.checkPeer(nil, victoriaRow) == nil {
		t.Error("a peer's empty output was accepted")
	}
}
