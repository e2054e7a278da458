package cli_test

import (
	"strconv"
	"strings"
	"testing"
)

func TestAnUnknownWrapperIsNotHalfRead(t *testing.T) {
	var records []string
	for line := range strings.Lines(calm("east")) {
		records = append(records, `{"entry":{"said":`+strconv.Quote(line)+`}}`)
	}
	lines := strings.Join(records, "\n") + "\n"
	run(t, lines, "--fail-on", "warning").want(t, 2, "Cannot tell", "jq -rc '.entry.said' FILE")
	run(t, calm("west")+lines).want(t, 0, "Cannot tell", "3 records")
	run(t, "["+strings.Join(records, ",")+"]", "-o", "json").want(t, 0, `"objects": []`, "'.[].entry.said'")
	run(t, `{"found":[`+strings.Repeat(records[0]+",\n", 40_000)+"{}]}", "--fail-on-unknown").want(t, 1, "Cannot tell", "'.found[].entry.said'")
}

func TestASkippedRecordIsToldBesideJSON(t *testing.T) {
	damaged := `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"a","stage":"ResponseComplete","verb":"update",}` + "\n"
	run(t, damaged, "-o", "json").want(t, 0, `"malformed": 1`, "skipped 1 record")
}
