package worker

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	logs "go.opentelemetry.io/proto/otlp/logs/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

// everyKind has log lines in envelopes, audit events and a snapshot, and opens incidents.
func everyKind() []byte {
	log := &logtest.Log{}
	pod := log.Pod("pruner", 0)
	client := pod.Client()
	client.Subresource, client.Status = "status", `{"ripe":false,"conditions":[{"type":"Ripe","status":"True","reason":"Sunny"}]}`
	client.Update(0, quince)
	log.Client("mower").Update(0, quince)
	pod.Client().Lose(time.Millisecond, quince)
	pod.Conflict(0, quince)
	pod.Fail(time.Second, medlar, `terminal error: Secret "sap" not found`)
	log.Snapshot(medlar, model.Snapshot{
		Conditions: []model.Condition{logtest.Condition("Ready=True", -time.Hour, "watered")},
		Managers:   []model.Manager{{Name: "gardener"}}, SecretRefs: []model.SecretRef{{Name: "sap"}},
	})
	return log.Body()
}

func TestNoTextBlocksAShard(t *testing.T) {
	t.Parallel()
	r, body := newFixture(t), everyKind()
	random, noise := rand.New(rand.NewPCG(1, 2)), make([]byte, 9000)
	for i := range noise {
		noise[i] = byte('a' + random.IntN(26)) // Too varied to fit an index once compressed.
	}
	words := regexp.MustCompile(`\b[A-Za-z]{3,}\b`).FindAllString(string(body), -1)
	words = slices.Compact(slices.Sorted(slices.Values(words)))
	// The escapes are for a field of the record, and for one of the line inside it.
	for p, poison := range []string{"\x00", "\xff\xc0", `\u0000\ud800`, `\\u0000\\ud800`, string(noise)} {
		for w, word := range words {
			r.send(t, fmt.Sprint("c", p, "-", w), bytes.ReplaceAll(body, []byte(word), []byte(word[:2]+poison+word[2:])))
		}
	}
	r.wantAllEvaluated(t, len(words))
}

func TestNoTextInOTLPBlocksAShard(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	line, err := json.Marshal(`{"level":"error","msg":"Reconciler error","controller":"pruning","controllerKind":"Tree",` +
		`"namespace":"north","name":"quince","reconcileID":"first","error":"terminal error: no ladder"}`)
	must(t, err)
	var attributes []string
	words := []string{"pruning", "Tree", "north", "quince", "first", "ladder"}
	for key, value := range map[string]string{
		"k8s.pod.name": "pruner", "k8s.namespace.name": "operators", "k8s.container.name": "manager",
		"container.image.name": "shears", "container.image.tag": "latest", "service.name": "orchard", "k8s.deployment.name": "grove",
	} {
		attributes, words = append(attributes, fmt.Sprintf(`{"key":%q,"value":{"stringValue":%q}}`, key, value)), append(words, value)
	}
	var export logs.LogsData
	must(t, protojson.Unmarshal(fmt.Appendf(nil, `{"resourceLogs":[{"resource":{"attributes":[%s]},"scopeLogs":[{"logRecords":[`+
		`{"timeUnixNano":"%d","body":{"stringValue":%s}}]}]}]}`, strings.Join(attributes, ","), logtest.Start.UnixNano(), line), &export))
	body, err := proto.Marshal(&export)
	must(t, err)
	for p, poison := range []string{"\x00", "\xff"} {
		for _, word := range words {
			parser, spoilt := parse.New(parse.Options{}), bytes.ReplaceAll(body, []byte(word), []byte(word[:1]+poison+word[2:]))
			must(t, intake.ReadOTLP(bytes.NewReader(spoilt), http.Header{"Content-Type": {"application/x-protobuf"}}, intake.DefaultLimits(), parser))
			must(t, r.Append(r.ctx, fmt.Sprint(word, p), parser.Batch()))
		}
	}
	r.wantAllEvaluated(t, len(words))
}

// wantAllEvaluated fails unless the usual transactions, with nothing set aside, open and show some incidents.
func (r *fixture) wantAllEvaluated(t *testing.T, incidents int) {
	t.Helper()
	r.offset.Store(int64(10 * mins))
	for shard := range int16(store.ShardCount) {
		for waiting := true; waiting; {
			_, err := r.newSweeper().round(r.ctx, make(chan struct{}, 1), store.Claim{Shards: []int16{shard}, Wait: true}, r.fullRound, r.evaluateAll)
			must(t, err)
			must(t, r.pool.QueryRow(r.ctx, `SELECT EXISTS (SELECT FROM inbox WHERE shard = $1)`, shard).Scan(&waiting))
		}
	}
	r.at(t, 20*mins, "")
	must(t, r.ApplyRetention(r.ctx))
	if found := r.at(t, time.Hour, ""); len(found.Incidents) < incidents {
		t.Errorf("only %d incidents", len(found.Incidents))
	}
	r.wantAside(t, "")
}
