package server

import (
	_ "embed"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
)

//go:embed testdata/large_fleet.sql
var largeFleet string

// BenchmarkReads times every page, list and filter over a million objects and 100,000
// incidents. Seeding takes about half a minute; -benchtime 3x keeps the rest short.
func BenchmarkReads(b *testing.B) {
	f := startLargeFleet(b)
	object, incident := f.firstID(b, "objects?sort=busiest"), f.firstID(b, "incidents?sort=harm")
	problem := model.ID(1).String()

	paths := []string{"/metrics", "/sources", "/api/v1/sources", "/api/v1/sources?sort=busiest&q=absent"}
	for _, one := range []string{"/objects/" + object, "/incidents/" + incident, "/problems/" + problem} {
		paths = append(paths, one, "/api/v1"+one)
	}
	// Each filter comes with many matches, few or none.
	filters := strings.Fields(`cluster= cluster=region-1 cluster=absent namespace=coast-7 namespace=absent
		operator=tide-operator-1 operator=absent controller=buoy1 controller=absent type=conflict type=stalled
		severity=info severity=critical q=mooring q=line-77777 q=buoy1/mooring-line-1 q=absent`)
	for _, filter := range append([]string{"range=15m", "range=all"}, filters...) {
		paths = append(paths, "/?"+filter, "/incidents?"+filter)
	}
	filters = append(filters, strings.Fields(`name=mooring-line-77777 name=absent kind=buoy1s kind=absent
		cause=stale-cache cause=panic state=open state=resolved current_severity=critical triage=new since=1h since=0s limit=1000`)...)
	filters = append(filters, "problem="+problem, "object="+object)
	for _, list := range []string{"objects?sort=id", "objects?sort=busiest", "incidents?sort=id", "incidents?sort=harm", "incidents?sort=newest", "incidents?sort=severity",
		"problems?sort=id", "problems?sort=harm"} {
		for _, filter := range filters {
			paths = append(paths, "/api/v1/"+list+"&"+filter)
		}
		b.Run(list+"&cursor=deep", func(b *testing.B) { f.time(b, "/api/v1/"+list+"&cursor="+f.deepCursor(b, list)) })
	}
	for _, path := range paths {
		b.Run(strings.ReplaceAll(path, "/", "_"), func(b *testing.B) { f.time(b, path) })
	}
}

type fleet struct{ url string }

func startLargeFleet(b *testing.B) fleet {
	b.Helper()
	database := pgtest.URL(b)
	server, err := Start(b.Context(), Options{Listen: "127.0.0.1:0", DatabaseURL: database, Now: noon})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		if err := server.Wait(); err != nil {
			b.Error(err)
		}
	})
	connection, err := pgx.Connect(b.Context(), database)
	if err != nil {
		b.Fatal(err)
	}
	defer func() { _ = connection.Close(b.Context()) }()
	for _, statements := range []string{strings.ReplaceAll(largeFleet, "$noon", strconv.FormatInt(noon().UnixNano(), 10)), "VACUUM ANALYZE"} {
		if _, err := connection.Exec(b.Context(), statements); err != nil {
			b.Fatal(err)
		}
	}
	// The object that is shown in full needs a real history.
	f := fleet{server.URL()}
	f.request(b, http.MethodPost, "/api/v1/logs", passes("north", 30_000))
	if err := server.Settle(b.Context()); err != nil {
		b.Fatal(err)
	}
	return f
}

func (f fleet) time(b *testing.B, path string) {
	b.Helper()
	for b.Loop() {
		f.request(b, http.MethodGet, path, "")
	}
	b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N), "ms/op")
}

func (f fleet) request(b *testing.B, method, path, body string) []byte {
	b.Helper()
	request, err := http.NewRequestWithContext(b.Context(), method, f.url+path, strings.NewReader(body))
	if err != nil {
		b.Fatal(err)
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		b.Fatal(err)
	}
	defer func() { _ = reply.Body.Close() }()
	answer, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode != http.StatusOK {
		b.Fatalf("%s: got %d %.300s, %v", path, reply.StatusCode, answer, err)
	}
	return answer
}

func (f fleet) list(b *testing.B, query string) (p page[struct{ ID string }]) {
	b.Helper()
	if err := json.Unmarshal(f.request(b, http.MethodGet, "/api/v1/"+query, ""), &p); err != nil || len(p.Items) == 0 {
		b.Fatalf("%s: got %d items, %v", query, len(p.Items), err)
	}
	return p
}

func (f fleet) firstID(b *testing.B, query string) string {
	b.Helper()
	return f.list(b, query).Items[0].ID
}

// deepCursor follows pages of 1,000 for 20,000 items, or to the last page.
func (f fleet) deepCursor(b *testing.B, list string) string {
	b.Helper()
	cursor := f.list(b, list).Next
	for range 20 {
		next := f.list(b, list+"&limit=1000&cursor="+cursor).Next
		if next == "" {
			break
		}
		cursor = next
	}
	return cursor
}
