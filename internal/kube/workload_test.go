package kube

import "testing"

func TestWorkloadOf(t *testing.T) {
	for pod, want := range map[string]string{
		"kiln-operator-6b8f7d9c54-q7wzp": "kiln-operator", "kiln-0": "kiln", "kiln-agent-x7k2p": "kiln-agent", "kiln-sweep-29012345-b8zzq": "kiln-sweep",
		"kiln-proxy": "kiln-proxy", "kiln-controller-x7k2p": "kiln-controller", "kiln-6b8f7d9c54q7wzp": "kiln", "": "",
	} {
		if got := WorkloadOf(pod); got != want {
			t.Errorf("WorkloadOf(%q) = %q, want %q", pod, got, want)
		}
	}
}
