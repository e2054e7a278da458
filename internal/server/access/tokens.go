package access

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
)

// tokens are kept as digests, so that a comparison takes as long whatever their length.
type tokens []token

type token struct {
	digest  [sha256.Size]byte
	cluster string
}

func parseTokens(contents [][]byte) (*tokens, error) {
	var all tokens
	for number, line := range entries(contents[0]) {
		words := strings.Fields(line)
		if len(words) < 2 || len(words) > 2 && words[2][0] != '#' || words[1][0] == '#' || model.CheckClusterName(words[0]) != nil {
			return nil, fmt.Errorf("line %d: want a cluster's name, a space and a token", number)
		}
		if cluster := all.clusterOf(words[1]); cluster != "" && cluster != words[0] {
			return nil, fmt.Errorf("line %d: another cluster has the same token", number)
		}
		all = append(all, token{digest: sha256.Sum256([]byte(words[1])), cluster: words[0]})
	}
	if len(all) == 0 {
		return nil, errors.New("the file holds no token")
	}
	return &all, nil
}

// clusterOf returns the cluster that a token is bound to, or nothing.
func (all tokens) clusterOf(secret string) (cluster string) {
	digest := sha256.Sum256([]byte(secret))
	for _, known := range all {
		if subtle.ConstantTimeCompare(digest[:], known.digest[:]) == 1 {
			cluster = known.cluster
		}
	}
	return cluster
}

func bearerToken(r *http.Request) string {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return r.Header.Get("X-Amz-Firehose-Access-Key") // Firehose cannot set Authorization.
	}
	return strings.TrimSpace(secret)
}
