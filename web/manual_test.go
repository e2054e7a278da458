package web

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
)

func TestEveryRunbookIsServedWithLinksThatWork(t *testing.T) {
	alerts, err := os.ReadFile("../deploy/prometheus/rules.yaml")
	if err != nil {
		t.Fatal(err)
	}
	links := regexp.MustCompile(`/docs/alerts.md#\w+`).FindAllString(string(alerts), -1)
	for _, incidentType := range rules.Types() {
		links = append(links, "/docs/incidents/"+string(incidentType)+".md#")
	}
	for _, link := range links {
		path, anchor, _ := strings.Cut(link, "#")
		reply := new(fakeStore).send(t, path, "", "")
		page := reply.Body.String()
		if reply.Code != http.StatusOK || !strings.Contains(page, `id="`+anchor) {
			t.Errorf("%s: got %d, or no such heading", link, reply.Code)
		}
		if strings.Contains(page, `href="../deploy`) || strings.Contains(page, "style=") {
			t.Errorf("%s links outside the manual, or breaks the content policy", link)
		}
	}
	for path, want := range map[string]int{"/docs/images/overview.png": 200, "/docs/docs.go": 404, "/docs/../go.mod": 404, "/docs/incidents": 404} {
		if got := new(fakeStore).send(t, path, "", "").Code; got != want {
			t.Errorf("%s: got %d, want %d", path, got, want)
		}
	}
}
