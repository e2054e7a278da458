package parse

import (
	"fmt"
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/internal/model"
)

func TestARememberedExcerptIsThePlainOne(t *testing.T) {
	var remembered errorExcerpts
	var text []byte // Reused, as a record's is.
	for i := range 8 * len(remembered) {
		n := i / 2 % (3 * len(remembered))
		text = fmt.Appendf(text[:0], "dial %03d with password=hunter%d%s", n, n, strings.Repeat(" and on", n%4*60))
		if got, want := remembered.of(text), excerpt(text, model.MaxError); got != want || strings.Contains(got, "hunter") {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	if got := remembered.of(nil); got != "" {
		t.Errorf("no error gave %q", got)
	}
}
