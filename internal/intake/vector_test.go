package intake

import (
	"fmt"
	"slices"
	"testing"
)

const vectorBlock = `"kubernetes":{"container_image":"example.org/kiln:2.1","container_name":"manager","pod_name":"` + kilnPod + `","pod_namespace":"pottery"}`

// vectorEvent is an event of the kubernetes_logs source with these members.
func vectorEvent(members string) string {
	return fmt.Sprintf(`{"file":%q,%s,%s,"source_type":"kubernetes_logs","stream":"stderr","timestamp":%q}`, kilnPodsPath, vectorBlock, members, stamp)
}

func TestVectorGivesTheLineInEveryShape(t *testing.T) {
	message := `"message":` + quoted(firingLine)
	end := `,"timestamp":"` + stamp + `"}`
	for name, events := range map[string][]string{
		"kubernetes_logs": {vectorEvent(message)},
		"only_fields":     {`{` + vectorBlock + `,` + message + end},
		"no pod lookup":   {`{"file":"` + kilnPodsPath + `",` + message + `,"source_type":"kubernetes_logs","stream":"stderr"` + end},
		"file source":     {`{"file":"` + kilnPodsPath + `","message":` + quoted(stamp+" stderr F "+firingLine) + `,"source_type":"file","timestamp":"2025-05-07T00:00:00Z"}`},
		"fields merged":   {vectorEvent(`"level":"info",` + message + `,"msg":"Firing"`)},
		"parsed in place": {vectorEvent(`"message":` + firingLine)},
		"partial events":  {vectorEvent(`"_partial":true,"message":` + quoted(firingLine[:20])), vectorEvent(`"message":` + quoted(firingLine[20:]))},
	} {
		same := func(event string) string { return event }
		for framing, body := range map[string]string{"array": "[" + each(events, same, ",") + "]", "lines": each(events, same, "\n")} {
			t.Run(name+"/"+framing, func(t *testing.T) {
				wantKilnLine(t, post(t, body, Limits{}, "Content-Type", jsonType), firingLine)
			})
		}
	}
}

func TestVectorEventWhoseLineWasReplacedByItsFields(t *testing.T) {
	got := post(t, `{"controller":"kiln",`+vectorBlock+`,"level":"info","message":"Firing","source_type":"kubernetes_logs","timestamp":"`+stamp+`"}`, Limits{})
	wantKilnLine(t, got, `{"controller":"kiln","level":"info","message":"Firing","timestamp":"`+stamp+`"}`)
}

func TestALineWithVectorsKeysIsNoEvent(t *testing.T) {
	for _, line := range []string{
		`{"timestamp":"` + stamp + `","message":"Firing","name":"raku"}`,
		`{"level":"info","timestamp":"` + stamp + `","message":"Firing","source_type":"git"}`,
	} {
		if got := post(t, line, Limits{}).texts(); !slices.Equal(got, []string{line}) {
			t.Errorf("got %q, want %q", got, line)
		}
	}
}
