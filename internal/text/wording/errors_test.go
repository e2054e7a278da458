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
