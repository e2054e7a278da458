package server

import (
	"fmt"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
)

func manifestOf(kind, metadata, condition string) string {
	return fmt.Sprintf(`{"apiVersion":"coast.test/v1","kind":%q,"metadata":{"namespace":"coast",%s},"status":{"conditions":[{%s}]}}`+"\n", kind, metadata, condition)
}

func TestStatusOrAWarningAloneLeavesTheVerdictInDoubt(t *testing.T) {
	t.Parallel()
	s := start(t, Options{DatabaseURL: pgtest.URL(t)})
	s.expect("POST /api/v1/logs", passes("north", 2)+manifestOf("Buoy", `"name":"south"`, `"type":"Degraded","status":"True"`), 200)
	s.settle()
	s.expect("GET /api/v1/verdict", "", 200, "Cannot tell: the status of Buoy coast/south says Degraded=True.")

	s.elapsed.Store(int64(5 * time.Second))
	s.expect("POST /api/v1/logs", manifestOf("Buoy", `"name":"south"`, `"type":"Degraded","status":"False"`), 200)
	s.settle()
	s.expect("GET /api/v1/verdict", "", 200, `"state":"ok"`)

	s.expect("POST /api/v1/logs", "LAST SEEN   TYPE   REASON   OBJECT   MESSAGE\n2m  Warning  MoorFailed  buoy/west  no chain\n", 200)
	s.settle()
	s.expect("GET /api/v1/verdict", "", 200, "Cannot tell: the Warning MoorFailed", "-o wide")
}

func TestAFailedAttemptIsPastOnceItsOwnerArrivesReady(t *testing.T) {
	t.Parallel()
	const owned = `"name":"south-1","ownerReferences":[{"apiVersion":"coast.test/v1","kind":"Buoy","name":"south","controller":true}]`
	s := start(t, Options{DatabaseURL: pgtest.URL(t)})
	s.expect("POST /api/v1/logs", passes("north", 2)+
		manifestOf("MooringRequest", owned, `"type":"Ready","status":"False","reason":"Failed","lastTransitionTime":"2020-01-01T00:00:00Z"`), 200)
	s.settle()
	s.expect("GET /api/v1/verdict", "", 200, `"state":"warning"`)

	s.expect("POST /api/v1/logs", manifestOf("Buoy", `"name":"south"`, `"type":"Ready","status":"True","lastTransitionTime":"2020-01-02T00:00:00Z"`), 200)
	s.settle()
	s.elapsed.Store(int64(5 * time.Minute))
	s.settle()
	s.expect("GET /api/v1/verdict", "", 200, `"state":"ok"`)
}
