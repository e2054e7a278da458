package wording_test

import (
	"testing"

	"github.com/loopwatch/loopwatch/internal/text/wording"
)

func TestOf(t *testing.T) {
	for text, want := range map[string]string{
		`Secret "rope" not found`:                              `Secret * not found`,
		`saving: "kites.sky.test \"blue\" is torn"`:            `saving: "kites.sky.test * is torn"`,
		`can't sync 'dune/blue', won't retry`:                  `can't sync *, won't retry`,
		`dial tcp 192.0.2.7:443: i/o timeout`:                  `dial tcp *: i/o timeout`,
		`x509: expired at 2025-06-01 12:00:00 +0000 UTC`:       `x509: expired at *`,
		`locked until Sun, 01 Jun 2025 12:00:00 GMT`:           `locked until *`,
		`job 0b1e7c52-aa10-4c3e-9d00-17f2a6c4be90 took 1m3.5s`: `job * took *`,
		`commit deadbeef unknown after 1 second`:               `commit * unknown after *`,
		`pods [a-1, a-2, a-3]   not ready`:                     `pods [*] not ready`,
		`red needs red-tail in beach, credit is low`:           `* needs * in *, credit is low`,
		`roles.rbac.authorization.k8s.io is forbidden`:         `roles.rbac.authorization.k8s.io is forbidden`,
		``: ``,
	} {
		if got := wording.Of(text, "red", "beach", ""); got != want {
			t.Errorf("%q\n got %q\nwant %q", text, got, want)
		}
	}
}

func BenchmarkOf(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		wording.Of(`saving beach/red: Put "https://192.0.2.7:443/x": no answer after 30s`, "red", "beach")
	}
}
