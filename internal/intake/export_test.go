package intake

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

var kilnTrace = []string{
	"2025-05-06T07:08:09Z\tERROR\tReconciler error\t{\"kiln\": \"pottery/big\", \"error\": \"too hot, \\\"sorry\\\"\"}",
	"example.org/kiln.(*Reconciler).fire",
	"\t/src/kiln/fire.go:41",
	`{"level":"info","msg":"cooling"}`,
}

// exportForm is a store's export. In a record, LINE, CELL, TIME, NANOS and KIBANA stand for its values.
type exportForm struct{ head, record, between, tail string }

const (
	kilnLabels = `{"pod":"` + kilnPod + `","namespace":"pottery","container":"manager"}`
	kilnStream = `"node.var.log.containers.` + kilnPod + `_pottery_manager-0123456789abcdef.log"`
)

var exportForms = map[string]exportForm{
	"logcli":            {"", `{"labels":` + kilnLabels + `,"line":LINE,"timestamp":"TIME"}`, "\n", "\n"},
	"loki":              {`{"status":"success","data":{"resultType":"streams","result":[{"stream":` + kilnLabels + `,"values":[`, `["NANOS",LINE]`, ",", `]}],"stats":{}}}`},
	"grafana json":      {"[", `{"line":LINE,"timestamp":"NANOS","fields":` + kilnLabels + `}`, ",", "]"},
	"grafana text":      {"Common labels: " + kilnLabels + "\nLine limit: 1000\n\n", "TIME\tRAW", "\n", "\n"},
	"cloud logging":     {"[\n", `{"resource":{"labels":` + kilnBlock + `},"textPayload":LINE,"timestamp":"TIME"}`, ",\n", "\n]\n"},
	"cloudwatch":        {"{\n  \"events\": [\n", `    {"logStreamName":` + kilnStream + `,"timestamp":NANOS,"message":LINE}`, ",\n", "\n  ],\n  \"searchedLogStreams\": []\n}\n"},
	"subscription":      {`{"messageType":"CONTROL_MESSAGE","logEvents":[{"timestamp":1746515289000,"message":"probe"}]}{"logStream":` + kilnStream + `,"logEvents":[`, `{"timestamp":NANOS,"message":LINE}`, ",", "]}"},
	"insights":          {`{"results":[`, `[{"field":"@timestamp","value":"TIME"},{"field":"@message","value":LINE},{"field":"@logStream","value":` + kilnStream + `}]`, ",", `],"status":"Complete"}`},
	"event hubs":        {`{"records":[`, `{"category":"c","time":"TIME","properties":{"log":LINE,"pod":"` + kilnPod + `"}}`, ",", "]}"},
	"azure monitor":     {"[", `{"LogMessage":LINE,"PodName":"` + kilnPod + `","TimeGenerated":"TIME"}`, ",", "]"},
	"elasticsearch":     {`{"took":1,"hits":{"total":{"value":4},"hits":[`, `{"_source":{"@timestamp":"TIME","log":LINE,"kubernetes":` + kilnBlock + `}}`, ",", "]}}"},
	"filebeat":          {"", `{"_source":{"@timestamp":"TIME","log":{"offset":1},"message":LINE,"kubernetes":{"pod":{"name":"` + kilnPod + `"}}}}`, "\n", ""},
	"victorialogs":      {"", `{"_time":"TIME","_stream":"{pod=\"` + kilnPod + `\"}","_msg":LINE}`, "\n", "\n"},
	"splunk":            {"", `{"preview":false,"result":{"_raw":LINE,"_time":"TIME","pod":"` + kilnPod + `"}}`, "\n", "\n" + `{"preview":false,"lastrow":true}`},
	"kibana":            {`"@timestamp","kubernetes.pod_name",log` + "\n", `"KIBANA",` + kilnPod + ",CELL", "\n", "\n"},
	"spreadsheet's csv": {byteOrderMark + "Time;Line;Kubernetes.Pod Name\r\n;;\r\n", "TIME;CELL;" + kilnPod, "\r\n", ""},
}

func (f exportForm) of(lines []string, step time.Duration, newestFirst bool) string {
	var records []string
	for i, line := range lines {
		at := time.Unix(0, int64(second)).UTC().Add(time.Duration(i) * step)
		records = append(records, strings.NewReplacer(
			"LINE", quoted(line), "RAW", line, "CELL", `"`+strings.ReplaceAll(line, `"`, `""`)+`"`, "TIME", at.Format(time.RFC3339Nano),
			"NANOS", fmt.Sprint(at.UnixNano()), "KIBANA", at.Format("Jan 2, 2006 @ 15:04:05.000")).Replace(f.record))
	}
	if newestFirst {
		slices.Reverse(records)
	}
	return f.head + strings.Join(records, f.between) + f.tail
}

func TestExportsGiveThePlainLines(t *testing.T) {
	for name, form := range exportForms {
		for _, step := range []time.Duration{0, time.Millisecond} {
			for _, newestFirst := range []bool{false, true} {
				var got collector
				err := ReadFile(iotest.OneByteReader(strings.NewReader(form.of(kilnTrace, step, newestFirst))), "-", Limits{}, &got)
				if err != nil || !slices.Equal(got.texts(), kilnTrace) || got.skipped != [2]int{} {
					t.Errorf("%s, step %v, newest first %t: got %q, skipped %v, error %v", name, step, newestFirst, got.texts(), got.skipped, err)
				} else if first := got.records[0]; first.Source.Pod != kilnPod || first.Time != second {
					t.Errorf("%s: got pod %q at %d", name, first.Source.Pod, first.Time)
				}
			}
		}
	}
}

func TestLargeExportsKeepTracesWhole(t *testing.T) {
	lines := slices.Repeat(kilnTrace[:3], 300)
	for name, form := range exportForms {
		got := post(t, form.of(lines, time.Millisecond, true), Limits{Record: 2048})
		if !slices.Equal(got.texts(), lines) || got.skipped != [2]int{} {
			t.Errorf("%s: got %d of %d lines or another order, and skipped %v", name, len(got.records), len(lines), got.skipped)
		}
	}
}

func TestExportsRestoreTheLine(t *testing.T) {
	const at = `"timestamp":"` + stamp + `"`
	for body, want := range map[string]string{
		`{"jsonPayload":{"message":"cracked","pid":"1"},"severity":"ERROR","sourceLocation":{"file":"fire.go","line":"9"},` + at + `}`: "E0506 07:08:09.123456 1 fire.go:9] cracked",
		`{"jsonPayload": {"msg": "warm"},"severity":"WARNING",` + at + `}`:                                                             `{"level":"warning","msg":"warm"}`,
		`{"jsonPayload":{"msg":"on stderr"},"severity":"ERROR",` + at + `}`:                                                            `{"msg":"on stderr"}`,
		`{"_time":"` + stamp + `","_msg":"warm","level":"info","kubernetes.pod_name":"p"}`:                                             `{"msg":"warm","level":"info"}`,
		`{"_source":{"level":"info","msg":"warm","kubernetes":` + kilnBlock + `}}`:                                                     `{"level":"info","msg":"warm"}`,
		`{"events":[{` + at + `,"message":` + quoted(shipped("warm")) + `}]}`:                                                          "warm",
		`{"message":{"data":"` + base64.StdEncoding.EncodeToString([]byte(`{"textPayload":"warm"}`)) + `"},"subscription":"s"}`:        "warm",
	} {
		if got := post(t, body, Limits{}).texts(); !slices.Equal(got, []string{want}) {
			t.Errorf("%s: got %q, want %q", body, got, want)
		}
	}
}

func TestOwnLinesAreNotExports(t *testing.T) {
	for _, line := range []string{
		`{"level":"info","msg":"listed","events":[]}`,
		`{"events":[{"timestamp":1746515289000,"message":"m"}],"msg":"listed"}`,
		`{"timestamp":"` + stamp + `","line":"41","message":"warm"}`,
		`{"@level":"info","@message":"warm","@timestamp":"` + stamp + `"}`,
		`{"msg":"done","result":{"requeue":true},"data":"d2FybQ=="}`,
		"time, message and more were wrong",
	} {
		if got := post(t, line+"\n", Limits{}).texts(); !slices.Equal(got, []string{line}) {
			t.Errorf("%s: got %q", line, got)
		}
	}
}

func TestCutExportsAreCounted(t *testing.T) {
	for _, name := range []string{"logcli", "loki", "cloudwatch", "elasticsearch", "cloud logging", "kibana"} {
		body, _, _ := strings.Cut(exportForms[name].of(kilnTrace, time.Millisecond, false), "cooling")
		got := post(t, body, Limits{})
		if !slices.Equal(got.texts(), kilnTrace[:3]) || got.skipped != [2]int{1, 0} {
			t.Errorf("%s: got %q, skipped %v", name, got.texts(), got.skipped)
		}
	}
}

func TestCutExportsFailAFile(t *testing.T) {
	for _, name := range []string{"logcli", "loki", "cloudwatch", "elasticsearch", "cloud logging", "kibana"} {
		form := exportForms[name]
		body, _, _ := strings.Cut(form.of(kilnTrace, time.Millisecond, false), "cooling")
		bodies := []string{body}
		if strings.Contains(form.tail, "]") {
			bodies = append(bodies, strings.TrimSuffix(form.of(kilnTrace[:3], time.Millisecond, false), form.tail))
		}
		for _, body := range bodies {
			var got collector
			err := ReadFile(strings.NewReader(body), "-", Limits{}, &got)
			if err == nil || !strings.Contains(err.Error(), "cut off") || !slices.Equal(got.texts(), kilnTrace[:3]) {
				t.Errorf("%s: got %q, error %v", name, got.texts(), err)
			}
		}
	}
}

func TestRowsThatDoNotFitArePlainLines(t *testing.T) {
	lines := append([]string{"too hot, so waiting", stamp + " INFO cooling, slowly", `opened the door, "slowly`, `{"msg":"warm"}`}, kilnTrace...)
	for _, header := range []string{"Date,Message", "date | pod | message", "message,pod", "time\tlog\tpod", "time\tlog"} {
		got := post(t, header+"\n"+strings.Join(lines, "\n"), Limits{})
		if !slices.Equal(got.texts(), lines) || got.skipped != [2]int{} {
			t.Errorf("%q: got %q, skipped %v", header, got.texts(), got.skipped)
		}
	}
}

func TestPayloadOverTheLimitFailsARequest(t *testing.T) {
	payload, _ := json.Marshal([]byte(compress("gzip", strings.Repeat("warm\n", 2000))))
	for _, form := range []string{`{"records":[{"data":%s}]}`, `{"message":{"data":%s},"subscription":"s"}`} {
		err := ReadRequest(bytes.NewReader(fmt.Appendf(nil, form, payload)), headers(), Limits{Body: 4096}, new(collector))
		if !errors.Is(err, ErrBodyTooLarge) {
			t.Errorf("%s: got %v", form, err)
		}
	}
}

func TestDeclaredProtobufIsRefused(t *testing.T) {
	err := ReadRequest(strings.NewReader("\x08\x01warm"), headers("Content-Type", protobufType), Limits{}, new(collector))
	if !errors.Is(err, ErrOtherProtocol) {
		t.Errorf("got %v", err)
	}
}

func FuzzExports(f *testing.F) {
	for _, form := range exportForms {
		f.Add([]byte(form.of(kilnTrace, time.Millisecond, true)))
	}
	payload, _ := json.Marshal([]byte(compress("gzip", exportForms["subscription"].of(kilnTrace, 0, false))))
	f.Add(fmt.Appendf(nil, `{"records":[{"data":%s}]}`, payload))
	f.Fuzz(func(t *testing.T, body []byte) {
		var got collector
		_ = ReadRequest(bytes.NewReader(body), headers(), Limits{Record: 1024, Body: 1 << 20}, &got)
		for _, r := range got.records {
			if r.Source == nil || len(r.Text) == 0 {
				t.Errorf("a record lacks its source or text: %+v", r)
			}
		}
	})
}
