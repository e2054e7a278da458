// Package access decides who may send logs, and who may read and triage.
package access

import (
	"context"
	"crypto/tls"
	"errors"
	"net/netip"
	"time"

	"go.uber.org/zap"
)

const reloadInterval = time.Second

// Options are the credentials that a server asks for. The zero Options asks for none.
type Options struct {
	TokensFile    string
	BasicAuthFile string
	// ProxyUserHeader names the user in a request that comes from one of TrustedProxies.
	ProxyUserHeader string
	TrustedProxies  []netip.Prefix
	TLSCertFile     string
	TLSKeyFile      string
	// AllowUnauthenticated leaves open, on any address, whatever has no credentials.
	AllowUnauthenticated bool
}

// Check returns an error if options contradict each other, or if an address other than loopback
// would lack credentials.
func (o Options) Check(loopback bool) error {
	const offLoopback, orElse = "--listen is not a loopback address, so ", ", or --allow-unauthenticated"
	const signIn = "--basic-auth-file or --proxy-user-header"
	switch {
	case (o.ProxyUserHeader == "") != (len(o.TrustedProxies) == 0):
		return errors.New("give --proxy-user-header and --trusted-proxies together")
	case (o.TLSCertFile == "") != (o.TLSKeyFile == ""):
		return errors.New("give --tls-cert-file and --tls-key-file together")
	case loopback || o.AllowUnauthenticated:
		return nil
	case o.TokensFile == "" && !o.signsIn():
		return errors.New(offLoopback + "anyone could send and read logs: give --ingest-tokens-file with " + signIn + orElse)
	case o.TokensFile == "":
		return errors.New(offLoopback + "anyone could send logs: give --ingest-tokens-file" + orElse)
	case !o.signsIn():
		return errors.New(offLoopback + "anyone could read the pages: give " + signIn + orElse)
	}
	return nil
}

func (o Options) signsIn() bool { return o.BasicAuthFile != "" || o.ProxyUserHeader != "" }

// Guard holds the credentials and checks requests against them.
type Guard struct {
	options      Options
	externalHost string
	logger       *zap.Logger

	// Each is nil unless its flag is given.
	tokens      *reloadable[tokens]
	accounts    *reloadable[accounts]
	certificate *reloadable[tls.Certificate]
	files       []*file
	hashing     chan struct{}
}

type file struct {
	flag   string
	reload func() (changed bool, err error)
	// failure is the last one logged.
	failure string
}

// New reads the files. externalHost is the host name in --external-url, or empty.
func New(o Options, externalHost string, logger *zap.Logger) (*Guard, error) {
	g := &Guard{options: o, externalHost: externalHost, logger: logger, hashing: make(chan struct{}, 1)}
	if o.TokensFile != "" {
		g.tokens = newReloadable("--ingest-tokens-file", parseTokens, o.TokensFile)
		g.files = append(g.files, &file{flag: g.tokens.flag, reload: g.tokens.reload})
	}
	if o.BasicAuthFile != "" {
		g.accounts = newReloadable("--basic-auth-file", parseAccounts, o.BasicAuthFile)
		g.files = append(g.files, &file{flag: g.accounts.flag, reload: g.accounts.reload})
	}
	if o.TLSCertFile != "" {
		g.certificate = newReloadable("--tls-cert-file and --tls-key-file", parseCertificate, o.TLSCertFile, o.TLSKeyFile)
		g.files = append(g.files, &file{flag: g.certificate.flag, reload: g.certificate.reload})
	}
	for _, f := range g.files {
		if _, err := f.reload(); err != nil {
			return nil, err
		}
	}
	return g, nil
}

// RunReloads reloads the files when they change, until ctx ends.
func (g *Guard) RunReloads(ctx context.Context) {
	for ticks := time.Tick(reloadInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			g.reload()
		}
	}
}

func (g *Guard) reload() {
	for _, f := range g.files {
		switch changed, err := f.reload(); {
		case err == nil:
			if f.failure = ""; changed {
				g.logger.Info("read new credentials", zap.String("flag", f.flag))
			}
		case err.Error() != f.failure:
			f.failure = err.Error()
			g.logger.Error("keeping the previous credentials", zap.Error(err))
		}
	}
}

func parseCertificate(contents [][]byte) (*tls.Certificate, error) {
	certificate, err := tls.X509KeyPair(contents[0], contents[1])
	return &certificate, err
}

// TLS returns a configuration that serves the latest certificate, or nil for plain HTTP.
func (g *Guard) TLS() *tls.Config {
	if g.certificate == nil {
		return nil
	}
	return &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return g.certificate.current.Load(), nil },
	}
}
