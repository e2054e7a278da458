package explain

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/loopwatch/loopwatch/internal/text/wording"
)

// refusal is the API server's answer to a request that RBAC does not allow.
var refusal = regexp.MustCompile(`User \\*"([^"\\]+)\\*" cannot (\w+) resource \\*"([^"\\]+)\\*" in API group \\*"([^"\\]*)\\*"(?: in the namespace \\*"([^"\\]+))?`)

// Refusal is a request that RBAC did not allow. Namespace is empty at the cluster scope.
type Refusal struct {
	User, Verb, Resource, Namespace string
}

// RefusalIn reads the refusal in an error. The resource has its group after a dot.
func RefusalIn(text string) (Refusal, bool) {
	match := refusal.FindStringSubmatch(text)
	if match == nil {
		return Refusal{}, false
	}
	resource, subresource, _ := strings.Cut(match[3], "/")
	resource = strings.TrimSuffix(strings.TrimSuffix(resource+"."+match[4], ".")+"/"+subresource, "/")
	return Refusal{User: match[1], Verb: match[2], Resource: resource, Namespace: match[5]}, true
}

// CanI gives the command that asks whether the request is allowed by now.
func (r Refusal) CanI() string {
	resource, subresource, _ := strings.Cut(r.Resource, "/")
	scope := "-A"
	if r.Namespace != "" {
		scope = "-n " + safeName(r.Namespace, "NAMESPACE")
	}
	if subresource != "" {
		scope = "--subresource " + safeName(subresource, "SUBRESOURCE") + " " + scope
	}
	return fmt.Sprintf("kubectl auth can-i %s %s %s --as %s", safeName(r.Verb, "VERB"), safeName(resource, "RESOURCE"), scope, safeName(r.User, "USER"))
}

// knownErrors are the fixed strings of Kubernetes that call for a step of their own.
var knownErrors = []struct{ text, step string }{
	{"failed calling webhook", "Find the Service behind the webhook, and see whether its pods are ready: kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations -o yaml."},
	{"exceeded quota", "See which quota is used up: kubectl get resourcequota -A."},
	{"no matches for kind", "See whether the kind that it names is installed, and in which version: kubectl api-resources."},
}

var networkSteps = map[wording.NetworkFailure]string{
	wording.NoSuchHost: "Check the host's name in the error, and that its Service or DNS record exists. If it does, see whether the cluster's DNS is ready: " + dnsPods,
	wording.Resolver:   "See whether the cluster's DNS is ready, and that no NetworkPolicy keeps the operator from it: " + dnsPods,
	wording.Dial:       "See whether anything serves the address in the error, and that no NetworkPolicy or firewall blocks it: kubectl get services,endpointslices,networkpolicies -A.",
	wording.Handshake:  "See whether the host in the error completes a TLS handshake, with a valid certificate from a CA that the operator trusts: openssl s_client -connect, with its host and port.",
}

const dnsPods = "kubectl get pods -n kube-system -l k8s-app=kube-dns."

// StepFor gives the first step for an error that Kubernetes or Go's network code words, or else the fallback.
func StepFor(text, fallback string) string {
	if refused, found := RefusalIn(text); found {
		return "Grant the permission that the error names, and check it: " + refused.CanI() + "."
	}
	for _, known := range knownErrors {
		if strings.Contains(text, known.text) {
			return known.step
		}
	}
	failure, _ := wording.NetworkCause(text)
	return cmp.Or(networkSteps[failure], fallback)
}
