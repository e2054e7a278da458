package web

import (
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

func TestLogsLink(t *testing.T) {
	logs, err := ParseLogsURL(`https://logs.test/{cluster}?q={"n":"{name}"}&from={from}&to={to_ms}`)
	if err != nil {
		t.Fatal(err)
	}
	object := model.ObjectSummary{Object: model.Object{Cluster: "a/b c", Key: model.Key{Name: "x&y={to}"}}}
	got := logs.link(object, model.Timeline{From: model.At(noon()), Until: model.At(noon().Add(time.Hour))}, noon())
	if want := `https://logs.test/a%2Fb%20c?q={"n":"x%26y%3D%7Bto%7D"}&from=2026-05-04T11%3A59%3A00Z&to=1777899660000`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestBadLogsURLsAreRefused(t *testing.T) {
	for _, template := range []string{"javascript:alert(1)", "ftp://logs.test/", "/search?q={name}", "https://{name}.test/", "https://logs.test/{pod}"} {
		if _, err := ParseLogsURL(template); err == nil {
			t.Errorf("%s was taken", template)
		}
	}
}
