package e2e

import (
	"slices"
	"testing"

	rbac "k8s.io/api/rbac/v1"
)

func TestHelmCollectorOnlyReadsAndNeverSecrets(t *testing.T) {
	for set, wantsLogs := range map[string]bool{
		"collector.enabled=true":                                                        false,
		"collector.enabled=true,collector.namespace=yard":                               false,
		"collector.enabled=true,collector.logs=true,collector.apiGroups={pottery.test}": true,
	} {
		manifests := stdoutOf(t, helm(t, "template", "loopwatch", chartPath, "--namespace", chartNamespace, minimalValues, "--set", set))
		readsLogs := false
		for _, rule := range manifest[rbac.ClusterRole](t, manifests, "ClusterRole", "loopwatch-collector:"+chartNamespace).Rules {
			verbs := []string{"list", "watch"}
			if slices.Equal(rule.Resources, []string{"pods/log"}) {
				readsLogs, verbs = true, []string{"get"}
			}
			wide := slices.Contains(rule.Resources, "*") && !slices.Equal(rule.APIGroups, []string{"pottery.test"})
			if wide || slices.Contains(rule.Resources, "secrets") || slices.Contains(rule.APIGroups, "*") || !slices.Equal(rule.Verbs, verbs) {
				t.Errorf("%s grants %+v", set, rule)
			}
		}
		if readsLogs != wantsLogs {
			t.Errorf("%s: may it read logs? %t", set, readsLogs)
		}
	}
}
