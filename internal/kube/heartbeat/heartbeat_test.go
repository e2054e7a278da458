package heartbeat

import (
	"strings"
	"testing"
)

func TestALineIsMadeSafeToStore(t *testing.T) {
	sentences := `"a\u0000b\n\u001b[2Jc", " ", "failed with password=hunter2hunter2", "` + strings.Repeat("é", maxSentence) + `"` + strings.Repeat(`, "more"`, MaxSentences)
	beat, err := ReadLine([]byte(prefix + `{"at":"2026-05-04T12:00:00Z","unseen":[` + sentences + `]}}`))
	if err != nil {
		t.Fatal(err)
	}
	if got := beat.Unseen; len(got) != MaxSentences || got[0] != "a b [2Jc" || strings.Contains(got[1], "hunter2") || len(got[2]) > maxSentence {
		t.Errorf("got %q", got)
	}
}

func TestADamagedLineIsRefused(t *testing.T) {
	for _, rest := range []string{``, `null}`, `{}}`, `{"at":"noon"}}`, `{"at":"2026-05-04T12:00:00Z","unseen":7}}`} {
		if beat, err := ReadLine([]byte(prefix + rest)); err == nil {
			t.Errorf("%s: got %+v", rest, beat)
		}
	}
}
