package operators

import (
	"encoding/json"
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

// The objects below are JSON in which a time is written as "@-5m".
var relativeTime = regexp.MustCompile(`@(-\w+)`)

func resolve(text string, now time.Time) string {
	return relativeTime.ReplaceAllStringFunc(text, func(offset string) string {
		d, _ := time.ParseDuration(offset[1:])
		return now.Add(d).UTC().Format(time.RFC3339)
	})
}

const (
	podA, podB = "pruner-7d9f6c5b48-x2k8q", "pruner-7d9f6c5b48-x2k8z"
	scaffolded = `"labels":{"control-plane":"controller-manager"}`

	running = `"phase":"Running","startTime":"@-9h","conditions":[{"type":"Ready","status":"True"}],
		"containerStatuses":[{"name":"manager","containerID":"c://1","state":{"running":{"startedAt":"@-9h"}}}]`
	looping = `"phase":"Running","startTime":"@-40m","containerStatuses":[{"name":"manager","restartCount":11,
		"state":{"waiting":{"reason":"CrashLoopBackOff","message":"back-off 5m0s restarting failed container=manager"}},
		"lastState":{"terminated":{"reason":"OOMKilled","exitCode":137,"startedAt":"@-70s","finishedAt":"@-1m"}}}]`
)

func pulling(since string) string {
	return fmt.Sprintf(`"phase":"Pending","startTime":"@%s","containerStatuses":[{"name":"manager","state":{"waiting":{"reason":"ImagePullBackOff"}}}]`, since)
}

// entry is one object of a resource.
type entry struct{ resource, json string }

func members(more string) string {
	if more == "" {
		return ""
	}
	return "," + more
}

func podOf(name, metadata, spec, status string) entry {
	return entry{"pods", fmt.Sprintf(`{"metadata":{"namespace":"ops","name":%q%s},
		"spec":{"containers":[{"name":"kube-rbac-proxy"},{"name":"manager"}]%s},"status":{%s}}`, name, members(metadata), members(spec), status)}
}

func leaseOf(name, holder, renewed string) entry {
	return entry{"leases", fmt.Sprintf(`{"metadata":{"namespace":"ops","name":%q},
		"spec":{"holderIdentity":%q,"leaseDurationSeconds":15,"renewTime":"@%s"}}`, name, holder, renewed)}
}

func deploymentOf(replicas int, status string) entry {
	return entry{"deployments", fmt.Sprintf(`{"metadata":{"namespace":"ops","name":"pruner"},"spec":{"replicas":%d},"status":{%s}}`, replicas, status)}
}

func roleOf(group, resource, verb string) entry {
	return entry{"clusterroles", fmt.Sprintf(`{"metadata":{"name":"r"},"rules":[{"apiGroups":[%q],"resources":[%q],"verbs":[%q]}]}`, group, resource, verb)}
}

const account = `"serviceAccountName":"pruner"`

var bound = entry{"rolebindings", `{"metadata":{"namespace":"ops","name":"b"},"roleRef":{"kind":"ClusterRole","name":"r"},
	"subjects":[{"kind":"ServiceAccount","name":"pruner"}]}`}

func rowsOf[Object object[Row], Row any](t *testing.T, resource string, entries []entry) map[name]*Row {
	t.Helper()
	rows := map[name]*Row{}
	for _, e := range entries {
		if e.resource != resource {
			continue
		}
		var o Object
		if err := json.Unmarshal([]byte(resolve(e.json, logtest.Start)), &o); err != nil {
			t.Fatal(err)
		}
		if row := o.Reduce(nil, time.Time{}); row != nil {
			rows[o.key()] = row
		}
	}
	return rows
}

func viewOf(t *testing.T, entries []entry) view {
	t.Helper()
	return view{
		pods: rowsOf[podObject](t, "pods", entries), workloads: rowsOf[workloadObject](t, "deployments", entries),
		leases: rowsOf[leaseObject](t, "leases", entries), roles: rowsOf[roleObject](t, "clusterroles", entries),
		bindings: rowsOf[bindingObject](t, "rolebindings", entries),
	}
}
