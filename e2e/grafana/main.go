// Command grafana writes the dashboards in deploy/grafana. It lives in this module so
// that Grafana's SDK is no dependency of the product.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: grafana FOLDER")
		os.Exit(2)
	}
	if err := write(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func write(dir string) error {
	for name, builder := range map[string]*dashboard.DashboardBuilder{"operators.json": operators(), "health.json": health()} {
		board, err := builder.Build()
		if err != nil {
			return fmt.Errorf("build %s: %w", name, err)
		}
		finish(&board)
		text, err := json.MarshalIndent(board, "", "  ")
		if err != nil {
			return fmt.Errorf("encode %s: %w", name, err)
		}
		if err := os.WriteFile(filepath.Join(dir, name), append(text, '\n'), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// finish numbers the panels, and undoes the SDK's default of folding links into a menu.
func finish(board *dashboard.Dashboard) {
	for i := range board.Links {
		board.Links[i].Placement = nil
	}
	for i, item := range board.Panels {
		if id := uint32(i + 1); item.Panel != nil {
			item.Panel.Id = &id
		} else {
			item.RowPanel.Id = id
		}
	}
}
