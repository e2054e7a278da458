package compat

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

// A line that is sent again after an upgrade counts once only if both releases give it
// the same identity. That rests on how the line is cleaned, masked, parsed and hashed.
func TestLinesKeepTheirIdentities(t *testing.T) {
	forEachGolden(t, "testdata/v0.1.0/lines.txt", identities)
}

// Mutes belong to problem ids, which rest on how an error is masked and reduced to its wording.
func TestErrorsKeepTheirProblemIDs(t *testing.T) {
	forEachGolden(t, "testdata/v0.1.0/errors.txt", problemIDs)
}

func identities(t *testing.T, line string) string {
	t.Helper()
	log := &logtest.Log{}
	log.Pod("pruner", 0).Raw(0, line)
	var found []string
	for _, entry := range logtest.Parse(t, log.Body()).Entries {
		for _, o := range entry.Observations {
			text := fmt.Sprintf("%s %s time=%d signature=%s pass=%x line=%x", o.Signature.Action, entry.Key.Path(), o.Time, o.Signature.ID(), o.Pass, o.Line)
			if o.Detail != nil && (!o.Signature.IsBareStep() || o.Detail.Rejected != nil) {
				text += fmt.Sprintf(" echo=%x site=%s", o.Detail.Echo, o.Detail.Site)
			}
			found = append(found, text)
		}
	}
	slices.Sort(found)
	return strings.Join(found, "; ")
}

func problemIDs(t *testing.T, failure string) string {
	t.Helper()
	log := &logtest.Log{}
	pod := log.Pod("pruner", 0)
	logtest.Every(time.Minute, 0, 5*time.Minute, func(at time.Duration) { pod.Fail(at, tree("quince"), failure) })
	var found []string
	for _, i := range detect.Analyse("orchard", []model.Batch{logtest.Parse(t, log.Body())}, rules.Defaults()).Incidents {
		found = append(found, fmt.Sprintf("%s/%s problem=%s incident=%s object=%s", i.Type, i.Cause, i.Problem, i.ID, i.ObjectID))
	}
	return strings.Join(found, "; ")
}

// forEachGolden reads a file of pairs of lines: a quoted input, and its result after a tab.
func forEachGolden(t *testing.T, file string, result func(t *testing.T, input string) string) {
	t.Helper()
	text, err := os.ReadFile(file)
	must(t, err)
	for pair := range slices.Chunk(strings.Split(strings.TrimSpace(string(text)), "\n"), 2) {
		input, err := strconv.Unquote(pair[0])
		must(t, err)
		if want, got := strings.TrimPrefix(pair[1], "\t"), result(t, input); got != want {
			t.Errorf("%s\nwant %s\n got %s", pair[0], want, got)
		}
	}
}
