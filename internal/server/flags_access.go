package server

import (
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/loopwatch/loopwatch/internal/server/access"
)

type accessFlags struct {
	IngestTokensFile     string   `placeholder:"FILE" help:"Bearer tokens for sending logs, one \"CLUSTER TOKEN\" a line."`
	BasicAuthFile        string   `placeholder:"FILE" help:"Users of the pages and the API, as from htpasswd -B."`
	ProxyUserHeader      string   `placeholder:"NAME" help:"Header in which a trusted proxy names the signed-in user."`
	TrustedProxies       []string `placeholder:"CIDR" help:"Addresses that may set that header."`
	TLSCertFile          string   `name:"tls-cert-file" placeholder:"FILE" help:"Serve HTTPS with this PEM certificate chain."`
	TLSKeyFile           string   `name:"tls-key-file" placeholder:"FILE" help:"The certificate's private key."`
	AllowUnauthenticated bool     `help:"Start off loopback although credentials are missing."`
}

func (f accessFlags) options() (access.Options, error) {
	o := access.Options{
		TokensFile: f.IngestTokensFile, BasicAuthFile: f.BasicAuthFile, ProxyUserHeader: f.ProxyUserHeader,
		TLSCertFile: f.TLSCertFile, TLSKeyFile: f.TLSKeyFile, AllowUnauthenticated: f.AllowUnauthenticated,
	}
	for _, text := range f.TrustedProxies {
		proxies, err := netip.ParsePrefix(strings.TrimSpace(text))
		if err != nil {
			return o, fmt.Errorf("--trusted-proxies: want ranges such as 10.1.0.0/16 or 127.0.0.1/32, not %q", text)
		}
		o.TrustedProxies = append(o.TrustedProxies, proxies)
	}
	return o, nil
}

// urlCredentials finds the user and password in a usage error that quotes a stray argument.
var urlCredentials = regexp.MustCompile(`://.*@`)

// checkDatabaseURL refuses a URL that the driver's errors would quote. They hide a password
// only where they can find it, and an unescaped / ? # or @ makes it part of something else.
func checkDatabaseURL(text string) error {
	if text == "" {
		return nil
	}
	const advice = "--database-url: want postgres://USER:PASSWORD@HOST:PORT/DATABASE, with any / ? # @ % or space in the password percent-encoded"
	if scheme, rest, _ := strings.Cut(text, "://"); scheme == "postgres" || scheme == "postgresql" {
		end := strings.IndexAny(rest, "/?#")
		if path, _, _ := strings.Cut(rest[max(end, 0):], "="); end >= 0 && strings.Contains(path, "@") {
			return errors.New(advice)
		}
	}
	_, err := pgconn.ParseConfig(text)
	if missing, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("--database-url: %w", missing)
	}
	if err != nil {
		return errors.New(advice + ", and valid settings such as sslmode")
	}
	return nil
}
