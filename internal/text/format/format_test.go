package format_test

import (
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

func TestFormats(t *testing.T) {
	noon := time.Date(2026, 5, 4, 12, 0, 0, 0, time.UTC)
	at := model.At(noon)
	const undated = model.Time(5 * time.Second)
	for _, test := range [][2]string{
		{format.Count(0), "0"},
		{format.Count(999), "999"},
		{format.Count(1234567), "1,234,567"},
		{format.Count(-123456), "-123,456"},
		{format.Plural(1, "pass"), "1 pass"},
		{format.Plural(1200, "pass"), "1,200 passes"},
		{format.Plural(2, "status mismatch"), "2 status mismatches"},
		{format.Plural(0, "object"), "0 objects"},
		{format.Bytes(512), "512 B"},
		{format.Bytes(999_700), "1 MB"},
		{format.Bytes(1_440_000), "1.4 MB"},
		{format.Duration(-time.Second), "0 s"},
		{format.Duration(250 * time.Millisecond), "250 ms"},
		{format.Duration(59900 * time.Millisecond), "59 s"},
		{format.Duration(401 * time.Second), "6 min 41 s"},
		{format.Duration(time.Hour + 59*time.Second), "1 h"},
		{format.Duration(50 * time.Hour), "2 d 2 h"},
		{format.Rate(1198), "20/s"},
		{format.Rate(60), "60/min"},
		{format.Rate(4.46), "4.5/min"},
		{format.Rate(0.1), "6/h"},
		{format.Time(undated), ""},
		{format.Span(undated, at), ""},
		{format.Span(at, at.Add(time.Millisecond)), "2026-05-04 12:00:00 UTC"},
		{format.Span(at, at.Add(time.Minute)), "2026-05-04 12:00:00 to 12:01:00 UTC"},
		{format.Span(at, at.Add(13*time.Hour)), "2026-05-04 12:00:00 to 2026-05-05 01:00:00 UTC"},
		{format.Ago(at, noon.Add(-time.Minute)), "just now"},
		{format.Ago(at, noon.Add(330*time.Second)), "5 min ago"},
		{format.Ago(undated, noon), ""},
		{format.List([]string{"a"}, 2), "a"},
		{format.List([]string{"a", "b"}, 2), "a and b"},
		{format.List([]string{"a", "b", "c", "d"}, 2), "a, b and 2 more"},
		{format.Safe("größe 日本\tx\r\n"), "größe 日本 x  "},
		{format.Safe("\x1b[2J\a\x7f\u009b\u202e\u2028\xff"), `\x1b[2J\a\x7f\u009b\u202e\u2028` + "\ufffd"},
	} {
		if got, want := test[0], test[1]; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEscapeHidden(t *testing.T) {
	for text, want := range map[string]string{
		"plain é 字\n\t~":       "plain é 字\n\t~",
		"\x1b[2J\r\x7f":        `\u001b[2J\u000d\u007f`,
		"é\u0085a\u202e":       `é\u0085a\u202e`,
		"\U000e0041b\xffc\xc3": `\udb40\udc41b\ufffdc\ufffd`,
	} {
		if got := string(format.EscapeHidden([]byte(text))); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}
