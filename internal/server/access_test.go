package server

import (
	"encoding/base64"
	"io"
	"net/http"
	"net/netip"
	"os"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"go.uber.org/zap/zaptest"
	"golang.org/x/crypto/bcrypt"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/server/access"
	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
)

func bearer(token string) string { return "Authorization: Bearer " + token }

func basic(nameAndPassword string) string {
	return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(nameAndPassword))
}

// credentials are three tokens for two clusters, and the user ada:tern.
func credentials(t *testing.T) access.Options {
	t.Helper()
	hash, err := bcrypt.GenerateFromPassword([]byte("tern"), bcrypt.MinCost)
	if err != nil {
		t.Fatal(err)
	}
	return access.Options{
		TokensFile:    fileHolding(t, "# shippers\r\neast e1\r\neast e2 # next\r\nwest w1\r\n"),
		BasicAuthFile: fileHolding(t, "ada:"+string(hash)),
	}
}

func ingestRoutes() []string { return []string{"POST /api/v1/logs", "POST /v1/logs"} }

func TestTokensAndPasswordsEachOpenTheirOwnRoutes(t *testing.T) {
	t.Parallel()
	s := start(t, Options{DatabaseURL: pgtest.URL(t), Access: credentials(t)})
	for _, route := range ingestRoutes() {
		for _, token := range []string{"e1", "e2", "w1"} {
			s.with(bearer(token)).expect(route, "", 200)
		}
		for _, header := range []string{"Accept: */*", bearer(""), bearer("e"), bearer("e11"), bearer("east"), basic("ada:tern")} {
			s.with(header).expect(route, "", 401, "ingest token in the Authorization header")
		}
		s.with(bearer("e1")).expect(route+"?cluster=east", "", 200)
		s.with(bearer("e1")).expect(route+"?cluster=west", "", 403, "token is for another cluster")
		s.with(bearer("e1")).expect(route+"?cluster=default", "", 403)
	}
	for token, status := range map[string]int{"e1": 200, "e3": 401} {
		s.with("X-Amz-Firehose-Access-Key: "+token).expect("POST /api/v1/logs", "", status)
	}
	s.with(bearer("w1")).expect("POST /api/v1/logs", passes("bell", 240), 200)
	s.with(bearer("e2"), "Content-Type: application/json").expect("POST /v1/logs", `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"body":{"stringValue":"`+
		strings.ReplaceAll(strings.TrimSpace(passes("can", 1)), `"`, `\"`)+`"}}]}]}]}`, 200)
	s.settle()

	ada := s.with(basic("ada:tern"))
	ada.expect("GET /api/v1/objects?cluster=east", "", 200, `"can"`)
	problem := "/problems/" + list[model.Problem](ada, "problems?cluster=west").Items[0].ID.String()
	for _, route := range []string{"GET /", "GET /sources", "GET " + problem, "GET /api/v1/incidents", "GET /metrics", "POST /api/v1" + problem + "/acknowledge"} {
		ada.expect(route, "", 200)
		for _, header := range []string{"Accept: */*", bearer("w1"), basic("west:w1"), basic("ada:"), basic("bob:tern")} {
			s.with(header).expect(route, "", 401)
		}
	}
	s.expect("POST "+problem+"/triage", "action=resolve", 401)
	ada.expect("GET /api/v1"+problem, "", 200, `"by":"ada"`)
	s.expect("GET /healthz", "", 200)
	s.expect("GET /readyz", "", 200)
}

func TestTokensRotateWithoutARestart(t *testing.T) {
	t.Parallel()
	reread, options := make(chan struct{}, 1), credentials(t)
	logger := zaptest.NewLogger(t, zaptest.WrapOptions(zap.Hooks(func(entry zapcore.Entry) error {
		if entry.Message == "read new credentials" {
			reread <- struct{}{}
		}
		return nil
	})))
	s := start(t, Options{DatabaseURL: pgtest.URL(t), Access: options, Logger: logger})
	if err := os.Rename(fileHolding(t, "east e3"), options.TokensFile); err != nil {
		t.Fatal(err)
	}
	<-reread
	s.with(bearer("e3")).expect("POST /api/v1/logs", "", 200)
	s.with(bearer("e1")).expect("POST /api/v1/logs", "", 401)
}

func TestOnlyATrustedProxyNamesTheUser(t *testing.T) {
	t.Parallel()
	for proxies, status := range map[string]int{"127.0.0.1/32": 200, "127.0.0.2/32": 401} {
		options := credentials(t)
		options.ProxyUserHeader, options.TrustedProxies = "x-user", []netip.Prefix{netip.MustParsePrefix(proxies)}
		s := start(t, Options{DatabaseURL: pgtest.URL(t), Access: options})
		s.with("X-User: grace", "X-Forwarded-For: 127.0.0.2").expect("GET /", "", status)
		s.with("X-User: grace").expect("POST /api/v1/logs", "", 401)
		s.with("X-User: grace", "X-User: ada").expect("GET /", "", 401)
		s.with("X-User: ").expect("GET /", "", 401)
		s.with("X-User: grace", "Host: other.test").expect("GET /", "", 403)
		s.with(basic("ada:tern")).expect("GET /", "", 200)
	}
}

func TestOtherSitesAreRefused(t *testing.T) {
	t.Parallel()
	s := start(t, Options{DatabaseURL: pgtest.URL(t), ExternalURL: "https://watch.test"})
	s.expect("POST /api/v1/logs", passes("bell", 240), 200)
	s.settle()
	problem := "/problems/" + list[model.Problem](s, "problems").Items[0].ID.String()
	for _, route := range append(ingestRoutes(), "POST /api/v1"+problem+"/resolve", "POST "+problem+"/triage") {
		for _, header := range []string{"Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site", "Origin: https://other.test", "Origin: null", "Host: other.test"} {
			s.with(header, "Content-Type: application/x-www-form-urlencoded").expect(route, "action=resolve", 403)
		}
	}
	s.expect("GET /api/v1"+problem, "", 200, `"state":"new"`)
	s.with("Origin: "+s.URL()).expect("POST /api/v1"+problem+"/resolve", "", 200)
	s.with("Sec-Fetch-Site: cross-site").expect("GET "+problem, "", 200) // A link in an alert.
	for host, status := range map[string]int{"other.test": 403, "localhost.other.test": 403, "WATCH.test:443": 200, "localhost:1": 200, "[::1]:1": 200} {
		s.with("Host: "+host).expect("GET /", "", status)
		s.with("Host: "+host).expect("GET /metrics", "", status)
		s.with("Host: "+host).expect("GET /readyz", "", 200)
	}
}

// It only checks the options, and binds nothing.
func TestOffLoopbackNeedsCredentials(t *testing.T) {
	for args, says := range map[string]string{
		"--listen 127.0.0.1:1":                                     "",
		"--listen [::1]:1":                                         "",
		"--listen :1":                                              "send and read",
		"--listen [::]:1 --ingest-tokens-file t":                   "read the pages",
		"--listen 0.0.0.0:1 --basic-auth-file u":                   "send logs",
		"--listen :1 --ingest-tokens-file t --basic-auth-file u":   "",
		"--listen :1 --allow-unauthenticated":                      "",
		"--proxy-user-header X-User":                               "together",
		"--proxy-user-header X-User --trusted-proxies 127.0.0.0/8": "",
		"--tls-cert-file c":                                        "together",
	} {
		options, err := parseOptions(strings.Fields(args), io.Discard, io.Discard)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := options.address(); (err == nil) != (says == "") || err != nil && !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v, want %q", args, err, says)
		}
	}
}

func TestMetricsOnTheirOwnAddressNeedNoCredentials(t *testing.T) {
	t.Parallel()
	s := start(t, Options{DatabaseURL: pgtest.URL(t), Access: credentials(t), MetricsListen: "127.0.0.1:0"})
	s.with(basic("ada:tern")).expect("GET /metrics", "", http.StatusNotFound)
	s.expect("POST /api/v1/logs", "", 401)
	apart := &service{Server: &Server{listener: s.metricsListener}, t: t}
	apart.expect("GET /metrics", "", 200, `code="401"`)
	apart.expect("GET /readyz", "", 200)
	apart.expect("GET /api/v1/incidents", "", 404)
	apart.with("Host: other.test").expect("GET /metrics", "", 403)
}
