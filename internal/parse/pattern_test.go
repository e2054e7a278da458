package parse_test

import (
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
)

// patternSources have different operators, and masking changes the name of one.
var patternSources = []*model.Source{
	testSource, testSource, model.NewSource(model.Source{Pod: "sails-0", Operator: "password=hunter2"}),
}

// sameWithPatterns compares a parser that learns with one that explains, and so decodes every line.
func sameWithPatterns(t *testing.T, vocabulary *parse.Vocabulary, lines []string) {
	t.Helper()
	if diff := patternDiff(vocabulary, lines); diff != "" {
		// Report only the lines that are needed to show the difference.
		for i := len(lines) - 1; i >= 0; i-- {
			if fewer := slices.Delete(slices.Clone(lines), i, i+1); patternDiff(vocabulary, fewer) != "" {
				lines = fewer
			}
		}
		t.Fatalf("%s\n(-decoded +matched):\n%s", strings.Join(lines, "\n"), patternDiff(vocabulary, lines))
	}
}

func patternDiff(vocabulary *parse.Vocabulary, lines []string) string {
	type result struct {
		Batch    model.Batch
		Outcomes model.Outcomes
	}
	now := time.Date(2025, 7, 1, 0, 0, 0, 0, time.UTC)
	read := func(explain func(parse.Explanation)) result {
		p := parse.New(parse.Options{Vocabulary: vocabulary, Now: now.UTC, Explain: explain})
		for i, line := range lines {
			record := intake.Record{Text: []byte(line), Source: patternSources[len(line)%len(patternSources)], Number: int64(i + 1)}
			if len(line)%5 == 0 {
				record.Time = model.At(time.Date(2025, 6, 1, 12, 0, 0, i, time.UTC))
			}
			p.Record(&record)
		}
		return result{p.Batch(), p.Outcomes()}
	}
	decoded, matched := read(func(parse.Explanation) {}), read(nil)
	if reflect.DeepEqual(decoded, matched) {
		return ""
	}
	return cmp.Diff(decoded, matched, cmp.AllowUnexported(model.LineSignature{}, model.Source{}))
}

// patternTraps are regression inputs. Each gives a line, a text in it, and other values for
// that text which the parser reads differently, or which a careless slot would accept.
var patternTraps = []struct {
	name, line, text string
	others           []string
}{
	{"numbered controller", jsonLine("info", "Reconciling", `"controller":"shard-7",`+requestKeys), "7", []string{"1", "2"}},
	{"numbered message", jsonLine("info", "Flew 7 kites", `"controller":"kite",`+requestKeys), "7", []string{"8"}},
	{"name like a version", klogInfo + `"Started syncing" key="lobby/red"`, "red", []string{"v1", "v2ray"}},
	{"namespace like a media type", klogInfo + `"Started syncing" key="lobby/red"`, "lobby", []string{"text", "a.b", "12"}},
	{"name of the controller", jsonLine("info", "Reconciling", `"controller":"kite","namespace":"beach","name":"kite"`), "kite", []string{"sail"}},
	{"first label in the message", jsonLine("info", "Reconciling wind", `"controller":"kite",`+requestKeys), "red", []string{"wind.a"}},
	{"name in the mask", jsonLine("info", "Using password=hunter2", `"controller":"kite",`+requestKeys), "red", []string{"masked"}},
	{"literal id", logrus + `msg=Reconciling controller=kite namespace=beach name=red reconcileID=5f-1`, "5f-1", []string{"null", "12"}},
	{"literal name", logrus + `msg=Reconciling namespace=beach rollout=red`, "red", []string{"true", "null"}},
	{"object is gone", jsonLine("error", "Reconciler error", kitePass+errorField(`kites.sky.test "red" not found`)), `:"red"`, []string{`:"blue"`}},
	{"empty stack", jsonLine("info", "Reconciling", kitePass+`,"stacktrace":""`), "5f1c-01", strings.Fields("a b c d e f g h i j k l m n o p q r s t u v w x y z")},
	{"time of another layout", noon + ` INFO Reconciling controller=kite namespace=beach name=red`, noon, []string{"2025-06-01 12:00:00", "0601 12:00:00"}},
	{"time in another field", `{"since":"` + noon + `","ts":"` + noon + `","msg":"Reconciling",` + kitePass + `}`, `since":"2025`, []string{`since":"2024`}},
	{"number that becomes a time", `123 kites are flying`, "123", []string{"1748779200"}},
	{"number that becomes a clock", `123:04PM INF Flying`, "123", []string{"3"}},
	{"namespace that grows too long", klogInfo + `"Started syncing" key="` + strings.Repeat("a", 60) + `-1234/red"`, "1234", []string{"1"}},
	{"phrase with a number", klogInfo + `Phase 1 of beach/red`, "Phase 1", []string{"Phase 2"}},
	{"key that the message repeats", klogInfo + `"Flew Kite-1" Kite-2="beach/red" v=2`, "Kite-1", []string{"Kite-2"}},
}

// extendedVocabulary adds the kinds of word that a user's settings may hold.
func extendedVocabulary() *parse.Vocabulary {
	v := parse.DefaultVocabulary()
	v.AddPhrase(model.ActionStart, "phase 2 of")
	v.AddKey(parse.RolePassID, "kiteName")
	v.AddKey(parse.RoleRequestName, "queue")
	return v
}

func TestPatternTraps(t *testing.T) {
	for _, trap := range patternTraps {
		t.Run(trap.name, func(t *testing.T) {
			lines := []string{trap.line}
			for _, other := range trap.others {
				lines = append(lines, strings.ReplaceAll(trap.line, trap.text, other))
			}
			for _, vocabulary := range []*parse.Vocabulary{nil, extendedVocabulary()} {
				sameWithPatterns(t, vocabulary, lines)
				slices.Reverse(lines)
				sameWithPatterns(t, vocabulary, lines)
				slices.Reverse(lines)
			}
		})
	}
}

var (
	times   = regexp.MustCompile(`\d{4}[-/]\d\d[-/]\d\d[T ][\d:.]+Z?|\d{4} \d\d:[\d:.]+|17\d{8}[\d.]*`)
	numbers = regexp.MustCompile(`[0-9]+`)
	names   = regexp.MustCompile(`red|beach|5f[0-9a-f-]+`)
	words   = regexp.MustCompile(`[A-Za-z0-9][A-Za-z0-9.-]*`)

	awkwardTimes = []string{
		noon, "2025-06-01T12:00:01.5Z", "2025-06-01T12:00:02.123456789+02:00", "2025-06-01 12:00:03", "2025-06-01 12:00:03,250",
		"2025/06/01 12:00:04", "1748779205", "1748779205.25", "1748779205250", "1.748779205e+09", "17e8", "0601 12:00:06.000100",
		"1231 23:59:59", "1999-01-01T00:00:00Z", "2025-13-01T00:00:00Z", `2025-06-01"12:00:00`, "3:04PM",
	}
	awkwardNumbers = []string{"0", "1", "2", "7", "12", "007", "2025", "1748779200", strings.Repeat("9", 19), strings.Repeat("1", 70)}
	awkwardWords   = append(strings.Fields(`red blue beach kite Kite sail zq-probe.1 zq-space zq-pass 7 42 5s 5f-9 v1 v2beta1 1.2.3 a a.b
		kite.red reconciling.a red-0 shard-7 -x .x true false null nil <nil> text application and http failed done sync syncing
		reconcile error info warning name namespace pod deployment status masked events Warning api "red" a"b a\"b a\\ \u0072ed a/b
		a:b/c a=b password=hunter2 ghp_0123456789abcdefABCDEF0123 sk-0a1b2c3d4e5f6a7b8c9d żółw 風`),
		"", "two words", "\xff", strings.Repeat("n", 64), strings.Repeat("n", 254))

	// extraFields are added to lines as key and value, in the line's own layout.
	extraFields = [][2]string{
		{"ready", "3"}, {"attempt", `"try-2"`}, {"owner", `"beach/red"`}, {"pod", `"beach/red-1"`}, {"key", `"beach/job-1"`},
		{"Sail", `{"name":"red","namespace":"beach","size":4}`}, {"kiteName", `"red"`}, {"kiteNamespace", `"beach"`},
		{"selfLink", `"/api/v1/namespaces/beach/kites/red"`}, {"request", `"{red beach}"`}, {"item", `"beach:kite-1/red"`},
		{"queue", `"red"`}, {"component", `"kite-1"`}, {"controller", `"shard-7"`}, {"iteration", "7"}, {"job", `"12"`},
		{"error", `"kites \"red\" not found"`}, {"path", `"/kites/7"`}, {"kind", `"Node"`}, {"message", `"Flew 7"`},
		{"time", `"` + noon + `"`}, {"reconcileID", `"5f-2"`}, {"logger", `"controllers/Kite/namespace=beach/kite=red"`},
	}
)

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// vary replaces one time, number or word of a line, at one place or throughout.
func vary(line string, random *rand.Rand) string {
	kind := pick(random, []struct {
		find   *regexp.Regexp
		others []string
	}{{times, awkwardTimes}, {numbers, awkwardNumbers}, {names, awkwardWords}, {names, awkwardWords}, {words, awkwardWords}})
	found := kind.find.FindAllStringIndex(line, -1)
	if len(found) == 0 {
		return line
	}
	at, other := pick(random, found), pick(random, kind.others)
	if random.IntN(8) == 0 {
		word := pick(random, append(words.FindAllString(line, -1), other))
		other = pick(random, []string{word, strings.ToLower(word), strings.ToLower(word) + ".x"})
	}
	if kind.find != names && random.IntN(2) == 0 || random.IntN(8) == 0 {
		return line[:at[0]] + other + line[at[1]:]
	}
	return strings.ReplaceAll(line, line[at[0]:at[1]], other)
}

func withField(line string, field [2]string) string {
	if object, found := strings.CutSuffix(line, "}"); found {
		return object + `,"` + field[0] + `":` + field[1] + "}"
	}
	return line + " " + field[0] + "=" + field[1]
}

// mixedLines interleaves variants of a few templates, so that each is both taught and matched.
func mixedLines(templates []string, random *rand.Rand) []string {
	var lines []string
	for _, template := range templates {
		for range random.IntN(3) {
			template = withField(template, pick(random, extraFields))
		}
		if random.IntN(3) == 0 {
			template = vary(template, random)
		}
		for range 24 {
			line := template
			for range random.IntN(3) {
				line = vary(line, random)
			}
			lines = append(lines, line)
		}
	}
	random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	return lines
}

func patternTemplates() (templates []string) {
	for _, sample := range sampleLines {
		templates = append(templates, sample.text)
	}
	for _, shape := range shapes {
		templates = append(templates, shape.line)
	}
	for _, trap := range patternTraps {
		templates = append(templates, trap.line)
	}
	return templates
}

func sameOnMixedLines(t *testing.T, templates []string, first string, seed uint64) {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	var vocabulary *parse.Vocabulary
	if seed%4 == 0 {
		vocabulary = extendedVocabulary()
	}
	sameWithPatterns(t, vocabulary, mixedLines([]string{first, pick(random, templates), pick(random, templates)}, random))
}

func TestPatternsChangeNothing(t *testing.T) {
	templates := patternTemplates()
	for i := range 3 * len(templates) {
		sameOnMixedLines(t, templates, templates[i%len(templates)], uint64(i))
	}
}

func FuzzPatterns(f *testing.F) {
	templates := patternTemplates()
	for _, template := range templates {
		f.Add(template, uint64(len(template)))
	}
	f.Fuzz(func(t *testing.T, line string, seed uint64) { sameOnMixedLines(t, templates, line, seed) })
}
