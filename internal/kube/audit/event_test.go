package audit_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/kube/audit"
	"github.com/loopwatch/loopwatch/internal/model"
)

func TestTimesThatALogStoreRewroteAreRead(t *testing.T) {
	want := model.At(time.Date(2025, 5, 6, 7, 8, 10, 0, time.UTC))
	for _, stamp := range []string{"2025-05-06 07:08:10Z", "2025-05-06 07:08:10.000", "2025-05-06T09:08:10+0200", "2025-05-06 07:08:10 +0000 UTC"} {
		text := strings.Replace(event("update", 200, "", ref), "2025-05-06T07:08:10Z", stamp, 1)
		if reading, err := new(audit.Stream).Read([]byte(text)); err != nil || reading.Last != want || len(reading.Changes) != 1 {
			t.Errorf("%s: got %+v, %v", stamp, reading, err)
		}
	}
}

func TestAnUnreadableEventIsCountedAndSpoilsNoOther(t *testing.T) {
	good := event("update", 200, "", ref)
	for _, edit := range [][2]string{
		{"2025-05-06T", "May 6, "}, {ref, `"objectRef":"kilns/big"`}, {`"code":200`, `"code":"OK"`}, {`"verb"`, `"method"`},
		{"ResponseComplete", "Done"}, {`"auditID":"a"`, `"auditID":""`},
	} {
		bad := strings.ReplaceAll(good, edit[0], edit[1])
		list := []byte(`{"items":[` + bad + "," + good + "," + bad + "]}")
		for _, text := range [][]byte{list, new(audit.Stream).Strip(list)} {
			if reading, err := new(audit.Stream).Read(text); err != nil || reading.Damaged != 2 || len(reading.Changes) != 1 {
				t.Errorf("%s: got %+v, %v", text, reading, err)
			}
		}
		if reading, err := new(audit.Stream).Read([]byte(bad)); err == nil || reading.Damaged != 1 {
			t.Errorf("%s: got %+v, %v", bad, reading, err)
		}
	}
}

func TestTheWriterIsTheImpersonatedUser(t *testing.T) {
	for agent, want := range map[string]model.Writer{
		"kubectl": {User: "ann", Agent: "kubectl"},
		"porter":  {User: "ann", Agent: "porter", Pod: "porter-7d9c8b6f54-x2x9z", Operator: "porter"},
	} {
		text := event("patch", 200, "", fmt.Sprintf(`%s,"userAgent":"%s/v1","impersonatedUser":{"username":"ann"},`+
			`"user":{"username":"gate","extra":{"authentication.kubernetes.io/pod-name":["porter-7d9c8b6f54-x2x9z"]}}`, ref, agent))
		reading, err := new(audit.Stream).Read([]byte(text))
		if err != nil || reading.Changes[0].Write.Writer != want || !strings.Contains(reading.Changes[0].Describe(), "impersonatedBy=gate") {
			t.Errorf("got %+v, %v; want %+v", reading, err, want)
		}
	}
}

func TestAWriteIsNotGivenTheFieldsOfALaterOne(t *testing.T) {
	later := event("update", 200, "", ref+`,"responseObject":`+strings.Replace(kiln, "PRIVATE", "blue", 1))
	earlier := strings.ReplaceAll(event("update", 200, "", ref+`,"responseObject":`+kiln), "T07:", "T06:")
	reading, err := new(audit.Stream).Read([]byte(`{"items":[` + later + "," + earlier + "]}"))
	if err != nil || len(reading.Changes) != 2 || reading.Changes[1].Fields != nil {
		t.Errorf("got %+v, %v", reading, err)
	}
}
