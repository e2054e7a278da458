package model

import (
	"fmt"
	"regexp"
)

// clusterName is wide enough for kubeconfig context names, EKS's ARNs included.
var clusterName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._:/@-]{0,127}$`)

// CheckClusterName returns an error unless name is valid as the name of a cluster.
func CheckClusterName(name string) error {
	if !clusterName.MatchString(name) {
		return fmt.Errorf("want up to 128 letters, digits and ._:/@-, the first a letter or digit, not %q", name)
	}
	return nil
}
