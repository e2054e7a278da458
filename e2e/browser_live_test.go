package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/loopwatch/loopwatch/e2e/harness"
)

func TestAnOpenPageStaysTrueAndAFailedMuteRecovers(t *testing.T) {
	t.Parallel()
	postgres := harness.StartPostgres(t)
	server := loopwatch.StartReplicas(t, 1, postgres.Create("live"))[0]
	send := func(name string, lasting time.Duration) {
		t.Helper()
		var lines strings.Builder
		for at := time.Now().Add(-lasting); at.Before(time.Now()); at = at.Add(time.Second / 2) {
			fmt.Fprintln(&lines, kilnLine(at, name, "info", "Reading the label", "").text)
		}
		if err := server.Post(cluster, []byte(lines.String())); err != nil {
			t.Fatal(err)
		}
	}
	sql := func(statement string) {
		t.Helper()
		if _, err := postgres.Query("live", statement); err != nil {
			t.Fatal(err)
		}
	}
	tab := startBrowser(t)
	send("calm", time.Second)
	tab.load(chromedp.Navigate(server.URL()))
	tab.awaitText("#objects", "calm")

	// Neither a selection nor the focus holds the page back.
	evaluate[bool](tab, `getSelection().selectAllChildren(document.querySelector("#verdict h1")), document.querySelector("#open a").focus(), true`)
	send("raku", 3*time.Minute)
	tab.awaitText("#verdict", "raku")
	tab.awaitText("#open", "Hot loop")

	// A selection of what is still true survives.
	tab.load(chromedp.Click(chromedp.CSS(`#open a[href^="/problems/"]`)))
	evaluate[bool](tab, `getSelection().selectAllChildren(document.querySelector("#title h1")), true`)
	sql(`UPDATE problems SET triage = 'acknowledged', triage_by = 'ada', triage_at = 1`)
	tab.awaitText("#title", "acknowledged")
	if got := evaluate[string](tab, `String(getSelection())`); !strings.Contains(got, "Hot loop") {
		t.Errorf("the selection is now %q", got)
	}

	sql(`ALTER TABLE problems RENAME TO hidden`)
	reply, err := chromedp.RunResponse(tab.ctx,
		chromedp.SendKeys(chromedp.CSS(`input[name="reason"]`), "in review"), chromedp.Click(chromedp.CSS(`button[value="mute"]`)))
	if err != nil || reply.Status != http.StatusServiceUnavailable {
		t.Fatalf("a mute with no database: got %+v, %v", reply, err)
	}
	sql(`ALTER TABLE hidden RENAME TO problems`)
	tab.awaitText("#triage", "Acknowledged")
	tab.awaitText("#unsaved", "Nothing was saved")
	tab.load(chromedp.Click(chromedp.CSS(`#unsaved button`)))
	tab.awaitText("#triage", "in review")
	tab.awaitText("#actions", "Unmute")
}

// awaitText refreshes the page in place until an element has some text.
func (b *browser) awaitText(selector, want string) {
	b.t.Helper()
	harness.Eventually(b.t, want+" in "+selector, func() error {
		got := evaluate[string](b, fmt.Sprintf(`document.dispatchEvent(new Event("visibilitychange")); document.querySelector(%q)?.textContent ?? ""`, selector))
		if !strings.Contains(got, want) {
			return fmt.Errorf("it has %q", got)
		}
		return nil
	})
}
