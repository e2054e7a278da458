package unseen

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/internal/kube/heartbeat"
	"github.com/loopwatch/loopwatch/internal/model"
)

func TestSentences(t *testing.T) {
	const trees = "trees.orchard.test"
	for name, test := range map[string]struct {
		note func(*List)
		want []string
	}{
		"nothing": {func(*List) {}, nil},
		"logs come first": {func(l *List) {
			l.Set("slow", "The API server is slow.")
			l.Denied("watch", trees, "north")
			l.Denied("get", "pods/log", "south")
			l.Denied("get", "pods/log", "north")
		}, []string{
			"May not get pods/log in namespaces north and south, so operators' logs go unread. Ask for get on pods/log.",
			"May not watch trees.orchard.test in namespace north, so faults in them can be missed. Ask for list and watch on trees.orchard.test.",
			"The API server is slow.",
		}},
		"rights in one namespace": {func(l *List) {
			l.Denied("list", "pods", "")
			l.Allowed("list", "pods", "north")
		}, []string{"May not list pods across the cluster, so operators and their logs can be missed except in namespace north. Ask for list and watch on pods."}},
		"many alike": {func(l *List) {
			for i := range 300 {
				resource := fmt.Sprintf("kind%d.group%d.test", i, i%2)
				l.Denied("list", resource, "")
				l.Denied("list", resource, "north")
			}
		}, []string{"May not list 300 resources across the cluster, so faults in them can be missed. " +
			"Ask for list and watch on them, in the API groups group0.test and group1.test."}},
		"granted later": {func(l *List) {
			l.Denied("list", trees, "")
			l.Allowed("list", trees, "north")
			l.Denied("list", trees, "south")
			l.Allowed("list", trees, "")
			l.Denied("get", "pods/log", "north")
			l.Allowed("get", "pods/log", "north")
			l.Set("slow", "The API server is slow.")
			l.Clear("slow")
		}, nil},
		"one sentence under two keys": {func(l *List) {
			l.Set("a", "Old.")
			l.Set("a", "New.")
			l.Set("b", "New.")
		}, []string{"New."}},
	} {
		var list List
		test.note(&list)
		if got := list.Sentences(); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
		beat, err := heartbeat.ReadLine(heartbeat.Line(model.Heartbeat{At: 1 << 60, Unseen: test.want}))
		if err != nil || !slices.Equal(beat.Unseen, test.want) {
			t.Errorf("%s: a heartbeat carries %+v, %v", name, beat, err)
		}
	}
}

func TestWhatDoesNotFitIsOwnedUpTo(t *testing.T) {
	for notes, want := range map[int]string{40: "9 more things", maxNotes + 1: "More went unseen"} {
		var list List
		for i := range notes {
			list.Set(fmt.Sprint(i), fmt.Sprintf("Thing %d.", i))
		}
		if got := list.Sentences(); len(got) != heartbeat.MaxSentences || !strings.HasPrefix(got[len(got)-1], want) || len(list.notes) > maxNotes {
			t.Errorf("%d notes: got %q", notes, got)
		}
	}
}
