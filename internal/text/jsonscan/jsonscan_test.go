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

func TestAStringInOneRecordMayHoldANewline(t *testing.T) {
	data := []byte("\"a\nb\\\n\"")
	if end := ValueEnd(data, 0); end != len(data) {
		t.Errorf("ValueEnd is %d", end)
	}
	if end, result := ScanValue(data, 0, 1); end != 2 || result != Damaged {
		t.Errorf("ScanValue stopped at %d with %d", end, result)
	}
}

func TestArray(t *testing.T) {
	for data, want := range map[string][]string{
		`[ 1 , "]" ,{"a":[2]}] ,3`: {`1`, `"]"`, `{"a":[2]}`},
		`[1,"cut`:                  {`1`},
		`[]`:                       nil,
		`{"a":1}`:                  nil,
	} {
		var got []string
		for element := range Array([]byte(data)) {
			got = append(got, string(element))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q", data, got)
		}
	}
}

func TestSkipperCarriesOnAcrossChunks(t *testing.T) {
	const value = `{"a":["\"}",{}],"b":"\\"}`
	data := []byte(value + `,1`)
	for cut := range len(value) {
		var skipper Skipper
		first, _ := skipper.Skip(data[:cut])
		if second, done := skipper.Skip(data[cut:]); !done || first+second != len(value) {
			t.Errorf("cut at %d: skipped %d and %d", cut, first, second)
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
