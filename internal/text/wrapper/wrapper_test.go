package wrapper

import (
	"encoding/base64"
	"strconv"
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	zap     = `{"level":"info","ts":1700000000.5,"msg":"Reconciling","name":"big"}`
	klog    = `I0506 07:08:09.100000 1 kiln.go:12] "Syncing" kiln="yard/big"`
	console = "2025-05-06T07:08:09Z\tINFO\tReconciling"
	event   = `{"level":"Metadata","auditID":"a","stage":"ResponseComplete"}`
)

func cell(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }

func forms() map[string]Form {
	q := strconv.Quote
	return map[string]Form{
		`{"result":{"_raw":` + q(zap) + `}}`:                                jsonForm + ".result._raw",
		`{"@t":"x","@m":` + q(klog) + `}`:                                   jsonForm + `."@m"`,
		`{"level":"info","host":"a","message":` + q(console) + `}`:          jsonForm + ".message",
		`{"data":[{"attributes":` + zap + `}]}`:                             jsonForm + ".data[].attributes",
		`{"rows":[[17,"a",` + q(klog) + `]]}`:                               jsonForm + ".rows[][2]",
		`{"rows":[{"text":` + q(klog) + `},{"te`:                            jsonForm + ".rows[].text",
		`{"x":"E0101 00:00:01.000000 1 `:                                    jsonForm + ".x",
		`{"detail":` + event + `}`:                                          jsonForm + ".detail",
		`{"a":` + q(`{"b":`+q(event)+`}`) + `}`:                             jsonForm + ".a | fromjson | .b",
		`{"it's":` + q(zap) + `}`:                                           jsonForm + ".[]?",
		`[` + q(zap) + `]`:                                                  jsonForm + ".[]",
		q(zap):                                                              jsonForm + ".. | strings",
		"2025-05-06 07:08:09,kiln," + cell(zap):                             csvForm + ",2",
		`"May 6, 2025";` + cell(klog) + ";x":                                csvForm + ";1",
		cell(console) + ",kiln":                                             csvForm + ",0",
		"pod=kiln line=" + q(zap):                                           logfmtForm + "line",
		`{"data":"` + base64.StdEncoding.EncodeToString([]byte(zap)) + `"}`: jsonForm + ".data | @base64d",

		`{"level":"info","parsed":` + zap + `}`:                    jsonForm + ".parsed",
		`{"hostname":"a","severity":"info","msg":` + q(klog) + `}`: jsonForm + ".msg",
		cell(zap): csvForm + ",0",

		`{"level":"info","msg":"container log","said":` + q(zap) + `}`:                           jsonForm + ".said",
		`{"timestamp": "x", "level": "info", "msg": "container log", "raw": ` + q(console) + `}`: jsonForm + ".raw",
		`{pod="kiln-0", app="kiln"}   ` + klog:                                                   labelsForm,
		"{} " + zap:                                                                              labelsForm,
		"EVENTS\t17\taudit-1\t" + event:                                                          prefixForm,
		"<14>1 node-1 (kiln) @ " + zap:                                                           prefixForm,

		`{"level":"info","msg":"job ended","controller":"job","raw":` + q(zap) + `}`: "",
		"we then saw " + zap:             "",
		"07:08:09 [WARN] dropped " + zap: "",
		`#7 kiln {"name":"big"}`:         "",
		zap:                              "", klog: "", console: "",
		`{"ts":1.5,"msg":"job ended","output":` + q(klog) + `}`:                             "",
		`{"time":"x","level":"info","message":` + q(klog) + `}`:                             "",
		`{"timestamp":"x","level":"INFO","fields":{"message":"reconciling the object"}}`:    "",
		`{"at":"2025/05/06 07:08:09.123456","error":{"level":"high","message":"no quota"}}`: "",
		"2025-05-06 07:08:09,123 INFO kiln: hot, " + q(klog):                                "",
		`time=x level=info msg="dropped" line=` + q(zap):                                    "",
		"It prints this, " + klog:                                                           "",
	}
}

func TestWrappersAreToldFromLogLines(t *testing.T) {
	for text, want := range forms() {
		got := new(Finder).Find([]byte(text), &model.Source{}, false)
		if got != want || want != "" && ReadLine(got.Line()) != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestRecordsLikeAWrapperAreWrappersToo(t *testing.T) {
	var finder Finder
	const want = jsonForm + ".[].text"
	for _, text := range []string{klog, "main.go:12"} {
		if got := finder.Find([]byte(`{"text":`+strconv.Quote(text)+`}`), &model.Source{}, true); got != want {
			t.Errorf("%s: got %q", text, got)
		}
	}
	if got := finder.Find([]byte(`{"event":"hot"}`), &model.Source{}, false); got != "" {
		t.Errorf("got %q", got)
	}
}

func TestAFrameInTheSameWrapperIsWrappedToo(t *testing.T) {
	for _, wrap := range []func(string) string{
		func(line string) string { return `{pod="kiln-0"} ` + line },
		func(line string) string {
			return `{"msg":"container log","level":"info","raw":` + strconv.Quote(line) + `}`
		},
	} {
		var finder Finder
		find := func(text string) Form { return finder.Find([]byte(text), &model.Source{}, false) }
		if first, next := find(wrap(zap)), find(wrap("main.go:12")); first == "" || next != first {
			t.Errorf("got %q, then %q", first, next)
		}
		if got := find(`{"msg":"bad reply","level":"info","raw":"x"}`); got != "" {
			t.Errorf("got %q", got)
		}
	}
}

func TestAnotherProgramsPodMayQuoteLines(t *testing.T) {
	if got := new(Finder).Find([]byte(`{"text":`+strconv.Quote(klog)+`}`), &model.Source{Pod: "web-0"}, false); got != "" {
		t.Errorf("got %q", got)
	}
}

func TestAStatedFormCannotChangeTheCommand(t *testing.T) {
	if got := ReadLine(Form(jsonForm + `.a' b '`).Line()); got != "" {
		t.Errorf("got %q", got)
	}
}

func FuzzFind(f *testing.F) {
	for text := range forms() {
		f.Add([]byte(text), false)
	}
	f.Fuzz(func(t *testing.T, text []byte, inArray bool) {
		if form := new(Finder).Find(text, &model.Source{}, inArray); form != "" && (ReadLine(form.Line()) != form || strings.Count(form.Command(), "'") != 2) {
			t.Errorf("got %q", form)
		}
	})
}

func BenchmarkOrdinaryLines(b *testing.B) {
	const slog = `{"time":"2025-05-06T07:08:09.123456789Z","level":"INFO","msg":"Reconciling","name":"big"}`
	for name, line := range map[string]string{"zap": zap, "klog": klog, "console": console, "slog": slog} {
		b.Run(name, func(b *testing.B) {
			finder, text, source := new(Finder), []byte(line), &model.Source{}
			for b.Loop() {
				finder.Find(text, source, false)
			}
		})
	}
}
