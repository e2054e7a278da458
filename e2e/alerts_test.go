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
		"cause": "unknown", "operator": "kiln-operator", "operator_namespace": podNamespace, "controller": "kiln",
	}, alert.Labels); diff != "" {
		t.Errorf("labels (-want +got):\n%s", diff)
	}
	page := "https://watch.example.org/problems/" + problem
	if diff := cmp.Diff(map[string]string{
		"summary": "A Kubernetes operator has a problem.",
		"description": "kiln-operator (controller kiln) in test-east is in a hot loop on 3 objects. Cause: unknown. " +
			"Worst: Kiln studio/raku, Kiln studio/anagama, Kiln studio/bisque.\n" + page,
		"dashboard_url": page,
		"runbook_url":   "https://github.com/loopwatch/loopwatch/blob/main/docs/incidents/hot-loop.md",
	}, alert.Annotations); diff != "" {
		t.Errorf("annotations (-want +got):\n%s", diff)
	}
	if _, err := server.Get("/problems/" + problem); err != nil {
		t.Errorf("the alert's link: %v", err)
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

func (o loopingOperator) send(lines ...logLine) {
	if len(lines) == 0 {
		return
	}
	var body []byte
	for _, line := range lines {
		body = fmt.Appendf(body, `{"date":%q,"log":%q,"kubernetes":{"pod_name":%q,"namespace_name":%q,"container_name":"manager"}}`+"\n",
			line.at.UTC().Format(time.RFC3339Nano), line.text, kilnPod, podNamespace)
	}
	if err := o.server.Post(cluster, body); err != nil {
		o.t.Fatal(err)
	}
}
