package main

import (
	"fmt"
	"regexp"
	"strconv"
)

type counts struct{ passes, conflicts int }

// answer holds the counts of each namespace/name, which the generator never uses twice.
type answer map[string]counts

func (a answer) add(o object, more counts) {
	c := a[o.key()]
	a[o.key()] = counts{c.passes + more.passes, c.conflicts + more.conflicts}
}

func (a answer) passes() (total int) {
	for _, c := range a {
		total += c.passes
	}
	return total
}

// withoutConflicts is what a peer has to find.
func (a answer) withoutConflicts() answer {
	passes := make(answer, len(a))
	for key, c := range a {
		passes[key] = counts{passes: c.passes}
	}
	return passes
}

func (a answer) check(got answer) error {
	for key, want := range a {
		if got[key] != want {
			return fmt.Errorf("wrong answer for %s: got %+v, want %+v", key, got[key], want)
		}
	}
	if len(got) != len(a) {
		return fmt.Errorf("wrong answer: got %d objects, want %d", len(got), len(a))
	}
	return nil
}

// item is an object in loopwatch's JSON.
type item struct {
	Namespace, Name       string
	Reconciles, Conflicts int
}

func (a answer) checkItems(items []item) error {
	got := answer{}
	for _, i := range items {
		got[i.Namespace+"/"+i.Name] = counts{i.Reconciles, i.Conflicts}
	}
	if len(got) != len(items) {
		return fmt.Errorf("wrong answer: %d objects are listed twice", len(items)-len(got))
	}
	return a.check(got)
}

// checkPeer reads a peer's output with a pattern whose groups are ns, name and passes.
func (a answer) checkPeer(output []byte, pattern string) error {
	row, got := regexp.MustCompile(pattern), answer{}
	for _, match := range row.FindAllSubmatch(output, -1) {
		group := func(name string) string { return string(match[row.SubexpIndex(name)]) }
		passes, err := strconv.Atoi(group("passes"))
		if err != nil {
			return err
		}
		got[group("ns")+"/"+group("name")] = counts{passes: passes}
	}
	return a.withoutConflicts().check(got)
}
