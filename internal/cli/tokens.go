package cli

import (
	"fmt"
	"strings"
)

// pickToken takes a token from a file in the server's own format, of "CLUSTER TOKEN" lines. It takes
// the cluster's last, which during a rotation is the new one.
func (f *flags) pickToken(content string) (string, error) {
	tokens := map[string]string{}
	var last string
	for line := range strings.Lines(content) {
		words := strings.Fields(line)
		if len(words) == 0 || words[0][0] == '#' {
			continue
		}
		if len(words) == 1 || len(words) > 2 && words[2][0] != '#' {
			clear(tokens)
			break
		}
		tokens[words[0]], last = words[1], words[1]
	}
	switch {
	case len(tokens) == 0:
		return "", fmt.Errorf("--token-file: %s must hold one token and nothing else, or the server's CLUSTER TOKEN lines", f.TokenFile)
	case f.clusterGiven && tokens[f.Cluster] == "":
		return "", fmt.Errorf("--token-file: %s has no token for the cluster %q", f.TokenFile, f.Cluster)
	case f.clusterGiven:
		return tokens[f.Cluster], nil
	case len(tokens) > 1:
		return "", fmt.Errorf("--token-file: %s has tokens for several clusters: name this one with --cluster", f.TokenFile)
	default:
		return last, nil
	}
}
