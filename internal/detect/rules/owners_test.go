package rules_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/kube/snapshot"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestOwnersMakeOneStory(t *testing.T) {
	types := map[string]model.Type{
		"quince": {Group: model.Stated(logtest.Group), Kind: "Tree"},
		"bough":  {Group: model.Stated(logtest.Group), Kind: "Branch"},
		"web":    {Group: model.Stated("apps"), Kind: "Deployment"},
		"conf":   {Group: model.Stated(""), Kind: "ConfigMap"},
	}
	watched := func(name, owner string, s model.Snapshot) string {
		if s.Live = true; owner != "" {
			s.Owner = &model.Owner{Type: types[owner], Namespace: "north", Name: owner}
		}
		return string(snapshot.Record{Type: types[name], Key: model.Key{Namespace: model.Stated("north"), Name: name}, Snapshot: s, Taken: logtest.At(2 * minute)}.Line())
	}
	churn := func(field string, count int64, managers ...string) *model.Churn {
		return &model.Churn{Field: field, Managers: managers, Count: count, First: logtest.At(0), Last: logtest.At(2 * minute)}
	}
	loops := func(name, owner, manager string) string {
		return watched(name, owner, model.Snapshot{Rewrites: churn("spec.stamp", 2400, manager)})
	}
	fought := func(owner string, count int64) string {
		return watched("web", owner, model.Snapshot{Reverts: churn("spec.replicas", count, "grafter", "scaler")})
	}
	log := &logtest.Log{}
	passes(log.Pod("pruner", 0), 50*time.Millisecond, 0, 2*minute)
	logged := strings.TrimSpace(string(log.Body()))

	for name, test := range map[string]struct{ lines, want []string }{
		"a loop tells its child's rewrites": {[]string{loops("quince", "", "grafter"), loops("conf", "quince", "grafter")}, []string{"hot-loop quince, see conf"}},
		"and its grandchild's": {
			[]string{loops("quince", "", "grafter"), watched("bough", "quince", model.Snapshot{}), loops("conf", "bough", "grafter")}, []string{"hot-loop quince, see conf"},
		},
		"so does a logged loop":         {[]string{logged, loops("conf", "quince", "manager")}, []string{"hot-loop quince, see conf"}},
		"but not a stranger's":          {[]string{loops("quince", "", "grafter"), loops("conf", "", "grafter")}, []string{"hot-loop conf", "hot-loop quince"}},
		"nor another operator's":        {[]string{loops("quince", "", "grafter"), loops("bough", "quince", "sawyer")}, []string{"hot-loop bough, see quince", "hot-loop quince"}},
		"owners of each other":          {[]string{loops("quince", "bough", "grafter"), loops("bough", "quince", "grafter")}, []string{"hot-loop bough, see quince", "hot-loop quince, see bough"}},
		"a fight tells its family":      {[]string{fought("quince", 600), loops("quince", "", "grafter"), loops("conf", "quince", "grafter")}, []string{"fight web, see quince"}},
		"and its owner's logged loop":   {[]string{fought("quince", 600), logged}, []string{"fight web, see quince"}},
		"a slow fight hides no loop":    {[]string{fought("quince", 8), loops("quince", "", "grafter")}, []string{"fight web, see quince", "hot-loop quince"}},
		"nor does one with no relation": {[]string{fought("", 600), loops("quince", "", "grafter")}, []string{"fight web", "hot-loop quince"}},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, incident := range analyseText(t, test.lines...).Incidents {
				text := string(incident.Type) + " " + incident.Object.Name
				if incident.Related != nil {
					text += ", see " + incident.Related.Name
				}
				got = append(got, text)
			}
			slices.Sort(got)
			logtest.Expect(t, test.want, got)
		})
	}
}
