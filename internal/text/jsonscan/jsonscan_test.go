package jsonscan

import (
	"encoding/json"
	"slices"
	"testing"
	"unicode/utf8"
)

func TestMembers(t *testing.T) {
	for _, test := range []struct {
		data   string
		want   []string
		closed bool
	}{
		{` { "a" : 1 , "a":"x\\","b":{"c":["}\""]},"d":null} tail`, []string{`a=1`, `a="x\\"`, `b={"c":["}\""]}`, `d=null`}, true},
		{`{}`, nil, true},
		{`{"a":1,"b":"cut`, []string{"a=1"}, false},
		{`{"a":1,"b":{"c":2`, []string{"a=1"}, false},
		{`{"a" 1}`, nil, false},
		{`{"a":}`, nil, false},
		{`[1]`, nil, false},
		{``, nil, false},
	} {
		var got []string
		members := Object([]byte(test.data))
		for members.Next() {
			got = append(got, string(members.Key)+"="+string(members.Value))
		}
		if !slices.Equal(got, test.want) || members.Closed() != test.closed {
			t.Errorf("%s: got %q, closed %t", test.data, got, members.Closed())
		}
		if test.closed && test.data[members.Offset()-1] != '}' {
			t.Errorf("%s: offset %d", test.data, members.Offset())
		}
	}
}

func TestUnknownEscapesAreKept(t *testing.T) {
	const text = `\q \u12 \`
	if got := string(AppendUnescaped(nil, []byte(text))); got != text {
		t.Errorf("got %s", got)
	}
}

func FuzzStringsAgreeWithTheStandardLibrary(f *testing.F) {
	f.Add(`"a\"\\\/\b\f\n\r\t\u00e9\ud83c\udffa\ud83c!"`)
	f.Fuzz(func(t *testing.T, value string) {
		data := []byte(value)
		end := ValueEnd(data, 0)
		var want string
		if end < 0 || data[0] != '"' || !utf8.Valid(data) || json.Unmarshal(data[:end], &want) != nil {
			return
		}
		if got := string(AppendUnescaped(nil, Bare(data[:end]))); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func BenchmarkMembers(b *testing.B) {
	data := []byte(`{"level":"info","ts":1746515289.5,"msg":"Heating","controller":"kiln","Kiln":{"name":"k-1","namespace":"yard"},"name":"k-1"}`)
	b.SetBytes(int64(len(data)))
	b.ReportAllocs()
	for b.Loop() {
		members := Object(data)
		for members.Next() {
			Bare(members.Value)
		}
	}
}
