package harness

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"sync"
	"testing"
)

// Alert is one alert of a webhook's notification.
type Alert struct {
	Labels      Labels            `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	Fingerprint string            `json:"fingerprint"`
}

// Notification is one call of a webhook. Its status is "firing" or "resolved".
type Notification struct {
	Status string  `json:"status"`
	Alerts []Alert `json:"alerts"`
}

// Alertmanager is a real Alertmanager that delivers to a webhook in this process.
type Alertmanager struct {
	*Process
	Address string

	mu       sync.Mutex
	received []Notification
}

// Grouping by every label gives each alert its own notification, so that none can hide in another's.
// The inhibit rules are kube-prometheus-stack's defaults.
const alertmanagerConfig = `
route: {receiver: test, group_by: ["..."], group_wait: 0s, group_interval: 1s, repeat_interval: 1h}
inhibit_rules:
  - {source_matchers: [severity = critical], target_matchers: [severity =~ warning|info], equal: [namespace, alertname]}
  - {source_matchers: [severity = warning], target_matchers: [severity = info], equal: [namespace, alertname]}
  - {source_matchers: [alertname = InfoInhibitor], target_matchers: [severity = info], equal: [namespace]}
  - {target_matchers: [alertname = InfoInhibitor]}
receivers:
  - name: test
    webhook_configs: [{url: %q, send_resolved: true}]
`

// StartAlertmanager starts an Alertmanager and waits until it is ready.
func StartAlertmanager(t testing.TB) *Alertmanager {
	t.Helper()
	a := &Alertmanager{Address: FreeAddress(t)}
	webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var notification Notification
		if err := json.NewDecoder(r.Body).Decode(&notification); err != nil {
			t.Errorf("decode a notification: %v", err)
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		a.received = append(a.received, notification)
	}))
	t.Cleanup(webhook.Close)

	program, err := exec.LookPath("alertmanager")
	if err != nil {
		program = Required(t, "prometheus-alertmanager") // Debian's name for it.
	}
	a.Process = Start(t, nil, program,
		"--config.file", TempFile(t, "alertmanager.yaml", fmt.Sprintf(alertmanagerConfig, webhook.URL)),
		"--storage.path", t.TempDir(), "--web.listen-address", a.Address, "--cluster.listen-address=")
	a.Await("Alertmanager to be ready", func() error {
		return getJSON("http://"+a.Address+"/api/v2/status", &struct{}{})
	})
	return a
}

// Notifications are all that the webhook has had, oldest first.
func (a *Alertmanager) Notifications() []Notification {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.received)
}

// Alerts are those that Alertmanager holds now, with their latest annotations.
func (a *Alertmanager) Alerts() (alerts []Alert) {
	a.t.Helper()
	if err := getJSON("http://"+a.Address+"/api/v2/alerts", &alerts); err != nil {
		a.t.Fatal(err)
	}
	return alerts
}

// AwaitNotification waits for the first notification with a status.
func (a *Alertmanager) AwaitNotification(status string) (found Notification) {
	a.t.Helper()
	a.Await("a "+status+" notification", func() error {
		received := a.Notifications()
		i := slices.IndexFunc(received, func(n Notification) bool { return n.Status == status })
		if i < 0 {
			return fmt.Errorf("the webhook has had %+v", received)
		}
		found = received[i]
		return nil
	})
	return found
}
