package intake_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestAWatchOfWhatIsRewrittenByDesignIsRead(t *testing.T) {
	for _, head := range []string{
		`"addressType":"IPv4","apiVersion":"discovery.k8s.io/v1","kind":"EndpointSlice"`,
		`"apiVersion":"v1","kind":"ResourceQuota"`,
	} {
		var stream strings.Builder
		for generation := 1; generation <= 3; generation++ {
			fmt.Fprintf(&stream, `{%s,"metadata":{"namespace":"shop","name":"web","generation":%d}}`+"\n", head, generation)
		}
		entries := logtest.Parse(t, []byte(stream.String())).Entries
		if len(entries) != 1 || len(entries[0].Observations) != 3 {
			t.Fatalf("%s: got %+v", head, entries)
		}
		if o := entries[0].Observations[2]; o.Signature.Action != model.ActionSnapshot || o.Detail.Snapshot.Generation != 0 {
			t.Errorf("%s: got %+v, want a snapshot with only the name", head, o.Detail)
		}
	}
}
