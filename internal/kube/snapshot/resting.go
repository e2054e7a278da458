package snapshot

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/kube/condition"
	"github.com/loopwatch/loopwatch/internal/model"
)

var (
	// sleepingKey matches the annotations that switch a workload off, such as example.com/hibernation.
	sleepingKey = regexp.MustCompile(`(?i)(?:^|/)hibernat(?:e|ed|ion)$`)
	// attemptKind matches the kinds that stand for one attempt, which their owner replaces when it fails.
	attemptKind = regexp.MustCompile(`(?:Request|Order|Challenge|Attempt|Run|Job|Revision)$`)
)

// isAsleep reports whether the spec, an annotation or status says that the workload is switched off.
func (m *manifest) isAsleep() bool {
	var spec struct {
		Hibernate, Hibernated, Stopped, Shutdown bool
		RunStrategy, PowerState                  string
		// These count only where they are stated, so they are kept as written.
		Running, Replicas json.RawMessage
	}
	var status struct{ Phase, State, PrintableStatus, PowerState string }
	// Either may be absent.
	_, _ = decodeLeniently(m.Spec, &spec), decodeLeniently(m.Status, &status)
	for key, value := range m.Metadata.Annotations {
		if sleepingKey.MatchString(key) && isOn(string(value)) && !strings.EqualFold(string(value), `"off"`) {
			return true
		}
	}
	states := []string{spec.RunStrategy, spec.PowerState}
	// A workload that is meant to run may have stopped by a fault.
	if spec.RunStrategy != "Always" && spec.PowerState == "" && string(spec.Running) != "true" {
		states = append(states, status.Phase, status.State, status.PrintableStatus, status.PowerState)
	}
	return spec.Hibernate || spec.Hibernated || spec.Stopped || spec.Shutdown || string(spec.Running) == "false" || string(spec.Replicas) == "0" ||
		slices.ContainsFunc(states, condition.IsSleepingState)
}

// requester returns the controlling owner of an object that stands for one attempt, or nil.
func (m *manifest) requester() *model.Requester {
	for _, owner := range m.Metadata.OwnerReferences {
		if owner.Controller && attemptKind.MatchString(m.Kind) {
			return &model.Requester{Type: typeOf(owner.APIVersion, owner.Kind), Name: owner.Name}
		}
	}
	return nil
}
