package operators

import (
	"cmp"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/kube"
)

// strength is how sure it is that a workload is an operator. Short of proven, its log is read, and
// nothing is raised unless that proves it.
type strength uint8

const (
	none strength = iota
	// possible and hasOwnAccount are only tried where roles or Leases cannot be read.
	possible
	hasOwnAccount
	likely
	proven
)

// clue is what tells that a workload is an operator. A proof has a reason.
type clue struct {
	strength strength
	reason   string
}

func stronger(a, b clue) clue {
	if cmp.Or(cmp.Compare(a.strength, b.strength), cmp.Compare(a.reason, b.reason)) < 0 {
		return b
	}
	return a
}

// operatorLabels are what the scaffolding tools and the charts of operators put on their pods. An
// empty value stands for any. Brokers and build servers have a "controller" or a "manager" too.
var operatorLabels = []struct {
	key, value string
	strength   strength
}{
	{"control-plane", "controller-manager", proven},
	{"control-plane", "", likely},
	{"app.kubernetes.io/component", "operator", proven},
	{"app.kubernetes.io/component", "controller-manager", proven},
	{"app.kubernetes.io/component", "controller", likely},
	{"app.kubernetes.io/component", "manager", likely},
}

// nameLabels hold a program's name.
var nameLabels = []string{"app.kubernetes.io/name", "app.kubernetes.io/component", "app", "name", "k8s-app"}

// sidecars are the names of containers that run beside an operator and reconcile nothing.
var sidecars = []string{
	"kube-rbac-proxy", "oauth-proxy", "oauth2-proxy", "istio-proxy", "linkerd-proxy", "envoy", "envoy-sidecar", "consul-dataplane", "kuma-sidecar",
	"daprd", "vault-agent", "cloud-sql-proxy", "cloudsql-proxy", "config-reloader", "configmap-reload", "fluent-bit", "otc-container",
}

// withoutSidecars keeps a pod's containers if it has no others.
func withoutSidecars(containers []containerSpec) []containerSpec {
	own := slices.DeleteFunc(slices.Clone(containers), func(c containerSpec) bool {
		return slices.Contains(sidecars, c.Name) || strings.Contains(c.Image, "kube-rbac-proxy")
	})
	if len(own) == 0 {
		return containers
	}
	return own
}

const defaultAccount = "default"

// template is what a pod, or a workload's template for one, tells of its program.
type template struct {
	labelled clue
	account  string
	hasToken bool
}

func templateOf(labels map[string]string, spec podSpec) template {
	t := template{
		account:  cmp.Or(spec.ServiceAccountName, defaultAccount),
		hasToken: spec.AutomountServiceAccountToken == nil || *spec.AutomountServiceAccountToken,
	}
	for _, known := range operatorLabels {
		if value, has := labels[known.key]; has && (known.value == "" || known.value == value) {
			t.labelled = stronger(t.labelled, clue{known.strength, "it has the label " + known.key + "=" + value})
		}
	}
	if slices.ContainsFunc(nameLabels, func(key string) bool { return kube.IsOperatorName(labels[key]) }) {
		t.labelled = stronger(t.labelled, clue{strength: likely})
	}
	return t
}

// group is a workload with its pods and Leases.
type group struct {
	name name
	// workload is nil unless it is a Deployment or a StatefulSet that may be read.
	workload *workload
	pods     []*pod
	leases   []holding
	clue     clue
}

func groupPods(pods map[name]*pod, workloads map[name]*workload) map[name]*group {
	groups := make(map[name]*group, len(workloads))
	for key, w := range workloads {
		groups[key] = &group{name: key, workload: w}
	}
	for key, p := range pods {
		key.name = p.owner
		if groups[key] == nil {
			groups[key] = &group{name: key}
		}
		groups[key].pods = append(groups[key].pods, p)
	}
	return groups
}

// template is that of the first pod by name, or else the workload's.
func (g *group) template() template {
	if len(g.pods) == 0 {
		return g.workload.template
	}
	return slices.MinFunc(g.pods, func(a, b *pod) int { return cmp.Compare(a.name, b.name) }).template
}

func (g *group) account() name { return name{g.name.namespace, g.template().account} }

// isNamed takes [NAMESPACE/]NAME, where the name is the workload's or a pod's.
func (g *group) isNamed(named string) bool {
	if namespace, rest, qualified := strings.Cut(named, "/"); qualified {
		if named = rest; namespace != g.name.namespace {
			return false
		}
	}
	return named == g.name.name || slices.ContainsFunc(g.pods, func(p *pod) bool { return p.name == named })
}

// identify weighs what the cluster tells of a group. byRole is what its account may do, and
// sharers is how many workloads use that account.
func (g *group) identify(byRole clue, sharers int) clue {
	t := g.template()
	if t.account == defaultAccount || sharers > 1 {
		byRole.strength = min(byRole.strength, likely)
	}
	found := stronger(t.labelled, byRole)
	if kube.IsOperatorName(g.name.name) {
		found = stronger(found, clue{strength: likely})
	}
	if slices.ContainsFunc(g.pods, func(p *pod) bool { return p.isOperand }) {
		found.strength = min(found.strength, likely)
	}
	for _, held := range g.leases {
		// A Lease that names no present pod may have been left by another program of the same name.
		if held.pod != nil || g.workload != nil && !slices.ContainsFunc(g.pods, (*pod).isWorking) {
			found = stronger(found, clue{proven, "it is the holder of the Lease " + held.name.String()})
		} else {
			found = stronger(found, clue{strength: likely})
		}
	}
	switch {
	case found.strength > none || !t.hasToken:
		return found
	case t.account != defaultAccount:
		return clue{strength: hasOwnAccount}
	default:
		return clue{strength: possible}
	}
}
