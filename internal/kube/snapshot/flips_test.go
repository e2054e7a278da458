package snapshot

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/loopwatch/loopwatch/internal/model"
)

var flipsStart = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)

func managed(manager string, second int, fields string) string {
	at := flipsStart.Add(time.Duration(second) * time.Second).Format(time.RFC3339)
	return fmt.Sprintf(`{"manager":%q,"time":%q,"fieldsV1":%s}`, manager, at, fields)
}

func kilnVersion(labels, body string, entries ...string) string {
	return fmt.Sprintf(`{"apiVersion":"pottery.test/v1","kind":"Kiln","metadata":{"name":"big","labels":{%s},"managedFields":[%s]},%s}`,
		labels, strings.Join(entries, ","), body)
}

func inTurn(i int) string { return []string{"glazer", "stoker"}[i%2] }

func heatSetBy(manager string, second int) string {
	return kilnVersion("", fmt.Sprintf(`"spec":{"heat":%d}`, second),
		managed("creator", second, `{"f:spec":{}}`), managed(manager, second, `{"f:spec":{"f:heat":{}}}`))
}

func TestTrackerFindsFlips(t *testing.T) {
	const tier = `{"f:metadata":{"f:labels":{"f:tier":{}}}}`
	flip := func(field, a, b string, count, first, last int) *model.Flip {
		at := func(second int) model.Time { return model.At(flipsStart.Add(time.Duration(second) * time.Second)) }
		return &model.Flip{Field: field, Managers: [2]string{a, b}, Count: int64(count), First: at(first), Last: at(last)}
	}
	for name, test := range map[string]struct {
		version func(i int) string
		want    *model.Flip
	}{
		"taken in turn": {func(i int) string { return heatSetBy(inTurn(i), i) }, flip("spec.heat", "glazer", "stoker", 12, 2, 13)},
		"one manager":   {func(i int) string { return heatSetBy("stoker", i) }, nil},
		"handed over":   {func(i int) string { return heatSetBy(inTurn(i/7), i) }, nil},
		"far apart":     {func(i int) string { return heatSetBy(inTurn(i), i*121) }, nil},
		"after a pause": {func(i int) string { return heatSetBy(inTurn(i), i+i/10*200) }, flip("spec.heat", "glazer", "stoker", 3, 211, 213)},
		"a Secret": {func(i int) string {
			return strings.NewReplacer("pottery.test/", "", "Kiln", "Secret").Replace(heatSetBy(inTurn(i), i))
		}, nil},
		"in a list's item": {func(i int) string {
			return kilnVersion("", fmt.Sprintf(`"spec":{"shelves":[{"name":"top","load":%d}]}`, i%2),
				managed(inTurn(i), i, `{"f:spec":{"f:shelves":{"k:{\"name\":\"top\"}":{"f:load":{}}}}}`))
		}, flip("spec.shelves[top].load", "glazer", "stoker", 12, 2, 13)},
		"each its own item of an atomic list": {func(i int) string {
			return kilnVersion("", fmt.Sprintf(`"status":{"conditions":[{"type":"Hot","reason":"%d"},{"type":"Glazed","reason":"%d"}]}`, i/2, (i+1)/2),
				managed(inTurn(i), i, `{"f:status":{"f:conditions":{}}}`))
		}, nil},
		"added and removed": {func(i int) string {
			other := managed("stoker", i-i%2, `{"f:spec":{"f:heat":{}}}`)
			if body := fmt.Sprintf(`"spec":{"heat":%d}`, i/2); i%2 == 0 {
				return kilnVersion("", body, other)
			}
			return kilnVersion(`"tier":"a"`, fmt.Sprintf(`"spec":{"heat":%d}`, i/2), other, managed("glazer", i, tier))
		}, flip("metadata.labels.tier", "glazer", "stoker", 12, 2, 13)},
		"removed without a trace": {func(i int) string {
			if other := managed("creator", -3600, `{"f:spec":{}}`); i%2 == 0 {
				return kilnVersion("", `"spec":{}`, other)
			}
			return kilnVersion(`"tier":"a"`, `"spec":{}`, managed("glazer", i, tier))
		}, flip("metadata.labels.tier", unnamed, "glazer", 12, 1, 13)},
	} {
		t.Run(name, func(t *testing.T) {
			var tracker Tracker
			var last Record
			for i := range 14 {
				var err error
				if last, err = tracker.Observe([]byte(test.version(i))); err != nil {
					t.Fatal(err)
				}
			}
			if diff := cmp.Diff(test.want, last.Snapshot.Flip); diff != "" {
				t.Error(diff)
			}
			if tracker.Forget(last); tracker.weight != 0 || len(tracker.objects) != 0 {
				t.Errorf("Forget left a weight of %d", tracker.weight)
			}
		})
	}
}

func TestTrackerOverItsBudgetForgetsTheLeastRecentlyChanged(t *testing.T) {
	var tracker Tracker
	leaves := make([]leaf, maxLeaves)
	object := func(i int) model.Object { return model.Object{Key: model.Key{Name: fmt.Sprint(i)}} }
	for i := range 1000 {
		tracker.keep(&objectHistory{object: object(i), leaves: leaves})
	}
	if tracker.weight > trackerBudget || tracker.objects[object(0)] != nil || tracker.objects[object(999)] == nil {
		t.Errorf("kept %d objects with a weight of %d", len(tracker.objects), tracker.weight)
	}
}
