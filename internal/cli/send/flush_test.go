package send

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopwatch/loopwatch/internal/intake"
)

type counter int

func (c *counter) Record(*intake.Record) { *c++ }
func (*counter) Skip(intake.Fault)       {}

// useAll acknowledges each record of a request as used.
func useAll(w http.ResponseWriter, r *http.Request) {
	var records counter
	if err := intake.ReadRequest(r.Body, r.Header, intake.Limits{}, &records); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	fmt.Fprintf(w, `{"used":%d}`, records)
}

func TestAFollowedLogIsSentAsItIsWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sender, err := New(t.Context(), Options{Server: "http://127.0.0.1:9470", Client: &http.Client{Transport: inProcess(useAll)}})
		if err != nil {
			t.Fatal(err)
		}
		r, w := io.Pipe()
		read := make(chan error)
		go func() { read <- intake.ReadFile(r, "-", intake.Limits{}, sender) }()
		sentAfter := func(text string, wait time.Duration) int64 {
			_, _ = io.WriteString(w, text)
			time.Sleep(wait) // synctest's clock is fake.
			synctest.Wait()
			return sender.Outcomes().Used
		}

		if got := sentAfter("one short line\n", time.Second); got != 1 {
			t.Errorf("%d records were sent after a second of quiet, want 1", got)
		}
		sentAfter(`{"msg":"`+strings.Repeat("split between reads ", 20), 0)
		if got := sentAfter("\"}\n[pod/kiln-0/manager] done\n", time.Second); got != 3 {
			t.Errorf("%d records were sent, want 3", got)
		}
		var got int64
		for range 20 {
			got = sentAfter("never quiet\n", 210*time.Millisecond)
		}
		if got < 3+10 {
			t.Errorf("%d records were sent of a steady trickle", got-3)
		}
		_ = w.Close()
		if readErr, err := <-read, sender.Close(); readErr != nil || err != nil || sender.Outcomes().Used != 23 {
			t.Errorf("got %v, %v and %+v", readErr, err, sender.Outcomes())
		}
	})
}
