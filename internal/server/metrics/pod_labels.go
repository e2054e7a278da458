package metrics

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
)

const maxPodLabels = 8

// takenLabels are set by the rules, or by Prometheus for loopwatch's own pod.
var takenLabels = slices.Concat(problemLabels,
	[]string{"alertname", "alertstate", "namespace", "exported_cluster", "job", "instance", "pod", "container", "service", "endpoint"})

var notInLabelName = regexp.MustCompile(`\W`)

// labelName is what Prometheus calls a pod's label. The chart's monitoring.yaml does the same.
func labelName(key string) string { return notInLabelName.ReplaceAllString(key, "_") }

// CheckPodLabels tells why some pod labels cannot be put on alerts.
func CheckPodLabels(keys []string) error {
	if len(keys) > maxPodLabels {
		return fmt.Errorf("want at most %d labels, got %d", maxPodLabels, len(keys))
	}
	taken := slices.Clone(takenLabels)
	for _, key := range keys {
		name := labelName(key)
		switch {
		case !model.IsLabelKey(key):
			return fmt.Errorf("%q is not the key of a label, such as team or app.kubernetes.io/part-of", key)
		case strings.ContainsAny(name[:1], "0123456789_"):
			return fmt.Errorf("%q must begin with a letter to be a label in Prometheus", key)
		case slices.Contains(taken, name):
			return fmt.Errorf("%q would be the label %s, which alerts or their target already have", key, name)
		}
		taken = append(taken, name)
	}
	return nil
}
