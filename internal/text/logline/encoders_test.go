package logline

import (
	"slices"
	"testing"
)

func TestHowLinesOpen(t *testing.T) {
	for _, test := range []struct {
		text                          string
		opens, unprefixed, statesDate bool
	}{
		{`{"level":"info","ts":1748779200,"msg":"x"}`, true, false, true},
		{`{"msg":"x","logger":"l"}`, true, false, false},
		{`{"name":"red"}`, false, false, false},
		{"E0601 12:00:00.000100 1 a.go:7] x", true, true, false},
		{"2025-06-01T12:00:00Z\tINFO\tx", true, true, true},
		{"1.7487792e+09\tINFO\tx", true, false, true},
		{"INFO[0012] x", true, false, false},
		{"ts=2025-06-01T12:00:00Z msg=x", true, false, true},
		{"2025/06/01 12:00:00 x", true, false, true},
		{"[ERROR] x", true, false, false},
		{"2025-06-01 12:00:00 was a Sunday", false, false, true},
		{"", false, false, false},
	} {
		text := []byte(test.text)
		if OpensEntry(text) != test.opens || Unprefixed(text) != test.unprefixed || StatesDate(text) != test.statesDate {
			t.Errorf("got %t, %t and %t for %+v", OpensEntry(text), Unprefixed(text), StatesDate(text), test)
		}
	}
}

func TestJSONDialectWithItsOwnKeys(t *testing.T) {
	builtin := jsonDialects
	t.Cleanup(func() { jsonDialects = builtin })
	jsonDialects = slices.Concat(builtin, []jsonDialect{{
		format:  Format{name: "kite"},
		matches: func(e *Entry) bool { return e.Field("@kite") != nil },
		opening: `{"@when":`,
		headers: map[string]header{"@when": timeHeader, "@kite": messageHeader, "@how": levelHeader},
	}})
	text := []byte(`{"@when":"2025-06-01T12:00:00Z","@how":"error","@kite":"Torn","logger":"l","k":1}`)
	var e Entry
	e.Decode(text)
	if e.Format.String() != "kite" || string(e.Message) != "Torn" || string(e.Logger) != "l" || !e.Failed || e.Stamp.Time == 0 || len(e.Fields) != 1 {
		t.Errorf("got %+v", e)
	}
	if !OpensEntry(text) {
		t.Error("the line would not be found behind a prefix")
	}
}
