package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/loopwatch/loopwatch/internal/cli/report"
	"github.com/loopwatch/loopwatch/internal/collect"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

const (
	redrawEvery  = 250 * time.Millisecond
	analyseEvery = 2 * time.Second
	// idleShare keeps the analyses of a large scan to about a tenth of the time.
	idleShare = 9
	clearLine = "\r" + ansi.EraseEntireLine
)

// liveView shows a scan on a terminal: each problem as it is found, above one line of progress.
// Errors in drawing are ignored, since they must not fail the scan.
type liveView struct {
	terminal io.Writer
	// length is zero for a scan that runs until stopped.
	length   time.Duration
	progress func() collect.Progress
	analyse  func() report.Report
}

func (v liveView) run(ctx context.Context) {
	var news report.News
	began, redraw := time.Now(), time.NewTicker(redrawEvery)
	defer redraw.Stop()
	// The analysis runs apart, so that the progress keeps moving.
	reports := make(chan report.Report)
	go v.keepAnalysing(ctx, reports)
	for {
		screen, found := screenOf(v.terminal), ""
		select {
		case r, more := <-reports:
			if !more {
				fmt.Fprintln(v.terminal, clearLine)
				return
			}
			found = news.Since(r, screen)
		case <-redraw.C:
		}
		line := progressLine(time.Since(began), v.length, v.progress())
		if screen.Width > 0 { // A line that wraps cannot be redrawn.
			line = ansi.Truncate(line, screen.Width-1, "…")
		}
		fmt.Fprint(v.terminal, clearLine+found+line)
	}
}

func (v liveView) keepAnalysing(ctx context.Context, reports chan<- report.Report) {
	defer close(reports)
	for wait := analyseEvery; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		began := time.Now()
		reports <- v.analyse()
		wait = max(analyseEvery, idleShare*time.Since(began))
	}
}

func progressLine(elapsed, length time.Duration, p collect.Progress) string {
	clock := fmt.Sprintf("%d s", elapsed/time.Second)
	if length > 0 {
		clock = fmt.Sprintf("%d/%d s", min(elapsed, length)/time.Second, length/time.Second)
	}
	parts := []string{format.Plural(p.Containers, "operator log"), format.Plural(p.LogLines, "line"), format.Plural(p.Objects, "object")}
	if p.Listing > 0 {
		parts = append(parts, format.Plural(p.Listing, "kind")+" to list")
	}
	return clock + "  " + strings.Join(parts, ", ") + ". Ctrl-C reports now."
}
