package intake

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"github.com/loopwatch/loopwatch/internal/kube/audit"
	"github.com/loopwatch/loopwatch/internal/model"
)

func TestEveryFormatAndEncodingGivesTheSameRecords(t *testing.T) {
	lines := []string{`{"level":"info","msg":"fired \"glaze\" <é>"}`, "07:08:09\tERROR\tcracked \\ 🏺", "\t/src/kiln.go:12", strings.Repeat(`long "line" `, 30_000)}
	bodies := formats(lines)
	var pretty bytes.Buffer
	if err := json.Indent(&pretty, []byte(bodies["json"]), "", "  "); err != nil {
		t.Fatal(err)
	}
	bodies["pretty"] = pretty.String()
	for format, body := range bodies {
		for _, encoding := range []string{"", "gzip", "zstd", "snappy"} {
			t.Run(format+" "+encoding, func(t *testing.T) {
				var got collector
				reader := iotest.OneByteReader(strings.NewReader(compress(encoding, body)))
				if err := ReadRequest(reader, headers("Content-Encoding", encoding), Limits{}, &got); err != nil {
					t.Fatal(err)
				}
				if !cmp.Equal(lines, got.texts()) || got.skipped != [2]int{} {
					t.Fatalf("got %.60q, skipped %v", got.texts(), got.skipped)
				}
				for i, r := range got.records {
					if r.Time != stampTime || r.Number != int64(i+1) || r.Frame != (i == 2) || r.Source.Operator != "kiln-operator" || r.Source.Image != "example.org/kiln:2.1" {
						t.Errorf("record %d: time %d, number %d, frame %t, source %+v", i, r.Time, r.Number, r.Frame, r.Source)
					}
				}
			})
		}
	}
}

func TestEnvelopes(t *testing.T) {
	const runtime, pod = `"time":"` + stamp + `","stream":"stderr","_p":"F",`, `,"kubernetes":` + kilnBlock + `}`
	for name, test := range map[string]struct {
		body, text string
		at         model.Time
	}{
		"double":           {`{"date":1746515289.123456,"log":"a"}`, "a", second + 123456000},
		"epoch":            {`{"date":1746515289,"log":"a"}`, "a", second},
		"epoch_ms":         {`{"when":1746515289123,"log":"a"}`, "a", second + 123000000},
		"exponent":         {`{"date":1.7465152895e9,"log":"a"}`, "a", second + 500000000},
		"iso8601":          {`{"log":"a","date":"2025-05-06T09:08:09.5+02:00"}`, "a", second + 500000000},
		"java_sql":         {`{"@at":"2025-05-06 07:08:09.123456","log":"a"}`, "a", second + 123456000},
		"no date":          {`{"log":"a"}`, "a", 0},
		"docker":           {`{"log":"a\n","stream":"stdout","time":"` + stamp + `"}`, "a", stampTime},
		"no CRI parser":    {`{"date":1800000000,"log":"` + stamp + ` stderr F a"}`, "a", stampTime},
		"rejoined":         {`{"time":"` + stamp + `","stream":"stderr","_p":"P","log":"a"}`, "a", stampTime},
		"merged, log kept": {`{` + runtime + `"log":"{\"msg\":\"a\"}","msg":"a"` + pod, `{"msg":"a"}`, stampTime},
		"merged":           {`{"at":1746515289.1,` + runtime + `"ts":1.5,"msg":"a","__internal__":{}` + pod, `{"ts":1.5,"msg":"a"}`, stampTime},
		"merged under key": {`{` + runtime + `"zone":"b","parsed":{"msg":"a"}` + pod, `{"msg":"a"}`, stampTime},
		"merged own log":   {`{` + runtime + `"log":"audit","msg":"fired"` + pod, `{"log":"audit","msg":"fired"}`, stampTime},
		"merged own time":  {`{"date":1746515289.5,"stream":"stderr","time":"2025-05-06T07:08:09Z","msg":"a"` + pod, `{"time":"2025-05-06T07:08:09Z","msg":"a"}`, second + 500000000},
		"merged msgpack":   {event(1746515289, "msg", "a\n", "name", "x", "name", "y"), `{"msg":"a\n","name":"x","name":"y"}`, stampTime},
		"msgpack groups":   {event(0xFFFFFFFF) + event(1746515289, "log", "a\xff") + event(0xFFFFFFFE), "a\xff", stampTime},
		"old msgpack":      {"\x92\xce\x68\x19\xb5\x59\x84\xa3msg\xa1a\xa1n\xff\xa1b\x92\xc3\xc0\xa1f\xcb\x3f\xf8\x00\x00\x00\x00\x00\x00", `{"msg":"a","n":-1,"b":[true,null],"f":1.5}`, second},
		"zap line":         {`{"level":"info","time":"` + stamp + `","msg":"a","log":"b"}`, `{"level":"info","time":"` + stamp + `","msg":"a","log":"b"}`, 0},
	} {
		t.Run(name, func(t *testing.T) {
			got := post(t, test.body, Limits{}, "Content-Type", "application/json")
			if len(got.records) != 1 || string(got.records[0].Text) != test.text || got.records[0].Time != test.at || got.skipped != [2]int{} {
				t.Errorf("got %q in %+v", got.texts(), got)
			}
		})
	}
}

func TestFilesAndTextRequestsAgree(t *testing.T) {
	const pretty = "{\n  \"msg\": \"a }\",\n  \"Kiln\": {\n    \"name\": \"k\"\n  }\n}"
	cri := func(stream, tag, text string) string { return stamp + " " + stream + " " + tag + " " + text + "\n" }
	for name, test := range map[string]struct {
		body string
		want []string
	}{
		"empty":        {"", nil},
		"lines":        {"\xef\xbb\xbfa\r\n\r\n  b\x00\n[c] d\n{e}\nf", []string{"a", "  b\x00", "[c] d", "{e}", "f"}},
		"pretty":       {"a\n" + pretty + "\n" + pretty + "\nb\n", []string{"a", pretty, pretty, "b"}},
		"cut JSON":     {"{\"msg\":\"a\n{\"o\":{\"p\":1\n{\"msg\":\"b\"} c\n{\"msg\"", []string{`{"msg":"a`, `{"o":{"p":1`, `{"msg":"b"} c`, `{"msg"`}},
		"back to back": {`{"msg":"a"}{"msg":"b"}`, []string{`{"msg":"a"}`, `{"msg":"b"}`}},
		"CRI":          {cri("stderr", "P", "a ") + cri("stdout", "F", "x") + cri("stderr", "P", "b") + cri("stderr", "F", " c"), []string{"x", "a b c"}},
		"mixed":        {shipped("a") + "\n07:08:09 INFO b\nmain.run\n", []string{"a", "07:08:09 INFO b", "main.run"}},
		"among bare lines": {
			`{"level":"a"}` + "\n" + `{"level":"b"}{"level":"c"}` + "\n" + `{"level":"d","e":{}` + "\n}\n" + `{"level":"f","log" :"{}"}` + "\n" + `{"level":"g","_msg":"07:08:09 INFO h"}` + "\n{}",
			[]string{`{"level":"a"}`, `{"level":"b"}`, `{"level":"c"}`, `{"level":"d","e":{}` + "\n}", "{}", "{}", "07:08:09 INFO h"},
		},
		"stock parser": {`{"date":1746515289,"logtag":"P","message":"a"}{"date":1746515289,"logtag":"F","message":"b"}`, []string{"ab"}},
	} {
		t.Run(name, func(t *testing.T) {
			var file collector
			if err := ReadFile(strings.NewReader(compress("gzip", test.body)), "-", Limits{}, &file); err != nil {
				t.Fatal(err)
			}
			for _, got := range []*collector{&file, post(t, test.body, Limits{}, "Content-Type", "application/x-www-form-urlencoded")} {
				if diff := cmp.Diff(test.want, got.texts()); diff != "" || got.skipped != [2]int{} {
					t.Errorf("skipped %v\n%s", got.skipped, diff)
				}
			}
		})
	}
}

func TestPartialsJoinPerSourceAndAnUnfinishedOneIsSkipped(t *testing.T) {
	part := func(pod, rest string) string {
		return `{"log":"` + stamp + ` stderr ` + rest + `","kubernetes":{"pod_name":"` + pod + `"}}`
	}
	got := post(t, part("x", "P a")+part("y", "P c")+part("x", "F b")+part("y", "F d")+part("x", "P e"), Limits{})
	if !cmp.Equal(got.texts(), []string{"ab", "cd"}) || got.skipped[Malformed] != 1 {
		t.Errorf("got %q, skipped %v", got.texts(), got.skipped)
	}
}

func TestABadRecordSparesItsNeighbours(t *testing.T) {
	limits := Limits{Record: 1000, Depth: 10}
	check := func(name, body string, fault Fault) {
		t.Helper()
		got := post(t, body, limits)
		if !cmp.Equal(got.texts(), []string{"a", "b", "c"}) || got.skipped[fault] == 0 || got.skipped[1-fault] != 0 {
			t.Errorf("%s: got %q, skipped %v from %q", name, got.texts(), got.skipped, body)
		}
	}
	bad := map[string]Fault{
		`{oops}`: Malformed, `42`: Malformed, `"text"`: Malformed, "\x00\xff": Malformed, `{"date":1746515289,"log":7}`: Malformed,
		shipped(strings.Repeat("x", 3000)):                                          TooLarge,
		`{"log":"x","d":` + strings.Repeat("[", 20) + strings.Repeat("]", 20) + `}`: TooLarge,
	}
	whole := shipped(`{"msg":"x"}`)
	for cut := 1; cut < len(whole); cut++ {
		bad[whole[:cut]] = Malformed
	}
	for record, fault := range bad {
		records := []string{shipped("a"), record, shipped("b"), shipped("c")}
		check("array", "["+strings.Join(records, ",")+"]", fault)
		check("lines", strings.Join(records, "\n"), fault)
		check("stream", strings.Join(records, ""), fault)
	}
	const afterTime = 12 // A cut in the time can leave a well-formed event.
	for cut := afterTime; cut < len(packed("x")); cut++ {
		check("msgpack", packed("a")+packed("x")[:cut]+packed("b")+packed("c"), Malformed)
	}
	check("long msgpack", packed("a")+packed(strings.Repeat("x", 3000))+packed("b")+packed("c"), TooLarge)
	check("long line", "a\n"+strings.Repeat("x", 900_000)+"\nb\nc", TooLarge)
	check("long partial", "a\n"+strings.Repeat(stamp+" stdout P xxxxxxxx\n", 200)+stamp+" stdout F x\nb\nc", TooLarge)
}

func TestUndecodableBodiesNameTheCause(t *testing.T) {
	body := strings.Repeat(shipped("a")+"\n", 50)
	zipped := compress("gzip", body)
	for _, test := range []struct{ body, header, value, cause string }{
		{zipped[:len(zipped)-9], "Content-Encoding", "gzip", "truncated gzip"},
		{zipped[:len(zipped)-4] + "oops", "Content-Encoding", "gzip", "corrupt gzip"},
		{body, "Content-Encoding", "gzip", "corrupt gzip"},
		{body, "Content-Encoding", "zstd", "corrupt zstd"},
		{compress("zstd", body)[:40], "Content-Encoding", "zstd", "truncated zstd"},
		{body, "Content-Encoding", "snappy", "corrupt snappy"},
		{body, "Content-Encoding", "zlib", "corrupt zlib"},
		{compress("deflate", body)[:40], "Content-Encoding", "deflate", "corrupt zlib"},
		{body, "Content-Encoding", "br", `unknown Content-Encoding "br"`},
		{zipped[20:], "Content-Type", "text/plain", "binary data"},
		{`[{"date":17`, "Content-Type", "text/plain", "no readable JSON"},
		{"not a record", "Content-Type", "application/json", "no readable JSON"},
		{packed("a")[:30], "Content-Type", "application/msgpack", "msgpack"},
	} {
		err := ReadRequest(strings.NewReader(test.body), headers(test.header, test.value), Limits{}, &collector{})
		if cause, ok := errors.AsType[*DecodeError](err); !ok || !strings.Contains(cause.Error(), test.cause) {
			t.Errorf("got %v, want %s", err, test.cause)
		}
	}
}

func TestDeflateMayHoldACompressedFile(t *testing.T) {
	got := post(t, compress("deflate", compress("gzip", "a\n")), Limits{}, "Content-Encoding", "Deflate")
	if !cmp.Equal(got.texts(), []string{"a"}) {
		t.Errorf("got %q", got.texts())
	}
}

func TestABrokenOrOversizedStreamIsNoDecodeError(t *testing.T) {
	for _, encoding := range []string{"", "gzip", "zstd", "snappy", "deflate"} {
		body, header := compress(encoding, strings.Repeat(shipped("a"), 100)), headers("Content-Encoding", encoding)
		for _, cut := range []int{0, 5, len(body) / 2, len(body)} {
			if encoding == "deflate" && cut == len(body) {
				continue // zlib reads nothing after its checksum.
			}
			// This is what net/http gives for a dropped connection.
			broken := io.MultiReader(strings.NewReader(body[:cut]), iotest.ErrReader(io.ErrUnexpectedEOF))
			err := ReadRequest(broken, header, Limits{}, &collector{})
			if _, undecodable := errors.AsType[*DecodeError](err); undecodable || !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("%q cut at %d: got %v", encoding, cut, err)
			}
		}
		if err := ReadRequest(strings.NewReader(body), header, Limits{Body: 10_000}, &collector{}); !errors.Is(err, ErrBodyTooLarge) {
			t.Errorf("%q over the limit: got %v", encoding, err)
		}
	}
}

// FuzzForwarding checks that no input panics, and that forwarding keeps every record.
func FuzzForwarding(f *testing.F) {
	for _, body := range formats([]string{"a\t\"b\" \x01é", "main.run"}) {
		f.Add(body)
	}
	f.Add(stamp + " stderr P a\n{\n\"msg\": \"\xff\"}\n" + strings.Repeat("\x01x\x02yz", 90))
	f.Fuzz(func(t *testing.T, body string) {
		var read collector
		limits := Limits{Record: 500, Depth: 8}
		_ = ReadFile(strings.NewReader(body), "a\xff\"b.log", limits, &read)
		var forwarded []byte
		for _, record := range read.records {
			if record.Audit {
				t.Skip("audit events are stripped on the way")
			}
			forwarded = AppendForwarded(forwarded, &record, new(audit.Stream))
		}
		got := post(t, string(forwarded), Limits{Record: 3000})
		if diff := cmp.Diff(read.records, got.records, cmp.AllowUnexported(model.Source{})); diff != "" {
			t.Error(diff)
		}
	})
}
