package logline_test

import (
	"fmt"
	"testing"

	"github.com/loopwatch/loopwatch/internal/text/logline"
)

const (
	klogHeader = "E0601 12:00:00.000100       1 a.go:7] "
	isoNoon    = "2025-06-01T12:00:00Z"
)

// Each want is format|failed|logger|caller|message|fields.
var layouts = []struct{ text, want string }{
	{`{"level":"info","ts":1748779200,"msg":"x"}`, "zap-json|false|||x|"},
	{`{"ts":1748779200000.5,"caller":"a.go:7","msg":"x","v":2}`, "klog-json|false||a.go:7|x|v=2 "},
	{`{"ts":1748779200000.5,"caller":"a.go:7","msg":"x","err":"y"}`, `klog-json|true||a.go:7|x|err="y" `},
	{`{"level":"error","msg":"x","time":"` + isoNoon + `"}`, "logrus-json|true|||x|"},
	{`{"time":"` + isoNoon + `","level":"INFO","source":{"file":"a.go","line":7},"msg":"x"}`, `slog-json|false||a.go:7|x|source={"file":"a.go","line":7} `},
	{`{"level":"warn","time":"` + isoNoon + `","message":"x"}`, `zerolog|false|||x|message="x" `},
	{`{"log.level":"error","@timestamp":"` + isoNoon + `","log.logger":"l","msg":"x","ecs.version":"1"}`, `ecs|true|l||x|ecs.version="1" `},
	{`{"severity":"INFO","timestamp":"` + isoNoon + `","msg":"x","knative.dev/key":"a/b"}`, `knative|false|||x|knative.dev/key="a/b" `},
	{klogHeader + `"a/b" is torn: c=d e`, `klog|true||a.go:7|"a/b" is torn: c=d e|`},
	{klogHeader + `"x \"y\"" logger="l" k=v o={"a":1} err=<nil>`, `klog-structured|true|l|a.go:7|x "y"|k="v" o={"a":1} err=null `},
	{klogHeader + `l/m "msg"="x" "a key"={"n"="b"}`, `klogr|true|l/m|a.go:7|x|a key={"n":"b"} `},
	{`time="` + isoNoon + `" level=error msg="x y" k= p=a\b`, `logrus-text|true|||x y|k="" p="a\\b" `},
	{`time=` + isoNoon + ` level=INFO msg=x k="cut`, `slog-text|false|||x|k="\"cut" `},
	{`ts=` + isoNoon + ` caller=a.go:7 level=info component=c msg=x`, `logfmt|false|c|a.go:7|x|component="c" `},
	{`ERRO[0012] x=1 is low     k="v w" n=2`, `logrus-terminal|true|||x=1 is low|k="v w" n="2" `},
	{`2025/06/01 12:00:00 a.go:7: Error flying`, "plain|false||a.go:7|Error flying|"},
	{`2025/06/01 12:00:00 [ERROR] x`, "plain|true|||x|"},
	{`2025-06-01 12:00:00.5 E | l: x`, "plain|true|l||x|"},
	{isoNoon + ` ERR a.go:7 > x k=v`, `plain|true||a.go:7|x|k="v" `},
	{isoNoon + ` INFO Flying high k=v`, `zap-console|false|||Flying high|k="v" `},
	{isoNoon + `  INFO a b{k=v w l="m"}:c{n=1}:d: e::f: src/f.rs:7: x o=p`, `tracing|false|||x|k="v w" l="m" n="1" o="p" `},
	{isoNoon + ` ERROR e::f: x`, `tracing|true|||x|`},
	{`{"timestamp":"` + isoNoon + `","level":"ERROR","fields":{"message":"x"},"spans":[{"k":1,"name":"a"}]}`, `tracing-json|true|||x|message="x" k=1 `},
	{`[2025-06-01 12:00:00,000] kopf.objects  [ERROR   ] [a] x`, `columns|true|kopf.objects||[a] x|`},
	{`2025-06-01 12:00:00,000 INFO  [a.B] (ReconcilerExecutor-c-d-7) x`, `columns|false|a.B||x|controller="c-d" `},
}

func TestFormats(t *testing.T) {
	for _, test := range layouts {
		var e logline.Entry
		e.Decode([]byte(test.text))
		got := fmt.Sprintf("%s|%t|%s|%s|%s|", e.Format, e.Failed, e.Logger, e.Caller, e.Message)
		for _, field := range e.Fields {
			got += fmt.Sprintf("%s=%s ", field.Key, field.Value)
		}
		if got != test.want || e.Stamp.Time == 0 {
			t.Errorf("%s\n got %s at %d\nwant %s", test.text, got, e.Stamp.Time, test.want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, layout := range layouts {
		f.Add(layout.text)
	}
	f.Add(`Event(v1.ObjectReference{Kind:"K", Name:"n"}): type: 'Normal' reason: 'R' x`)
	f.Add(klogHeader + "\"x\" stacktrace=<\n\ta.go:1\n > k=v")
	f.Fuzz(func(t *testing.T, text string) {
		var e logline.Entry
		input := []byte(text)
		e.Decode(input)
		for _, field := range e.Fields {
			if len(field.Value) == 0 {
				t.Errorf("the field %q has no value", field.Key)
			}
			e.Text(field.Value)
		}
		if len(e.AppendWithoutStack(nil)) > len(text) || string(input) != text {
			t.Error("the text was changed")
		}
	})
}
