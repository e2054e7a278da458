package shipper

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

var watchedKeys = NewKeySet([]string{"_msg", "result"})

// checkBareLine holds BareLineEnd to what Scan finds, and reports whether it took the line.
func checkBareLine(t *testing.T, data []byte) bool {
	t.Helper()
	var r Reader
	r.Reset(&record.Writer{Limits: record.Limits{Record: 200, Depth: 4}})
	r.WatchFor(watchedKeys)
	lineEnd := r.BareLineEnd(data)
	if lineEnd < 0 {
		return false
	}
	end, result := r.Scan(data)
	alone := result == jsonscan.Damaged || result == jsonscan.Complete && end <= lineEnd && data[end] != '{'
	if !alone || r.IsEnvelope() || r.SawWatchedKey() || lineEnd != bytes.IndexByte(data, '\n') {
		t.Fatalf("%q is no bare line: the scan ends at %d with %d, envelope %t, watched %t", data, end, result, r.IsEnvelope(), r.SawWatchedKey())
	}
	return true
}

// randomLine joins members that make an envelope, an export or damage with ordinary ones.
func randomLine(random *rand.Rand) []byte {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	data := []byte("{")
	for i := range 1 + random.IntN(5) {
		if i > 0 {
			data = append(data, pick(",", ",", ",", ", ", "}{", "} {", ",\n")...)
		}
		key, value := pick("level", "ts", "a", "dialog", ""), pick(`"info"`, "1", `{"b":"c:d"}`, `"\"log\":"`, `{"b":{}`, `"}`, "[[[[1]]]]")
		if random.IntN(2) == 0 {
			member := [][2]string{
				{"log", `"{}"`}, {"kubernetes", `{"pod_name":"a"}`}, {"time", "1"}, {"stream", `"stdout"`}, {"date", "1746515289"}, {"timestamp", "1"},
				{"source_type", `"kubernetes_logs"`}, {"message", `"a"`}, {"loopwatch", `{"name":"a"}`}, {"_msg", "1"}, {"result", "{"},
			}[random.IntN(11)]
			key, value = member[0], member[1]
		}
		data = append(data, `"`+key+`"`+pick(":", ":", " : ", "\t:")+value...)
	}
	return append(data, pick("}", "}", "}", "")+"\n"+pick("{", "{", "a", "}", `,"log":""}`, " }", "")...)
}

func TestBareLineAgreesWithScan(t *testing.T) {
	random, taken := rand.New(rand.NewPCG(1, 2)), 0
	for range 20_000 {
		if checkBareLine(t, randomLine(random)) {
			taken++
		}
	}
	if taken < 400 {
		t.Errorf("only %d lines were taken as bare", taken)
	}
}

func FuzzBareLine(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 100 {
		f.Add(randomLine(random)[1:])
	}
	f.Fuzz(func(t *testing.T, rest []byte) { checkBareLine(t, append([]byte("{"), rest...)) })
}
