package harness

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// PrometheusOptions say what a Prometheus is connected to. Only Targets is required.
type PrometheusOptions struct {
	// Targets are the addresses of loopwatch's replicas.
	Targets       []string
	RuleFiles     []string
	Alertmanagers []string
	// TargetCluster, if set, is a target label, which renames loopwatch's own to exported_cluster.
	TargetCluster string
}

// Prometheus is a real Prometheus that scrapes and evaluates every second.
type Prometheus struct {
	*Process
	Address string
}

// Sample is one series of an instant query's result.
type Sample struct {
	Labels Labels
	Value  float64
}

// The configuration adds the target labels that a Prometheus in Kubernetes does, so that clashes
// with loopwatch's own labels are tested.
const prometheusConfig = `
global:
  scrape_interval: 1s
  evaluation_interval: 1s
  external_labels: {cluster: monitoring-hub}
rule_files: %s
alerting:
  alertmanagers:
    - static_configs: [{targets: %s}]
scrape_configs:
  - job_name: loopwatch
    static_configs: [{targets: %s, labels: {namespace: monitoring, cluster: %q}}]
`

// StartPrometheus starts a Prometheus and waits until it has scraped every target.
func StartPrometheus(t testing.TB, o PrometheusOptions) *Prometheus {
	t.Helper()
	config := fmt.Sprintf(prometheusConfig, yamlList(o.RuleFiles), yamlList(o.Alertmanagers), yamlList(o.Targets), o.TargetCluster)
	p := &Prometheus{Address: FreeAddress(t)}
	p.Process = Start(t, nil, Required(t, "prometheus"), "--config.file", TempFile(t, "prometheus.yaml", config),
		"--storage.tsdb.path", t.TempDir(), "--web.listen-address", p.Address,
		"--rules.alert.resend-delay=10s") // A changed text reaches Alertmanager only with a resend.
	p.AwaitQuery(fmt.Sprintf("count(up == 1) == %d", len(o.Targets)))
	return p
}

// URL is Prometheus's base URL.
func (p *Prometheus) URL() string { return "http://" + p.Address }

// Query evaluates an expression that gives an instant vector.
func (p *Prometheus) Query(expression string) ([]Sample, error) {
	var answer struct {
		Data struct {
			Result []struct {
				Metric Labels             `json:"metric"`
				Value  [2]json.RawMessage `json:"value"`
			} `json:"result"`
		} `json:"data"`
	}
	if err := getJSON(p.URL()+"/api/v1/query?query="+url.QueryEscape(expression), &answer); err != nil {
		return nil, fmt.Errorf("%s: %w", expression, err)
	}
	var samples []Sample
	for _, series := range answer.Data.Result {
		value, err := strconv.ParseFloat(strings.Trim(string(series.Value[1]), `"`), 64)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", expression, err)
		}
		samples = append(samples, Sample{Labels: series.Metric, Value: value})
	}
	return samples, nil
}

// AwaitQuery waits until an expression gives data, and returns it.
func (p *Prometheus) AwaitQuery(expression string) (samples []Sample) {
	p.t.Helper()
	p.Await("data from "+expression, func() (err error) {
		if samples, err = p.Query(expression); err == nil && len(samples) == 0 {
			return fmt.Errorf("%s is empty", expression)
		}
		return err
	})
	return samples
}

// TempFile writes a file that lasts until the test ends, and returns its path.
func TempFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func yamlList(items []string) []byte {
	list, _ := json.Marshal(append([]string{}, items...)) // Strings always encode.
	return list
}

func getJSON(address string, into any) error {
	client := http.Client{Timeout: requestTimeout}
	response, err := client.Get(address)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxResponse))
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", response.Status, body)
	}
	return json.Unmarshal(body, into)
}
