package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/loopwatch/loopwatch/e2e/harness"
)

// The known log has this many Kilns that loop, as many in a fight, and as many that fail.
const troubledKilns, passesPerKiln = 8, 600

// knownLog ends long before now, so that no verdict depends on when it arrives.
func knownLog() (records [][]byte) {
	add := func(line logLine) {
		text, _ := json.Marshal(line.text)
		records = append(records, fmt.Appendf(nil,
			`{"time":%q,"log":%s,"kubernetes":{"pod_name":%q,"namespace_name":"pottery","container_name":"manager"}}`+"\n",
			line.at.Format(time.RFC3339Nano), text, kilnPod))
	}
	start := time.Now().UTC().Add(-6 * time.Hour).Truncate(time.Second)
	for n := range troubledKilns {
		for _, line := range passes(fmt.Sprint("looping-", n), start, passesPerKiln) {
			add(line)
		}
		for i := range passesPerKiln {
			at, contested := start.Add(time.Duration(i)*time.Second), fmt.Sprint("contested-", n)
			add(kilnLine(at, fmt.Sprint("failing-", n), "error", "Reconciler error", `,"error":"the flue is blocked"`))
			add(kilnLine(at, contested, "error", "Reconciler error", fmt.Sprintf(`,"error":%q`, staleKiln(contested))))
			records = append(records, auditedUpdate(at.Add(-100*time.Millisecond), contested))
		}
	}
	return records
}

func staleKiln(name string) string {
	return fmt.Sprintf("Operation cannot be fulfilled on kilns.pottery.example.org %q: "+
		"the object has been modified; please apply your changes to the latest version and try again", name)
}

func auditedUpdate(at time.Time, name string) []byte {
	return fmt.Appendf(nil, `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"%[1]s-%[2]d","stage":"ResponseComplete","verb":"update",`+
		`"user":{"username":"system:serviceaccount:pottery:glazier"},"userAgent":"glazier/v1",`+
		`"objectRef":{"apiGroup":"pottery.example.org","resource":"kilns","namespace":"studio","name":%[1]q},`+
		`"responseStatus":{"code":200},"requestReceivedTimestamp":%[3]q,"stageTimestamp":%[3]q}`+"\n",
		name, at.UnixNano(), at.Format(time.RFC3339Nano))
}

// shuffledChunks holds every record, and a fifth of them again in other chunks. No chunk holds a
// record twice, because identical lines within one request count separately.
func shuffledChunks(records [][]byte, seed uint64) (chunks [][]byte) {
	random := rand.New(rand.NewPCG(seed, 0))
	records = slices.Clone(records)
	for _, count := range []int{len(records), len(records) / 5} {
		random.Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
		for chunk := range slices.Chunk(records[:count], 100) {
			chunks = append(chunks, bytes.Join(chunk, nil))
		}
	}
	random.Shuffle(len(chunks), func(i, j int) { chunks[i], chunks[j] = chunks[j], chunks[i] })
	return chunks
}

// outcome is what a server shows, less the ids that depend on the order of arrival.
type outcome struct {
	Objects             []harness.Object
	Incidents, Problems []verdict
	Reconciles          float64
	Conflicts           float64
}

type verdict struct {
	Object                       harness.ObjectRef
	Type, Cause, Severity, State string
	Count, Objects               int
	FirstSeen                    string `json:"first_seen"`
	LastSeen                     string `json:"last_seen"`
	Writers                      []string
}

func outcomeOf(server *harness.Server) (o outcome, err error) {
	if o.Objects, err = server.Objects(); err != nil {
		return o, err
	}
	slices.SortFunc(o.Objects, func(a, b harness.Object) int { return cmp.Compare(a.Name, b.Name) })
	for path, into := range map[string]*[]verdict{"incidents": &o.Incidents, "problems": &o.Problems} {
		body, err := server.Get("/api/v1/" + path + "?limit=1000")
		if err == nil {
			err = json.Unmarshal(body, &struct{ Items *[]verdict }{into})
		}
		if err != nil {
			return o, err
		}
		slices.SortFunc(*into, func(a, b verdict) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	}
	if o.Reconciles, err = server.Metric("loopwatch_reconciles_total", nil); err != nil {
		return o, err
	}
	o.Conflicts, err = server.Metric("loopwatch_conflicts_total", nil)
	return o, err
}

// undisturbed sends the known log once and in order, to a server of its own.
func undisturbed(t *testing.T, postgres *harness.Postgres, records [][]byte) outcome {
	t.Helper()
	server := loopwatch.StartReplicas(t, 1, postgres.Create("undisturbed"))[0]
	defer server.Stop()
	if err := server.Post(cluster, bytes.Join(records, nil)); err != nil {
		t.Fatal(err)
	}
	awaitRows(t, postgres, "undisturbed", "inbox", "0")
	server.Await("the known log's verdicts", func() error {
		got, err := outcomeOf(server)
		if err != nil {
			return err
		}
		if got.Reconciles != 3*troubledKilns*passesPerKiln || got.Conflicts != troubledKilns*passesPerKiln ||
			len(got.Incidents) != 3*troubledKilns || slices.ContainsFunc(got.Incidents, func(v verdict) bool { return v.State == "open" }) {
			return fmt.Errorf("got %+v", got)
		}
		return nil
	})
	// Problems are summed up after their incidents, in a transaction of their own.
	awaitRows(t, postgres, "undisturbed", "problems WHERE stale", "0")
	want, err := outcomeOf(server)
	if err != nil {
		t.Fatal(err)
	}
	return want
}

func awaitRows(t *testing.T, postgres *harness.Postgres, database, table, want string) {
	t.Helper()
	harness.Eventually(t, want+" rows in "+table, func() error {
		got, err := postgres.Query(database, "SELECT count(*) FROM "+table)
		if err == nil && got != want {
			return fmt.Errorf("it has %s", got)
		}
		return err
	})
}

func awaitOutcome(server *harness.Server, want outcome) {
	server.Await("the undisturbed run's outcome", func() error {
		got, err := outcomeOf(server)
		if diff := gocmp.Diff(want, got); err == nil && diff != "" {
			return fmt.Errorf("-want +got:\n%s", diff)
		}
		return err
	})
}
