package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/loopwatch/loopwatch/internal/cli/send"
)

// destination returns the server to send to, with the credentials for it.
func (f *flags) destination() (to send.Options, err error) {
	to = send.Options{Server: f.Server, Cluster: f.Cluster}
	if to.Token, err = f.token(); err != nil {
		return to, err
	}
	if to.Token != "" && !f.clusterGiven {
		to.Cluster = "" // The token names it.
	}
	if f.CAFile == "" {
		return to, nil
	}
	if !strings.HasPrefix(strings.ToLower(f.Server), "https://") {
		return to, errors.New("--ca-file needs a --server that starts with https://")
	}
	if to.Client, err = send.ClientTrusting(f.CAFile); err != nil {
		return to, fmt.Errorf("--ca-file: %w", err)
	}
	return to, nil
}
