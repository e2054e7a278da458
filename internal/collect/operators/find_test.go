package operators

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/collect/unseen"
	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestWhatCountsAsAnOperator(t *testing.T) {
	plain, own := podOf(podA, "", "", running), podOf(podA, "", account, running)
	statusRole := roleOf("orchard.test", "trees/status", "patch")
	onNode := `"hostNetwork":true,"nodeName":"node-1"`
	long := strings.Repeat("a", 60) + "-7d9f6c5b48-x2k8q"
	for _, c := range []struct {
		name                      string
		cluster                   []entry
		named                     []string
		rolesDenied, leasesDenied bool
		want                      []strength
	}{
		{name: "an application", cluster: []entry{own}},
		{name: "a Lease", cluster: []entry{plain, leaseOf("l", podA+"_0b1c", "-1s")}, want: []strength{proven}},
		{name: "an identity with a suffix", cluster: []entry{plain, leaseOf("l", podA+"-external-pruner", "-1s")}, want: []strength{proven}},
		{name: "an address", cluster: []entry{podOf(podA, "", "", running+`,"podIP":"10.1.1.7"`), leaseOf("l", "10.1.1.7", "-1s")}, want: []strength{proven}},
		{name: "a hostname that was cut", cluster: []entry{podOf(long, "", "", running), leaseOf("l", long[:63]+"_0b1c", "-1s")}, want: []strength{proven}},
		{name: "one of a node's pods", want: []strength{proven}, cluster: []entry{
			podOf("kube-scheduler-node-1", "", onNode, running), podOf("kube-proxy-x2k8q", "", onNode, running), leaseOf("kube-scheduler", "node-1_0b1c", "-1s"),
		}},
		{name: "a role on status", cluster: []entry{own, bound, statusRole}, want: []strength{proven}},
		{name: "a shared account", cluster: []entry{own, podOf("web-0", "", account, running), bound, statusRole}, want: []strength{likely, likely}},
		{name: "a role that reads status", cluster: []entry{own, bound, roleOf("orchard.test", "trees/status", "get")}},
		{name: "a built-in status", cluster: []entry{own, bound, roleOf("networking.k8s.io", "ingresses/status", "update")}},
		{name: "a wildcard", cluster: []entry{own, bound, roleOf("*", "*", "*")}, want: []strength{likely}},
		{name: "a label", cluster: []entry{podOf(podA, scaffolded, "", running)}, want: []strength{proven}},
		{name: "a chart's hook", cluster: []entry{podOf(podA, scaffolded+`,"ownerReferences":[{"kind":"Job","controller":true}]`, "", running)}, want: []strength{likely}},
		{name: "a name", cluster: []entry{podOf("flight-controller-0", "", "", running)}, want: []strength{likely}},
		{name: "the flag", cluster: []entry{plain}, named: []string{"ops/pruner"}, want: []strength{proven}},
		{name: "the flag for another namespace", cluster: []entry{plain}, named: []string{"shop/pruner"}},
		{name: "no roles to read", cluster: []entry{own, podOf("web-0", "", "", running)}, rolesDenied: true, want: []strength{hasOwnAccount}},
		{name: "nothing to read", cluster: []entry{plain}, rolesDenied: true, leasesDenied: true, want: []strength{possible}},
	} {
		t.Run(c.name, func(t *testing.T) {
			v, f := viewOf(t, c.cluster), finder{named: c.named, unseen: &unseen.List{}}
			v.rolesDenied, v.leasesDenied = c.rolesDenied, c.leasesDenied
			found, _ := f.find(v)
			var got []strength
			for _, g := range found {
				got = append(got, g.clue.strength)
			}
			logtest.Expect(t, c.want, got)
		})
	}
}

func TestWhatOneLookRaises(t *testing.T) {
	lapsed, deployed := leaseOf("l", podA+"_0b1c", "-20m"), deploymentOf(1, "")
	leader, successor := podOf(podA, "", "", running), podOf(podB, "", "", running)
	unavailable := func(since string) entry {
		return deploymentOf(1, fmt.Sprintf(`"conditions":[{"type":"Available","status":"False","lastTransitionTime":"@%s"}]`, since))
	}
	const down, crash = "operator-fault/down critical>critical", "operator-fault/crash critical>critical"
	for _, c := range []struct {
		name, want, says string
		cluster          []entry
	}{
		{name: "a leader and a standby", cluster: []entry{deployed, leader, successor, leaseOf("l", podA+"_0b1c", "-1s")}},
		{name: "a left-over Lease", cluster: []entry{lapsed}},
		{name: "one beside the Lease in use", cluster: []entry{leader, lapsed, leaseOf("new", podA+"_0b1c", "-1s")}},
		{name: "one from a version that elected a leader", cluster: []entry{deployed, successor, lapsed}},
		{name: "scaled to zero", cluster: []entry{deploymentOf(0, ""), lapsed}},
		{name: "just scaled up", cluster: []entry{unavailable("-20s"), podOf(podB, "", "", pulling("-20s")), lapsed}},
		{name: "a rollout that is stuck beside the leader", cluster: []entry{leader, podOf(podB, "", "", pulling("-1h")), leaseOf("l", podA+"_0b1c", "-1s")}},
		{name: "a node that has just woken", cluster: []entry{lapsed, podOf(podA, "", "",
			`"containerStatuses":[{"name":"manager","restartCount":1,"state":{"running":{"startedAt":"@-5s"}}}]`)}},
		{name: "a holder whose clock is behind", cluster: []entry{leader, {"leases", strings.Replace(lapsed.json, `"name"`, `"managedFields":[{"time":"@-2s"}],"name"`, 1)}}},
		{name: "an application that crashes", cluster: []entry{podOf("flight-controller-0", "", "", looping)}},
		{name: "a holder that hangs", cluster: []entry{deployed, leader, lapsed}, want: down, says: "its pod runs, but does not renew the Lease ops/l"},
		{name: "no pod", cluster: []entry{unavailable("-19m"), lapsed}, want: down, says: "it has no pod"},
		{name: "no image", cluster: []entry{deployed, podOf(podB, "", "", pulling("-19m")), lapsed}, want: down, says: "ImagePullBackOff"},
		{name: "no image and no Lease", cluster: []entry{podOf(podB, scaffolded, "", pulling("-19m"))}, want: down, says: "ImagePullBackOff"},
		{name: "out of memory", cluster: []entry{deployed, podOf(podA, "", "", looping), lapsed}, want: crash, says: "ops/pruner ran out of memory"},
		{name: "out of memory with no Lease", cluster: []entry{podOf(podA, scaffolded, "", looping)}, want: crash, says: "restarted 11 times"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := finder{unseen: &unseen.List{}}
			groups, _ := f.find(viewOf(t, c.cluster))
			var lines []byte
			for _, g := range groups {
				lines = append(append(lines, g.status(logtest.Start, time.Time{}).Line()...), '\n')
			}
			found := detect.Analyse("test", []model.Batch{logtest.Parse(t, lines)}, rules.Defaults())
			logtest.Expect(t, c.want, strings.Join(logtest.Incidents(found), ", "))
			if c.want != "" && !strings.Contains(found.Incidents[0].Summary, c.says) {
				t.Errorf("the summary is %q", found.Incidents[0].Summary)
			}
		})
	}
}

func TestARenewalIsDatedByTheAPIServer(t *testing.T) {
	var o leaseObject
	o.Spec.HolderIdentity, o.Spec.LeaseDurationSeconds, o.Spec.RenewTime = podA, 15, logtest.Start.Add(-time.Hour)
	listed := o.Reduce(nil, time.Time{})
	o.Spec.RenewTime = o.Spec.RenewTime.Add(2 * time.Second)
	renewed := o.Reduce(listed, logtest.Start)
	relisted := o.Reduce(renewed, logtest.Start.Add(time.Minute))
	logtest.Expect(t, []bool{false, true, false}, []bool{listed.isHeld(logtest.Start), renewed.isHeld(logtest.Start), relisted.isHeld(logtest.Start.Add(time.Minute))})
}

func TestGuessesAreBounded(t *testing.T) {
	cluster := []entry{podOf(podA, scaffolded, "", running)}
	for i := range maxGuesses + 1 {
		cluster = append(cluster, podOf(fmt.Sprintf("controller%03d-0", i), "", "", running))
	}
	f := finder{unseen: &unseen.List{}}
	found, _ := f.find(viewOf(t, cluster))
	logtest.Expect(t, []any{maxGuesses + 1, "pruner"}, []any{len(found), found[0].name.name})
	logtest.Expect(t, true, strings.Contains(f.unseen.Sentences()[0], "left out: ops/controller100."))
}
