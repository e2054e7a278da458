package server

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/cli"
	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
)

func selfSigned(t *testing.T) (certFile, keyFile string) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	cert, certErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, keyErr := x509.MarshalPKCS8PrivateKey(private)
	if err := errors.Join(certErr, keyErr); err != nil {
		t.Fatal(err)
	}
	return fileHolding(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}))),
		fileHolding(t, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
}

func TestIngestSendsOverTLS(t *testing.T) {
	t.Parallel()
	options := credentials(t)
	options.TLSCertFile, options.TLSKeyFile = selfSigned(t)
	other, _ := selfSigned(t)
	s := start(t, Options{DatabaseURL: pgtest.URL(t), Access: options})
	trusting := "--ca-file " + options.TLSCertFile
	for args, says := range map[string]string{
		trusting + " --token w1":                "acknowledged 3 records",
		trusting + " --token w2":                "401",
		trusting + " --token w1 --cluster east": "403",
		"--token w1":                            "certificate",
		"--token w1 --ca-file " + other:         "certificate",
	} {
		var out strings.Builder
		code := cli.Main(t.Context(), strings.Fields(args+" --server "+s.URL()), strings.NewReader(passes("bell", 3)), &out, &out)
		if !strings.Contains(out.String(), says) || (code == 0) != strings.HasPrefix(says, "acknowledged") {
			t.Errorf("%s: got %d %s, want %q", args, code, &out, says)
		}
	}
}
