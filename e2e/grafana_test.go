package e2e

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/e2e/harness"
)

// grafanaBoard is what these tests need of a dashboard.
type grafanaBoard struct {
	Title  string `json:"title"`
	Panels []struct {
		Type    string `json:"type"`
		Title   string `json:"title"`
		Targets []struct {
			Expr    string `json:"expr"`
			Instant bool   `json:"instant"`
			Legend  string `json:"legendFormat"`
		} `json:"targets"`
		FieldConfig struct {
			Defaults struct {
				Links []grafanaLink `json:"links"`
			} `json:"defaults"`
		} `json:"fieldConfig"`
	} `json:"panels"`
	Templating struct {
		List []struct {
			Type     string `json:"type"`
			Name     string `json:"name"`
			Query    string `json:"query"`
			AllValue string `json:"allValue"`
		} `json:"list"`
	} `json:"templating"`
	Links []grafanaLink `json:"links"`
}

type grafanaLink struct {
	URL string `json:"url"`
}

var (
	grafanaVariable = regexp.MustCompile(`\$\w+`)
	variableQuery   = regexp.MustCompile(`^label_values\((.+), (\w+)\)$|^query_result\((.+)\)$`)
	linkLabel       = regexp.MustCompile(`\$\{__(?:data\.fields|field\.labels)\.(\w+)(?::percentencode)?}`)
)

func TestEveryGrafanaQueryReturnsData(t *testing.T) {
	t.Parallel()
	server := loopwatch.StartServer(t)
	plain := promAPI(harness.StartPrometheus(t, harness.PrometheusOptions{Targets: []string{server.Address}}).URL())
	renaming := promAPI(harness.StartPrometheus(t, harness.PrometheusOptions{Targets: []string{server.Address}, TargetCluster: "hub"}).URL())
	start := time.Now().Add(-3 * time.Minute)
	var log strings.Builder
	for _, line := range append(passes("raku", start, 360), longConflict("bisque", start)) {
		fmt.Fprintln(&log, line.text)
	}
	fmt.Fprintf(&log, `{"loopwatchScan":{"at":%q,"collector":true}}`+"\n", time.Now().Format(time.RFC3339))

	for _, board := range readBoards(t) {
		server.Await("data for "+board.Title, func() error {
			// A latency is unknown unless requests come between scrapes.
			if err := server.Post(cluster, []byte(log.String())); err != nil {
				return err
			}
			return errors.Join(board.check(server, plain, true), board.check(server, plain, false),
				board.check(server, renaming, true), board.check(server, renaming, false))
		})
	}
}

func readBoards(t *testing.T) []grafanaBoard {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(loopwatch.Root, "deploy", "grafana", "*.json"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no dashboards: %v", err)
	}
	boards := make([]grafanaBoard, len(paths))
	for i, path := range paths {
		text, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(text, &boards[i])
		}
		if err != nil || len(boards[i].Panels) == 0 {
			t.Fatalf("no panels in %s: %v", path, err)
		}
	}
	return boards
}

// check runs every query and follows every link, with each variable set to "All" or to the first value that it offers.
func (b grafanaBoard) check(server *harness.Server, prometheus promAPI, all bool) error {
	values := map[string]string{"$__rate_interval": "1m", "$__range": "3h"}
	// An unknown variable stays as it is, and then matches nothing.
	fill := func(query string) string {
		return grafanaVariable.ReplaceAllStringFunc(query, func(name string) string { return cmp.Or(values[name], name) })
	}
	for _, variable := range b.Templating.List {
		if variable.Type != "query" {
			continue
		}
		parts := variableQuery.FindStringSubmatch(fill(variable.Query))
		if parts == nil {
			return fmt.Errorf("$%s: cannot read %s", variable.Name, variable.Query)
		}
		label := cmp.Or(parts[2], variable.Name)
		offered, err := prometheus.series(parts[1]+parts[3], true, "{{"+label+"}}")
		if err != nil || label == "cluster" && offered[label] != cluster {
			return errors.Join(fmt.Errorf("$%s offers %v", variable.Name, offered), err)
		}
		values["$"+variable.Name] = offered[label]
		if all && variable.AllValue != "" {
			values["$"+variable.Name] = variable.AllValue
		}
	}
	faults := []error{followLinks(server, b.Links, values["$loopwatch"], nil)}
	for _, panel := range b.Panels {
		if len(panel.Targets) == 0 && panel.Type != "row" {
			faults = append(faults, fmt.Errorf("%s has no query", panel.Title))
		}
		for _, target := range panel.Targets {
			labels, err := prometheus.series(fill(target.Expr), target.Instant, target.Legend)
			if shown, has := labels["cluster"]; has && strings.Contains(target.Expr, "$cluster") && shown != cluster {
				err = fmt.Errorf("it shows the cluster %s", shown)
			}
			if err == nil {
				err = followLinks(server, panel.FieldConfig.Defaults.Links, values["$loopwatch"], labels)
			}
			if err != nil {
				faults = append(faults, fmt.Errorf("%s: %s: %w", panel.Title, fill(target.Expr), err))
			}
		}
	}
	return errors.Join(faults...)
}

// followLinks fills in each link from a series' labels, and wants a page of the server there.
func followLinks(server *harness.Server, links []grafanaLink, base string, labels map[string]string) error {
	for _, link := range links {
		if link.URL == "" { // A link to other dashboards.
			continue
		}
		address := linkLabel.ReplaceAllStringFunc(strings.Replace(link.URL, "${loopwatch:raw}", base, 1), func(field string) string {
			return cmp.Or(url.QueryEscape(labels[linkLabel.FindStringSubmatch(field)[1]]), field)
		})
		path, ours := strings.CutPrefix(address, server.URL())
		if !ours || strings.Contains(path, "$") {
			return fmt.Errorf("%s is no page of the server", address)
		}
		if _, err := server.Get(path); err != nil {
			return err
		}
	}
	return nil
}
