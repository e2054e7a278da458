package explain

import (
	"fmt"
	"strings"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

// Kubectl gives a command on an object that is safe to paste into a shell. Names come from
// logs, so a part that is no Kubernetes name is replaced by a placeholder.
func Kubectl(verb string, o model.Object, flags string) string {
	kind := strings.ToLower(o.Label())
	if o.Resource != "" {
		kind = string(o.Resource)
	}
	if kind != "" && o.Group.Value != "" {
		kind += "." + o.Group.Value
	}
	target := safeName(kind, "KIND") + " " + safeName(o.Name, "NAME")
	if o.Namespace.Value != "" || !o.Namespace.Known {
		target += " -n " + safeName(o.Namespace.Value, "NAMESPACE")
	}
	if kube.IsSecret(o.Type) { // Its values must not end up in a terminal or a ticket.
		flags = strings.Replace(flags, "-o yaml", "-o 'jsonpath={.metadata.managedFields}'", 1)
	}
	return strings.TrimSpace(fmt.Sprintf("kubectl %s %s %s", verb, target, flags))
}

func safeName(name, placeholder string) string {
	unsafe := func(r rune) bool { return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789.-_:", r) }
	if name == "" || name[0] == '-' || strings.ContainsFunc(strings.ToLower(name), unsafe) {
		return placeholder
	}
	return name
}

// Pods gives a command that lists the pods of a namespace, or of all if it is not known.
func Pods(namespace string) string {
	if namespace == "" {
		return "kubectl get pods -A"
	}
	return "kubectl get pods -n " + safeName(namespace, "NAMESPACE")
}

// OnPod gives "kubectl logs" or "kubectl describe" for the operator's pod, and says it in words if that is not known.
func OnPod(verb, namespace, pod, flags string) string {
	if pod == "" || namespace == "" {
		return fmt.Sprintf("run %s on the operator's pod", strings.TrimSpace("kubectl "+verb+" "+flags))
	}
	return strings.TrimSpace(fmt.Sprintf("kubectl %s pod/%s -n %s %s", verb, safeName(pod, "POD"), safeName(namespace, "NAMESPACE"), flags))
}
