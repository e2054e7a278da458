package send

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
)

// recorder notes each record by its identity, and a frame with the record that it follows.
type recorder struct {
	ranker intake.Ranker
	latest map[model.ID]int64
	seen   map[uint64]string
}

func (rec *recorder) begin() {
	rec.ranker.Reset()
	rec.latest = map[model.ID]int64{}
}

func (rec *recorder) Record(r *intake.Record) {
	if !r.Frame {
		rec.latest[r.Source.ID()] = r.Number
	}
	rec.seen[rec.ranker.Identify(r)] = fmt.Sprintf("%+v %d %q under %d", *r.Source, r.Number, r.Text, rec.latest[r.Source.ID()])
}

func (*recorder) Skip(intake.Fault) {}

// inProcess serves requests with no socket, so that it can run on a fake clock.
type inProcess http.HandlerFunc

func (serve inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	answer := httptest.NewRecorder()
	serve(answer, r)
	return answer.Result(), nil
}

// paced takes a while of the fake clock for each record.
type paced struct {
	intake.Sink
	each time.Duration
}

func (p paced) Record(r *intake.Record) {
	time.Sleep(p.each)
	synctest.Wait()
	p.Sink.Record(r)
}

// At the slower paces the flush timer ticks many times, and must not part a stack trace from its line.
func TestTheServerGetsWhatReadFileGives(t *testing.T) {
	for _, each := range []time.Duration{0, 7 * time.Millisecond, 13 * time.Millisecond, 30 * time.Millisecond, 45 * time.Millisecond} {
		t.Run(each.String(), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { sendFiles(t, each) })
		})
	}
}

func sendFiles(t *testing.T, each time.Duration) {
	sent, want := recorder{seen: map[uint64]string{}}, recorder{seen: map[uint64]string{}}
	requests := 0
	server := inProcess(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RequestURI() != "/api/v1/logs?cluster=east+1" || r.Header.Get("Authorization") != "Bearer key" {
			t.Errorf("got %s with %v", r.URL, r.Header)
		}
		requests++
		before := len(sent.seen)
		sent.begin()
		if err := intake.ReadRequest(r.Body, r.Header, intake.Limits{}, &sent); err != nil {
			t.Error(err)
		}
		_ = json.NewEncoder(w).Encode(model.Outcomes{Used: int64(len(sent.seen) - before)})
	})
	sender, err := New(t.Context(), Options{
		Server: "http://loopwatch.test/", Cluster: "east 1", Token: "key", BodySize: 5000, Client: &http.Client{Transport: server},
	})
	if err != nil {
		t.Fatal(err)
	}

	var interleaved strings.Builder
	for i := range 600 {
		line := []string{"cracked", "main.fire", `\t/src/kiln.go:7`}[i/2%3]
		fmt.Fprintf(&interleaved, `{"log":"%s","kubernetes":{"pod_name":"kiln-%d"}}`+"\n", line, i%2)
	}
	plain := strings.Repeat("same \xff\x00 \"line\" again and again\nmain.fire\n", 200)
	for _, file := range [][2]string{{"fleet.log", interleaved.String() + "{oops\n"}, {"a_b_c.log", plain}, {"a_b_c.log.1", plain}} {
		want.begin()
		for _, sink := range []intake.Sink{&want, paced{sender, each}} {
			if err := intake.ReadFile(strings.NewReader(file[1]), file[0], intake.Limits{}, sink); err != nil {
				t.Fatal(err)
			}
		}
	}
	if err := sender.Close(); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want.seen, sent.seen); diff != "" {
		t.Error(diff)
	}
	if got := sender.Outcomes(); got != (model.Outcomes{Used: 1000, Malformed: 1}) || requests < 10 {
		t.Errorf("got %+v in %d requests", got, requests)
	}
}

// script is a server that gives these statuses in turn, and then the last for ever.
// Zero is a refused connection.
type script struct {
	statuses []int
	body     string
}

func (s *script) RoundTrip(*http.Request) (*http.Response, error) {
	status := s.statuses[0]
	if len(s.statuses) > 1 {
		s.statuses = s.statuses[1:]
	}
	if status == 0 {
		return nil, errors.New("connection refused")
	}
	return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(s.body)), Header: http.Header{"Location": {"/login"}}}, nil
}

func TestAnswers(t *testing.T) {
	for name, test := range map[string]struct {
		script
		timeout time.Duration
		retried bool
		failure string
	}{
		"recovers":      {script{[]int{0, 408, 429, 500, 503, 200}, `{"used":1}`}, time.Hour, true, ""},
		"gives up":      {script{[]int{503}, `{"error":"no database"}`}, time.Hour, true, "gave up after 2m0s: the server answered 503 Service Unavailable: no database"},
		"is cancelled":  {script{[]int{0}, ""}, time.Second, true, "deadline exceeded"},
		"is refused":    {script{[]int{401}, `{"error":"wrong\u001b token"}`}, time.Hour, false, "401 Unauthorized: wrong token"},
		"is redirected": {script{[]int{302, 200}, `{"used":1}`}, time.Hour, false, "redirects to /login"},
		"wrong program": {script{[]int{200}, `{}`}, time.Hour, false, "not a loopwatch server"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), test.timeout)
				defer cancel()
				retried := false
				sender, err := New(ctx, Options{
					Server: "http://loopwatch.test", Client: &http.Client{Transport: &test.script},
					OnRetry: func(error, time.Duration) { retried = true },
				})
				if err != nil {
					t.Fatal(err)
				}
				sender.Record(&intake.Record{Text: []byte("a"), Source: model.NewSource(model.Source{Name: "a"}), Number: 1})
				err = sender.Close()
				if (err == nil) != (test.failure == "") || !strings.Contains(fmt.Sprint(err), test.failure) || retried != test.retried {
					t.Errorf("got %v, retried %t", err, retried)
				}
			})
		})
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for _, options := range []Options{{}, {Server: "localhost:9470"}, {Server: "ftp://a.test"}, {Server: "http://a.test", Token: "key\n"}} {
		if _, err := New(t.Context(), options); err == nil {
			t.Errorf("%+v was accepted", options)
		}
	}
}
