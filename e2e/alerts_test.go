package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/loopwatch/loopwatch/e2e/harness"
)

func rulesPath(name string) string {
	return filepath.Join(loopwatch.Root, "deploy", "prometheus", name)
}

func promtool(t *testing.T, stdin []byte, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), harness.Required(t, "promtool"), args...)
	command.Stdin = bytes.NewReader(stdin)
	if out, err := command.CombinedOutput(); err != nil {
		t.Errorf("promtool %s: %v\n%s", strings.Join(args, " "), err, out)
	}
}

func TestAlertRulesPassTheirCases(t *testing.T) {
	t.Parallel()
	promtool(t, nil, "check", "rules", "--lint-fatal", rulesPath("rules.yaml"))
	promtool(t, nil, "test", "rules", rulesPath("rules_test.yaml"))
}

// fastRules writes the shipped rules with two seconds for each minute of a wait or a window.
func fastRules(t *testing.T) string {
	shipped, err := os.ReadFile(rulesPath("rules.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	minutes := regexp.MustCompile(`(for: |\[)(\d+m)`)
	return harness.TempFile(t, "rules.yaml", minutes.ReplaceAllStringFunc(string(shipped), func(match string) string {
		parts := minutes.FindStringSubmatch(match)
		duration, err := time.ParseDuration(parts[2])
		if err != nil {
			t.Fatal(err)
		}
		return fmt.Sprintf("%s%.0fs", parts[1], 2*duration.Minutes())
	}))
}

func TestAHotLoopNotifiesOnceAndResolves(t *testing.T) {
	t.Parallel()
	server := loopwatch.StartServer(t, "--external-url", "https://watch.example.org/",
		"--config", harness.TempFile(t, "config.yaml", "thresholds: {hot_loop: {quiet: 5s}}"))
	alertmanager := harness.StartAlertmanager(t)
	prometheus := harness.StartPrometheus(t, harness.PrometheusOptions{
		// Replicas hold no state, so one server scraped under two names stands in for two replicas.
		Targets:       []string{server.Address, strings.Replace(server.Address, "127.0.0.1", "localhost", 1)},
		RuleFiles:     []string{fastRules(t)},
		Alertmanagers: []string{alertmanager.Address},
	})

	operator := loopingOperator{t: t, server: server, since: map[string]time.Time{}}
	operator.send(longConflict("glaze", time.Now()), longConflict("slip", time.Now()))
	prometheus.AwaitQuery(`loopwatch_incidents_open{type="conflict", severity="info"} == 2`)

	operator.loopOn("raku", 8*time.Minute)
	operator.loopOn("anagama", 4*time.Minute)
	operator.loopOn("bisque", 2*time.Minute)
	operator.runUntil("a notification", func() bool { return len(alertmanager.Notifications()) > 0 })
	alert := alertmanager.AwaitNotification("firing").Alerts[0]
	checkHotLoopAlert(t, server, alert)
	scrape, err := server.Get("/metrics")
	if err != nil {
		t.Fatal(err)
	}
	promtool(t, scrape, "check", "metrics")

	// Neither a restart nor a new worst object may send a notification.
	server.Stop()
	prometheus.AwaitQuery(`max(up) == 0`)
	server.Start()
	operator.loopOn("noborigama", 16*time.Minute)
	operator.runUntil("the rules to see four objects", func() bool {
		samples, err := prometheus.Query(`problem:loopwatch_problem_objects:alerting == 4`)
		return err == nil && len(samples) > 0
	})
	if got := alertmanager.Notifications(); len(got) != 1 {
		t.Errorf("while the loop runs: got %+v, want one notification", got)
	}

	resolved := alertmanager.AwaitNotification("resolved")
	if got := alertmanager.Notifications(); len(got) != 2 || resolved.Alerts[0].Fingerprint != alert.Fingerprint {
		t.Errorf("got %+v, want one alert and its resolution", got)
	}
	// The harmless conflicts were open throughout, and their alert was never even pending.
	prometheus.AwaitQuery(`loopwatch_incidents_open{type="conflict", severity="info"} == 2`)
	prometheus.AwaitQuery(`absent_over_time(ALERTS{type="conflict"}[1h])`)
}

func checkHotLoopAlert(t *testing.T, server *harness.Server, alert harness.Alert) {
	t.Helper()
	problem := alert.Labels["problem"]
	if diff := cmp.Diff(harness.Labels{
		"alertname": "LoopwatchProblem", "problem": problem, "cluster": cluster, "severity": "warning", "type": "hot-loop",
		"cause": "unknown", "operator": "kiln-operator", "operator_namespace": podNamespace, "namespace": podNamespace, "controller": "kiln",
	}, alert.Labels); diff != "" {
		t.Errorf("labels (-want +got):\n%s", diff)
	}
	page := "https://watch.example.org/problems/" + problem
	text := alert.Annotations
	ending := "kiln-operator (controller kiln) in test-east: hot-loop on 3 objects. Worst: Kiln studio/raku, Kiln studio/anagama, Kiln studio/bisque.\n" + page
	if !strings.Contains(text["summary"], "studio/raku") || !strings.HasPrefix(text["description"], text["summary"]) ||
		!strings.Contains(text["description"], "\nFirst step: ") || !strings.HasSuffix(text["description"], ending) ||
		text["dashboard_url"] != page || text["runbook_url"] != "https://watch.example.org/docs/incidents/hot-loop.md" {
		t.Errorf("got the annotations %q", text)
	}
	for _, link := range []string{page, text["runbook_url"]} {
		if _, err := server.Get(strings.TrimPrefix(link, "https://watch.example.org")); err != nil {
			t.Errorf("the alert's link: %v", err)
		}
	}
}

func TestALoopThatEscalatesAndIsDiagnosedPagesOnce(t *testing.T) {
	t.Parallel()
	server := loopwatch.StartServer(t, "--alert-labels", "team",
		"--config", harness.TempFile(t, "config.yaml", "thresholds: {hot_loop: {critical: {per_minute: 60, for: 10m}}}"))
	alertmanager := harness.StartAlertmanager(t)
	prometheus := harness.StartPrometheus(t, harness.PrometheusOptions{
		Targets: []string{server.Address}, RuleFiles: []string{fastRules(t)}, Alertmanagers: []string{alertmanager.Address},
	})
	operator := loopingOperator{t: t, server: server, since: map[string]time.Time{}}
	notified := func(count int) func() bool { return func() bool { return len(alertmanager.Notifications()) >= count } }

	began := time.Now().Add(-12 * time.Minute)
	operator.loopOn("raku", 2*time.Minute)
	// The loop's first ten minutes come late, and make it critical.
	late := passes("raku", operator.since["raku"].Add(-10*time.Minute), 1200)
	operator.runUntil("the warning", notified(1))
	operator.send(late...)
	operator.runUntil("the page", notified(2))

	if err := server.Post(cluster, fmt.Appendf(nil, `{"loopwatchSnapshot":{"type":{"group":"pottery.example.org","kind":"Kiln"},"key":{"namespace":"studio","name":"raku"},`+
		`"snapshot":{"live":true,"rewrites":{"field":"status.lastFired","managers":["kiln-operator"],"count":3000,"first":%q,"last":%q}}}}`+"\n",
		began.Format(time.RFC3339), time.Now().Format(time.RFC3339))); err != nil {
		t.Fatal(err)
	}
	var page harness.Alert
	operator.runUntil("the field in the page's text", func() bool {
		return slices.ContainsFunc(alertmanager.Alerts(), func(alert harness.Alert) bool {
			page = alert
			return alert.Labels["severity"] == "critical" && strings.Contains(alert.Annotations["summary"], "status.lastFired")
		})
	})
	t.Logf("%s", page.Annotations["description"])
	if strings.HasSuffix(page.Annotations["dashboard_url"], page.Labels["problem"]) {
		t.Errorf("the link does not lead to the diagnosed problem: %+v", page)
	}

	// This alert begins after the diagnosis, so a second page would come before it.
	var failures []logLine
	for i := range 10 {
		failures = append(failures, kilnLine(time.Now().Add(time.Duration(i-10)*15*time.Second), "celadon", "error", "Reconciler error",
			`,"error":"the mixer has no cobalt"`))
	}
	operator.sendAs("glazes", "glaze-operator-5d8f7b6c49-q7w2z", "colour", failures)
	operator.runUntil("the other operator's warning", notified(3))
	prometheus.AwaitQuery(`count(ALERTS{alertname="LoopwatchProblem"}) == 3`)

	var got []string
	notifications := alertmanager.Notifications()
	for _, n := range notifications {
		labels := n.Alerts[0].Labels
		got = append(got, strings.Join([]string{n.Status, labels["severity"], labels["namespace"], labels["team"]}, " "))
	}
	want := []string{"firing warning " + podNamespace + " clay", "firing critical " + podNamespace + " clay", "firing warning glazes colour"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("notifications (-want +got):\n%s", diff)
	}
	if notifications[1].Alerts[0].Fingerprint != page.Fingerprint || !strings.Contains(notifications[2].Alerts[0].Annotations["summary"], "no cobalt") {
		t.Errorf("got %+v, and later %+v", notifications, page)
	}
}

// loopingOperator sends two passes a second for each of its objects, for as long as it is run.
type loopingOperator struct {
	t      *testing.T
	server *harness.Server
	since  map[string]time.Time
}

func (o loopingOperator) loopOn(name string, ago time.Duration) { o.since[name] = time.Now().Add(-ago) }

func (o loopingOperator) runUntil(what string, done func() bool) {
	o.server.Await(what, func() error {
		var lines []logLine
		for name, since := range o.since {
			count := int(2 * time.Since(since).Seconds())
			lines, o.since[name] = slices.Concat(lines, passes(name, since, count)), since.Add(time.Duration(count)*time.Second/2)
		}
		o.send(lines...)
		if !done() {
			return fmt.Errorf("%d objects are looping", len(o.since))
		}
		return nil
	})
}

func (o loopingOperator) send(lines ...logLine) { o.sendAs(podNamespace, kilnPod, "clay", lines) }

func (o loopingOperator) sendAs(namespace, pod, team string, lines []logLine) {
	if len(lines) == 0 {
		return
	}
	var body []byte
	for _, line := range lines {
		body = fmt.Appendf(body, `{"date":%q,"log":%q,"kubernetes":{"pod_name":%q,"namespace_name":%q,"container_name":"manager","labels":{"team":%q}}}`+"\n",
			line.at.UTC().Format(time.RFC3339Nano), line.text, pod, namespace, team)
	}
	if err := o.server.Post(cluster, body); err != nil {
		o.t.Fatal(err)
	}
}
