package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/loopwatch/loopwatch/e2e/harness"
)

func TestABrowserGoesFromTheOverviewToAnObjectAndMutesItsProblem(t *testing.T) {
	t.Parallel()
	const markup, reason = `<script>alert(1)</script>`, `<b>the fix</b> is in review`
	server := loopwatch.StartServer(t)
	var lines strings.Builder
	for at := time.Now().Add(-3 * time.Minute); at.Before(time.Now()); at = at.Add(time.Second / 2) {
		fmt.Fprintln(&lines, kilnLine(at, "raku", "info", "Reading the label "+markup, "").text)
	}
	if err := server.Post(cluster, []byte(lines.String())); err != nil {
		t.Fatal(err)
	}
	awaitHotLoop(server, kiln("raku"))
	var incidents struct {
		Items []struct {
			Problem string `json:"problem"`
			Object  string `json:"object_id"`
		} `json:"items"`
	}
	getJSON(t, server, "/api/v1/incidents", &incidents)
	object, problem := "/objects/"+incidents.Items[0].Object, "/problems/"+incidents.Items[0].Problem

	tab := startBrowser(t)
	tab.load(chromedp.Navigate(server.URL()))
	tab.follow(object)
	tab.holdsText(markup)
	tab.follow(problem)
	tab.holdsText(markup)
	before := time.Now()
	const form = `form:has(button[value="mute"]) `
	tab.load(
		chromedp.SendKeys(chromedp.CSS(form+`input[name="reason"]`), reason),
		chromedp.Click(chromedp.CSS(form+`button[value="mute"]`)),
	)
	tab.holdsText(reason)

	var got struct {
		Triage struct {
			State  string    `json:"state"`
			Reason string    `json:"reason"`
			Until  time.Time `json:"until"`
		} `json:"triage"`
	}
	getJSON(t, server, "/api/v1"+problem, &got)
	if got.Triage.State != "muted" || got.Triage.Reason != reason || !got.Triage.Until.After(before) {
		t.Errorf("triage is %+v, want muted for %q until a later time", got.Triage, reason)
	}
	for _, complaint := range tab.takeComplaints() {
		t.Errorf("the browser reported: %s", complaint)
	}

	// If markup got through, the content security policy would block it, and this test would see
	// the violation.
	evaluate[bool](tab, `!!document.body.appendChild(Object.assign(document.createElement("script"), {text: "1"}))`)
	harness.Eventually(t, "an inline script to be refused", func() error {
		if heard := strings.Join(tab.takeComplaints(), "\n"); !strings.Contains(heard, "Content Security Policy") {
			return fmt.Errorf("the browser reported %q", heard)
		}
		return nil
	})
}

func TestAnOpenPageSaysWhyItIsOutOfDate(t *testing.T) {
	t.Parallel()
	postgres := harness.StartPostgres(t)
	server := loopwatch.StartReplicas(t, 1, postgres.Create("pages"))[0]
	tab := startBrowser(t)
	tab.load(chromedp.Navigate(server.URL()))
	awaitNotice := func(want string) {
		t.Helper()
		harness.Eventually(t, "the notice "+want, func() error {
			// The event makes the page refresh at once.
			got := evaluate[string](tab, `document.dispatchEvent(new Event("visibilitychange"));
				document.querySelector("#stale:not([hidden]) #stale-cause")?.textContent ?? ""`)
			if got != want {
				return fmt.Errorf("it is %q", got)
			}
			return nil
		})
	}
	rename := func(from, to string) {
		t.Helper()
		if _, err := postgres.Query("pages", "ALTER TABLE "+from+" RENAME TO "+to); err != nil {
			t.Fatal(err)
		}
	}

	rename("quotas", "hidden")
	awaitNotice("The server says that the database refused the request.")
	rename("hidden", "quotas")
	awaitNotice("")
	postgres.Crash()
	awaitNotice("The server says that the database cannot be reached.")
	server.Kill()
	awaitNotice("The server does not answer.")
}

func getJSON(t *testing.T, server *harness.Server, path string, into any) {
	t.Helper()
	body, err := server.Get(path)
	if err == nil {
		err = json.Unmarshal(body, into)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// browser is a tab of headless Chromium that notes whatever goes wrong in it.
type browser struct {
	t   *testing.T
	ctx context.Context

	mu         sync.Mutex
	complaints []string
}

func startBrowser(t *testing.T) *browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(harness.Required(t, "chromium")),
		chromedp.WindowSize(1280, 900),
		// Chromium makes requests of its own. This setting lets it reach only loopback.
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)
	ctx, stop := context.WithTimeout(context.WithoutCancel(t.Context()), 90*time.Second)
	t.Cleanup(stop)
	b := &browser{t: t}
	b.ctx, stop = chromedp.NewContext(ctx, chromedp.WithAllocatorOptions(options...), chromedp.WithListener(b.hear))
	t.Cleanup(stop)
	if err := chromedp.Do(b.ctx); err != nil {
		t.Fatalf("start Chromium: %v", err)
	}
	return b
}

func (b *browser) hear(event any) {
	switch e := event.(type) {
	case *log.EventEntryAdded: // Violations of the content security policy come this way.
		if level := string(e.Entry.Level); level == "error" || level == "warning" {
			b.complain("%s: %s %s", e.Entry.Source, e.Entry.Text, e.Entry.URL)
		}
	case *runtime.EventConsoleAPICalled:
		b.complain("a call of console.%s", e.Type)
	case *runtime.EventExceptionThrown:
		b.complain("exception: %s at %s:%d", e.ExceptionDetails.Text, e.ExceptionDetails.URL, e.ExceptionDetails.LineNumber)
	case *page.EventJavascriptDialogOpening:
		b.complain("a dialog: %s", e.Message)
	case *network.EventLoadingFailed:
		if !e.Canceled { // Leaving a page cancels its requests.
			b.complain("a failed request: %s", e.ErrorText)
		}
	case *network.EventResponseReceived:
		if e.Response.Status >= http.StatusBadRequest {
			b.complain("status %d from %s", e.Response.Status, e.Response.URL)
		}
	}
}

func (b *browser) complain(format string, args ...any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.complaints = append(b.complaints, fmt.Sprintf(format, args...))
}

func (b *browser) takeComplaints() (taken []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	taken, b.complaints = b.complaints, nil
	return taken
}

// load takes steps that lead to another page, and waits for that page.
func (b *browser) load(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	response, err := chromedp.RunResponse(b.ctx, steps...)
	if err != nil {
		b.t.Fatalf("load a page: %v; the browser reported %q", err, b.takeComplaints())
	}
	if response.Status != http.StatusOK {
		b.t.Fatalf("%s answered %d", response.URL, response.Status)
	}
}

// follow clicks the first visible link to a path.
func (b *browser) follow(path string) {
	b.t.Helper()
	link := fmt.Sprintf(`[...document.querySelectorAll("a")].find(a => a.pathname === %q && a.checkVisibility())`, path)
	if !evaluate[bool](b, "!!"+link) {
		b.t.Fatalf("no link to %s on:\n%s", path, evaluate[string](b, "document.body.innerText"))
	}
	b.load(chromedp.Click(chromedp.JSPath(link)))
}

// holdsText checks that text reached the page as characters. Parsed as markup, it would lose its tags.
func (b *browser) holdsText(text string) {
	b.t.Helper()
	shown := evaluate[string](b, `document.querySelectorAll("details").forEach(d => d.open = true), document.body.innerText`)
	if !strings.Contains(shown, text) {
		b.t.Errorf("%s does not show %q:\n%s", evaluate[string](b, "location.pathname"), text, shown)
	}
}

func evaluate[T any](b *browser, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	if err != nil {
		b.t.Fatalf("evaluate %s: %v", expression, err)
	}
	return value
}
