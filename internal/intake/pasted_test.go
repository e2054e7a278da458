package intake

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/loopwatch/loopwatch/internal/model"
)

// cleanLogs holds a short log in each layout that a prefix may stand before.
var cleanLogs = map[string][]string{
	"zap JSON": {`{"level":"info","ts":1746515289.1,"msg":"Heating é"}`, `{"caller":"kiln.go:3","level":"error","msg":"cracked"}`},
	"zap console": {
		"2025-05-06T07:08:09Z\tERROR\tcracked\t{\"name\": \"k\"}", "example.org/kiln.(*Oven).Fire", "\t/src/kiln/oven.go:12", "main.run",
		"1.7465152891e+09 INFO cooled",
	},
	"klog":   {`E0506 07:08:09.123456       1 oven.go:12] "cracked" kiln="yard/k"`},
	"logrus": {`time="2025-05-06T07:08:09Z" level=info msg="Heating"`, "ERRO[0012] cracked name=k"},
	"plain":  {"2025/05/06 07:08:09 [ERROR] cracked", "2025-05-06 07:08:09.123456 E | oven: cracked"},
}

// readEveryWay reads body as a file, byte by byte and as a request, which must agree.
func readEveryWay(t *testing.T, body string) *collector {
	t.Helper()
	var file, slow collector
	if err := ReadFile(strings.NewReader(compress("zstd", body)), "-", Limits{}, &file); err != nil {
		t.Fatal(err)
	}
	if err := ReadFile(iotest.OneByteReader(strings.NewReader(body)), "-", Limits{}, &slow); err != nil {
		t.Fatal(err)
	}
	for _, other := range []*collector{&slow, post(t, body, Limits{}, "Content-Type", "text/plain")} {
		if diff := cmp.Diff(file.texts(), other.texts()); diff != "" || other.skipped != [2]int{} || file.skipped != [2]int{} {
			t.Errorf("the routes differ, with %v and %v skipped:\n%s", file.skipped, other.skipped, diff)
		}
	}
	return &file
}

func placeName(s *model.Source) string { return s.Namespace + "/" + s.Pod + "/" + s.Container }

func TestPrefixes(t *testing.T) {
	const pod, full = "/" + kilnPod + "/manager", "pottery/" + kilnPod + "/manager"
	for _, test := range []struct {
		prefix, place string
		at            model.Time
	}{
		{"[pod/" + kilnPod + "/manager] ", pod, 0},
		{"[pod/" + kilnPod + "/manager] " + stamp + " ", pod, stampTime},
		{stamp + " ", "//", stampTime},
		{kilnPod + " manager ", pod, 0},
		{"pottery " + kilnPod + " manager 2025-05-06T09:08:09.123456789+02:00 ", full, stampTime},
		{"\x1b[32m" + kilnPod + "\x1b[0m \x1b[1;36mmanager\x1b[0m 05-06 07:08:09 ", pod, 0},
		{kilnPod + " ", "/" + kilnPod + "/", 0},
		{"[" + kilnPod + "] ", "/" + kilnPod + "/", 0},
		{"manager ", "//manager", 0},
		{"kiln-1   | ", "//kiln-1", 0},
		{"oven  | " + stamp + " ", "//oven", stampTime},
		{stamp + " stderr F ", "//", stampTime},
		{"May  6 07:08:09 node-1 kiln[812]: ", "//kiln", 0},
		{"mär 06 07:08:09 node-1 kiln: ", "//kiln", 0},
		{"2025-05-06T09:08:09.123456789+0200 node-1 kiln[812]: ", "//kiln", stampTime},
		{"saved/kiln.log:", "//", 0},
		{"12:", "//", 0},
		{"kiln.log-12-", "//", 0},
		{kilnPod + "_pottery_manager.log:12:" + stamp + " stdout F ", full, stampTime},
		{"May 6, 2025 @ 07:08:09.123\t", "//", 0},
		{"5/6/2025, 7:08:09 AM ", "//", 0},
		{"[2025-05-06T07:08:09.123456789Z] ", "//", stampTime},
		{"1746515289123\t" + stamp + "\t", "//", stampTime},
		{"> ", "//", 0},
		{"> > kiln.log:3:[pod/" + kilnPod + "/manager] " + stamp + " ", pod, stampTime},
		{"\u00a0 \u00a0 " + kilnPod + "\u00a0manager ", pod, 0},
	} {
		for layout, lines := range cleanLogs {
			t.Run(test.prefix+layout, func(t *testing.T) {
				got := readEveryWay(t, test.prefix+strings.Join(lines, "\n"+test.prefix))
				if diff := cmp.Diff(lines, got.texts()); diff != "" {
					t.Fatal(diff)
				}
				for _, r := range got.records {
					if placeName(r.Source) != test.place || r.Time != test.at {
						t.Errorf("%q is from %s at %d", r.Text, placeName(r.Source), r.Time)
					}
				}
			})
		}
	}
}

func TestAnAuditEventProvesItsPrefix(t *testing.T) {
	const audited = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"a","stage":"ResponseComplete","verb":"update"}`
	for _, prefix := range []string{"2025-05-06T07:08:09.123000+00:00 kube-apiserver-audit-0a1b ", "audit.log:", "apiserver-0 "} {
		if got := readEveryWay(t, prefix+audited); len(got.records) != 1 || !got.records[0].Audit {
			t.Errorf("%s: got %q", prefix, got.texts())
		}
	}
}

func TestWhatOnlyLooksLikeAPrefixIsKept(t *testing.T) {
	lines := []string{
		`reconciling {"name":"k","message":"hot"}`, `error {"level":"high","msg":"hot"}`, "deadline 2025-05-06T07:08:09Z passed",
		`we then saw {"level":"info","msg":"hot"}`, "restarting kubelet.service", "see example.org/kiln.html", kilnPod + " is restarting",
		"[ERROR] cracked", "[yard/k] cracked", "[info] 2025-05-06T07:08:09Z INFO x", "> r.Sync", "- a list", "a | b", "kiln.go:12: cracked",
		"example.org/kiln: cracked", "07:08:09 INFO hot", "07:08:09\tERROR\tcracked", stamp + " INFO hot", stamp + "\tinfo\thot", stamp + " INF hot",
		"2025-05-06T07:08:09Z INFO worker[3]: hot", "2025/05/06 07:08:09 syncing item[3]: hot", "2025-05-06T07:08:09.123Z oven: hot",
		`2025-05-06T07:08:09Z ERROR {"level":"info","msg":"hot"}`, "1746515289.1 INFO hot", "  name: k", "$ kubectl logs deploy/kiln",
		"PS C:\\> kubectl logs kiln-0", `{"Kind":"Kiln","MESSAGE":"hot"}`, "12: hot", "a\rb",
	}
	got := readEveryWay(t, strings.Join(lines, "\n"))
	if diff := cmp.Diff(lines, got.texts()); diff != "" {
		t.Fatal(diff)
	}
	for _, r := range got.records {
		if placeName(r.Source) != "//" || r.Time != 0 {
			t.Errorf("%q is from %s at %d", r.Text, placeName(r.Source), r.Time)
		}
	}
}

func docker(text string) string {
	return `{"log":` + quoted(text) + `,"stream":"stderr","time":"` + stamp + `"}` + "\n"
}

func journal(message string) string {
	return `{"_PID":"8","MESSAGE":` + message + `,"__REALTIME_TIMESTAMP":"1746515289123456","CONTAINER_NAME":"k8s_manager_kiln-0_pottery_1f_0"}` + "\n"
}

func utf16Text(order unicode.Endianness, mark unicode.BOMPolicy) func([]string) string {
	return func(lines []string) string {
		text, _ := unicode.UTF16(order, mark).NewEncoder().String(strings.Join(lines, "\r\n"))
		return text
	}
}

func eachLine(wrap func(string) string) func([]string) string {
	return func(lines []string) string { return each(lines, wrap, "") }
}

// savedForms holds ways to save a whole log.
var savedForms = map[string]func([]string) string{
	"CRLF":             eachLine(func(line string) string { return line + "\r\n" }),
	"CR":               eachLine(func(line string) string { return line + "\r" }),
	"marks":            eachLine(func(line string) string { return byteOrderMark + line + "\n" }),
	"colours":          eachLine(func(line string) string { return "\x1b[31m" + line[:4] + "\x1b[0m\x1b[K" + line[4:] + "\x1b(B\x1b[m\n" }),
	"no-break spaces":  eachLine(func(line string) string { return strings.ReplaceAll(line, " ", "\u00a0") + "\n" }),
	"fenced":           func(lines []string) string { return "```log\n" + strings.Join(lines, "\n") + "\n```\n" },
	"UTF-16LE":         utf16Text(unicode.LittleEndian, unicode.UseBOM),
	"UTF-16BE":         utf16Text(unicode.BigEndian, unicode.UseBOM),
	"UTF-16LE no mark": utf16Text(unicode.LittleEndian, unicode.IgnoreBOM),
	"UTF-16BE no mark": utf16Text(unicode.BigEndian, unicode.IgnoreBOM),
	"Docker":           eachLine(func(line string) string { return docker("\n") + docker(line[:5]) + docker(line[5:]+"\n") }),
	"grep over Docker": eachLine(func(line string) string { return "a/b-json.log:" + docker(line+"\n") }),
	"CRI pieces": eachLine(func(line string) string {
		return "0.log:" + stamp + " stderr P " + line[:5] + "\r\n0.log:" + stamp + " stderr F " + line[5:] + "\r\n"
	}),
	"journal": eachLine(func(line string) string { return journal(quoted(line)) }),
	"journal bytes": eachLine(func(line string) string {
		return journal(strings.ReplaceAll(fmt.Sprintf("%d", []byte("\x1b[1m"+line)), " ", ","))
	}),
}

func TestEveryWayOfSavingGivesTheCleanLines(t *testing.T) {
	for name, save := range savedForms {
		for layout, lines := range cleanLogs {
			t.Run(name+"/"+layout, func(t *testing.T) {
				if diff := cmp.Diff(lines, readEveryWay(t, save(lines)).texts()); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

func TestLinesAmongOthers(t *testing.T) {
	const line, pretty = "I0506 07:08:09.1 1 a.go:1] hot", "{\n  \"msg\": \"a\",\n  \"parts\": [\n    {\n      \"n\": 1\n    },\n    2\n  ]\n}"
	const list = "{\n    \"kind\": \"PodList\",\n    \"items\": []\n}"
	behind := func(prefix, text string) string { return prefix + strings.ReplaceAll(text, "\n", "\n"+prefix) + "\n" }
	long := strings.Repeat("x", 16<<10) // the size at which Docker splits a line
	for name, test := range map[string]struct {
		body string
		want []string // "place text"
	}{
		"indented":        {"So:\n\n    " + line + "\n- `" + line + "`\n", []string{"// So:", "// " + line, "// " + line}},
		"quoted pretty":   {behind("> ", pretty+"\n"+line), []string{"// " + pretty, "// " + line}},
		"prefixed pretty": {behind("[pod/k-0/m] ", pretty+"\n{\n \"cut\": 1\n"+line), []string{"/k-0/m " + pretty, "/k-0/m {\n \"cut\": 1", "/k-0/m " + line}},
		"pretty cut off":  {line + "\n{\n  \"msg\": \"a", []string{"// " + line, "// {\n  \"msg\": \"a"}},
		"stern":           {"+ yard oven-0 › m\nyard oven-0 m banner\n- yard oven-0 › m\n", []string{"yard/oven-0/m banner"}},
		"learnt":          {behind("m 05-06 07:08:09 ", line+"\nfree text"), []string{"//m " + line, "//m free text"}},
		"long Docker":     {docker(long) + docker("y\n"), []string{"// " + long + "y"}},
		"unended Docker":  {docker("a") + docker("b"), []string{"// a", "// b"}},
		"journal":         {journal(`"a"`), []string{"pottery/kiln-0/manager a"}},
		"tail":            {"==> k-0_yard_m.log <==\na\n", []string{"yard/k-0/m a"}},
		"dump": {
			list + "\n==== START logs for container m of pod yard/k-0 ====\n" + line + "\n{\"msg\":\"a\"}==== END logs for container m of pod yard/k-0 ====\n" + list,
			[]string{"yard/k-0/m " + line, `yard/k-0/m {"msg":"a"}`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, r := range readEveryWay(t, test.body).records {
				got = append(got, placeName(r.Source)+" "+string(r.Text))
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestACoarseTimeIsKeptOnlyForLinesWithNoDate(t *testing.T) {
	const prefix = "2025-05-06T09:08:09+0200 node-1 kiln[8]: "
	got := readEveryWay(t, prefix+cleanLogs["klog"][0]+"\n"+prefix+cleanLogs["logrus"][0]).records
	if got[0].Time != second || got[1].Time != 0 {
		t.Errorf("got %d and %d", got[0].Time, got[1].Time)
	}
}

func TestDumpFoldersTellThePod(t *testing.T) {
	for path, want := range map[string]string{
		"gather/img/namespaces/pottery/pods/kiln-0/manager/manager/logs/previous.log": "pottery/kiln-0/manager",
		"dump/pottery/" + kilnPod + "/logs.txt":                                       "pottery/" + kilnPod + "/",
		"home/ticket-12/logs.txt":                                                     "//",
	} {
		if got := placeName(readNamed(t, path).records[0].Source); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}

func indented(t *testing.T, value any) string {
	t.Helper()
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestLongPrettyJSONIsOneRecord(t *testing.T) {
	pretty := indented(t, map[string]any{"msg": "shelves", "parts": make([]struct{ Name string }, 30_000)})
	if got := post(t, "a\n"+pretty+"\nb", Limits{}).texts(); !cmp.Equal(got, []string{"a", pretty, "b"}) {
		t.Errorf("got %d records", len(got))
	}
}

func TestALastLineMayBeCutAnywhere(t *testing.T) {
	const line = "I0506 07:08:09.1 1 a.go:1] hot"
	for _, prefix := range []string{
		"> a.log:1:[pod/k-0/m] " + stamp + " ", "yard k-0 m 05-06 07:08:09 ", "k-1 | ", "2025-05-06T09:08:09+02:00 n k[1]: ",
		"a.log-1-", `C:\logs\a.log:`, "│ ", "[5/6/25, 7:08:09 AM] ", stamp + " stderr F ", "1746515289123\t", "\x1b[1m",
	} {
		whole := prefix + line
		for cut := range len(whole) {
			if got := post(t, whole+"\n"+whole[:cut], Limits{}).texts(); len(got) > 2 || got[0] != line {
				t.Errorf("%q: got %q", whole[:cut], got)
			}
		}
	}
}

func TestPrefixIsTakenOffJSONWithNoMessage(t *testing.T) {
	const line = `{"caller":"loop.go:7","level":"info","start reconcile":"pottery/big","ts":"2025-05-06T07:08:09Z"}`
	if got := post(t, kilnPod+" manager "+line, Limits{}).texts(); len(got) != 1 || got[0] != line {
		t.Errorf("got %q", got)
	}
}
