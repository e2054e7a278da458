package logline_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/text/logline"
)

func TestDecode(t *testing.T) {
	const at = "2025-06-01T12:00:00Z"
	// Each want is failed|logger|caller|message|fields|stack.
	for _, test := range []struct{ text, want string }{
		{`{"level":"error","logger":"a","caller":"b.go:1","msg":"x\ty","k":1,"k":{},"stacktrace":"f\ng"}`, "true|a|b.go:1|x\ty|k=1 k={} |f\ng"},
		{"{\n  \"msg\": \"x\",\n  \"message\": \"y\"\n}", `false|||x|message="y" |`},
		{`{"L":"ERROR","N":"a","M":"x","k":"v","cut":"o`, `true|a||x|k="v" |`},
		{at + "\tINFO\tsetup\tc/d.go:7\tgo on\t{\"k\": 1}", "false|setup|c/d.go:7|go on|k=1 |"},
		{at + "\tINFO\treconciling Kite\t{\"k\": 1}", "false|||reconciling Kite|k=1 |"},
		{at + "\tINFO\tReconciling\t{\"k\": 1}", "false|||Reconciling|k=1 |"},
		{at + "\t\x1b[31mERROR\x1b[0m\tlost\nf\n\tg.go:1", "true|||lost||\nf\n\tg.go:1"},
		{at + "\tLEVEL(-3)\tgot {\"a\":1} back\nand more\t{\"k\": 1}\nf", "false|||got {\"a\":1} back\nand more|k=1 |\nf"},
		{at + "    ERROR   winch   no rope    {\"k\": 1}", "true|winch||no rope|k=1 |"},
		{at + ` INFO kite-operator Reconciling Kite {"k": 1}`, "false|kite-operator||Reconciling Kite|k=1 |"},
		{at + ` INFO reconciling Kite {"k": 1, "cut": "o`, "false|||reconciling Kite|k=1 |"},
		{`1.7e+09 ERROR controller Reconciler error {"k": 1}`, "true|controller||Reconciler error|k=1 |"},
		{"just words", "false|||just words||"},
	} {
		var e logline.Entry
		e.Decode([]byte(test.text))
		var fields []byte
		for _, field := range e.Fields {
			fields = fmt.Appendf(fields, "%s=%s ", field.Key, field.Value)
		}
		if got := fmt.Sprintf("%t|%s|%s|%s|%s|%s", e.Failed, e.Logger, e.Caller, e.Message, fields, e.Stack()); got != test.want {
			t.Errorf("%q\n got %q\nwant %q", test.text, got, test.want)
		}
	}
}

func TestStamps(t *testing.T) {
	for text, want := range map[string]string{
		"1748779200":                     "12:00:00 whole",
		"1.7487792e+09":                  "12:00:00 whole",
		"1748779200.25":                  "12:00:00.25",
		"1.7487792001234567e+09":         "12:00:00.1234567",
		"1748779200250.5":                "12:00:00.2505",
		"1.74877920025e+12":              "12:00:00.25",
		"1748779200000001":               "12:00:00.000001",
		"1748779200000000001":            "12:00:00.000000001",
		"2025-06-01T12:00:00Z":           "12:00:00 whole",
		"2025-06-01T17:30:00.125+0530":   "12:00:00.125",
		"2025-06-01T09:00:00-03:00":      "12:00:00 whole",
		"2025-06-01 12:00:00,5":          "12:00:00.5",
		"2025-06-01T12:00:00.000000007Z": "12:00:00.000000007",
		"2025-13-01T12:00:00Z":           "",
		"1999-06-01T12:00:00Z":           "",
		"9999-06-01T12:00:00Z":           "",
		"9999999999999999999":            "",
		"12":                             "",
	} {
		for _, line := range []string{text + "\tINFO\tx", `{"ts":"` + text + `"}`} {
			var e logline.Entry
			e.Decode([]byte(line))
			got := ""
			if at := e.Stamp.Time.UTC(); e.Stamp.Time != 0 {
				if got = at.Format("15:04:05.999999999"); at.Format(time.DateOnly) != "2025-06-01" {
					got = at.String()
				}
			}
			if e.Stamp.WholeSeconds {
				got += " whole"
			}
			if got != want {
				t.Errorf("%q: got %q, want %q", line, got, want)
			}
		}
	}
}
