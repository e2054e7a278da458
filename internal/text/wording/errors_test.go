package wording_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/loopwatch/loopwatch/internal/text/wording"
)

func TestOfError(t *testing.T) {
	for text, want := range map[string]string{
		`lookup mast.sky.test on 10.96.0.10:53: no such host`:  `lookup * on *: no such host`,
		`dial tcp: lookup mast: no such host`:                  `dial tcp: lookup *: no such host`,
		`certificate is valid for a.sky.io, not mast.dune.svc`: `certificate is valid for *, not *`,
		`login failed for user sam (user=sam)`:                 `login failed for user * (user=*)`,
		`sam@sky.name may not fly`:                             `* may not fly`,
		`job winch-bxkqz failed`:                               `job * failed`,
		`user not found`:                                       `user not found`,
		`no such host: giving up`:                              `no such host: giving up`,
		`kites.sky.test "blue" not found`:                      `kites.sky.test * not found`,
		`kites.sky.test is forbidden`:                          `kites.sky.test is forbidden`,
		`spec.tail.name in values.yaml is read-only`:           `spec.tail.name in values.yaml is read-only`,
	} {
		if got := wording.OfError(text); got != want {
			t.Errorf("%q\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestShortenedErrorsKeepTheirCauseAndOneWording(t *testing.T) {
	wordings := map[string]bool{}
	for length := range 30 {
		name := strings.Repeat("é", length+1)
		short := wording.Shorten("fly "+name+": "+strings.Repeat("reel in the line: ", 40)+name+" is torn", 400)
		if len(short) > 400 || !utf8.ValidString(short) || !strings.HasPrefix(short, "fly ") || !strings.HasSuffix(short, " is torn") {
			t.Errorf("got %q", short)
		}
		wordings[wording.OfError(short, name)] = true
	}
	if len(wordings) != 1 {
		t.Errorf("got the wordings %v, want one", wordings)
	}
}

func TestOfProblem(t *testing.T) {
	const get, lookup = `fetch string (key: red): Get "https://mast.sky.test/red": `, "dial tcp: lookup mast.sky.test on 10.96.0.10:53: "
	for text, want := range map[string]string{
		get + lookup + "no such host":                                                    "lookup * on *: no such host",
		get + lookup + "server misbehaving":                                              "lookup * on *: no answer",
		get + lookup + "read udp 10.0.0.2:4001->10.96.0.10:53: i/o timeout":              "lookup * on *: no answer",
		get + lookup + "read udp 10.0.0.2:4001->10.96.0.10:53: read: connection refused": "lookup * on *: no answer",
		get + "dial tcp: lookup mast.sky.test: i/o timeout":                              "lookup * on *: no answer",
		get + "dial tcp 10.0.0.7:443: connect: connection refused":                       "dial tcp *: connect: connection refused",
		get + "net/http: TLS handshake timeout":                                          "*: TLS handshake timeout",
		"dial tcp 10.0.0.7:443: i/o timeout, and the spare is torn":                      "dial tcp *: i/o timeout, and the spare is torn",
		"failed calling webhook: dial tcp 10.0.0.7:443: i/o timeout":                     "failed calling webhook: dial tcp *: i/o timeout",
	} {
		if got := wording.OfProblem(text); got != want {
			t.Errorf("%q\n got %q\nwant %q", text, got, want)
		}
	}
}
