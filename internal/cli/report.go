package cli

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/loopwatch/loopwatch/internal/cli/report"
	"github.com/loopwatch/loopwatch/internal/cli/spill"
	"github.com/loopwatch/loopwatch/internal/config"
	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/detect/verdict"
	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// parsed is what one file gave, up to its end or its error.
type parsed struct {
	file    file
	records model.Outcomes
	err     error
}

// report analyses the files without a server. If a file cannot be read to its end, the report
// covers the rest and the exit code is an error.
func (c *command) report(ctx context.Context, files []file) int {
	settings, err := config.Load(c.Config)
	if err != nil {
		return c.fail(err)
	}
	store := spill.New(spill.DefaultLimits())
	defer store.Close()
	results := c.parseAll(ctx, store, files, c.parseOptions(ctx, settings, files))
	if err := store.Err(); err != nil {
		return c.fail(err)
	}
	r := analyse(c.Cluster, results, store.Evidence(), settings.Rules, c.asOf)
	if err := store.Err(); err != nil {
		return c.fail(err)
	}
	c.sayErrors(ctx, results)
	for _, result := range results {
		c.sayWrapped(result.file.String()+": ", result.records)
	}
	if len(r.Input.Incomplete) > 0 && r.Input.Records.Total() == 0 {
		return exitError
	}
	return c.conclude(r)
}

// conclude writes a report, and returns the exit code for it.
func (c *command) conclude(r report.Report) int {
	if err := c.write(r); err != nil {
		return c.fail(fmt.Errorf("write the report: %w", err))
	}
	for _, name := range slices.Sorted(maps.Keys(r.LimitHits)) {
		c.say("%s reached the detector's %q limit, and may have incidents or counts that are incomplete", format.Plural(r.LimitHits[name], "object"), name)
	}
	for _, warning := range r.ConfigWarnings {
		c.say("configuration %s: %s", c.Config, warning)
	}
	wrapped := r.Input.Records.Wrapped > 0 && !c.Scan
	if !r.Recognised() && !c.Scan && !wrapped {
		c.sayNothingRecognised(r.Input.Records)
	}
	// The other reports say this themselves.
	if skipped := r.Input.Records.Malformed + r.Input.Records.TooLarge; skipped > 0 && c.Output == outputJSON {
		c.say("skipped %s that could not be read", format.Plural(skipped, "record"))
	}
	switch {
	case len(r.Input.Incomplete) > 0:
		return exitError
	case c.failOn != model.SeverityNone && r.Reached(c.failOn), c.FailOnUnknown && r.Verdict().State == verdict.Unknown:
		return exitFound
	case c.failOn != model.SeverityNone && wrapped: // What was not read cannot pass the check.
		return exitError
	default:
		return exitOK
	}
}

func (c *command) parseOptions(ctx context.Context, settings config.Config, files []file) parse.Options {
	return parse.Options{Vocabulary: settings.Vocabulary, ReferenceTime: c.findReferenceTime(ctx, files)}
}

// parseAll reads files into store in parallel, and returns their results in the files' order.
func (c *command) parseAll(ctx context.Context, store *spill.Store, files []file, options parse.Options) []parsed {
	results := make([]parsed, len(files))
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for i, f := range files {
		input := store.Input(options)
		readers.Go(func() error {
			records, err := input.Parse(func(sink intake.Sink) error {
				relay := intake.NewRelay(sink)
				defer relay.Close()
				return c.read(ctx, f, relay, func(int) error { return store.Err() })
			})
			results[i] = parsed{file: f, records: records, err: err}
			return nil
		})
	}
	_ = readers.Wait() // Each error is in its result.
	return results
}

func (c *command) sayErrors(ctx context.Context, results []parsed) {
	for _, result := range results {
		if result.err == nil {
			continue
		}
		if ctx.Err() != nil {
			c.say("%v", errInterrupted)
			return
		}
		c.say("%v", result.err)
	}
}

// isDamaged reports whether a tenth or more of a file's records were skipped. Wrapped records have
// a message of their own.
func isDamaged(records model.Outcomes) bool {
	skipped := records.Malformed + records.TooLarge - records.Wrapped
	return skipped > 0 && 10*skipped >= records.Total()
}

func analyse(cluster string, results []parsed, evidence detect.Evidence, config *rules.Config, asOf model.Time) report.Report {
	input := report.Input{Files: len(results)}
	for _, result := range results {
		input.Records = input.Records.Plus(result.records)
		if result.err != nil {
			input.Incomplete = append(input.Incomplete, result.file.String())
		} else if isDamaged(result.records) {
			input.Damaged = append(input.Damaged, result.file.String())
		}
	}
	for _, source := range evidence.Sources {
		input.LastSeen = max(input.LastSeen, source.LastLine)
	}
	now := dateSnapshots(&evidence, asOf)
	findings := evidence.Analyse(cluster, config, now)
	for _, object := range findings.Objects {
		// A time that counts from a process's start cannot be compared with a date.
		sameClock := object.FirstSeen != 0 && object.FirstSeen.Dated() == input.LastSeen.Dated()
		if sameClock && (input.FirstSeen == 0 || object.FirstSeen < input.FirstSeen) {
			input.FirstSeen = object.FirstSeen
		}
	}
	return report.Report{Findings: findings, Sources: coverage.Of(cluster, []model.Batch{{Sources: evidence.Sources}}), Input: input}
}

func (c *command) write(r report.Report) error {
	switch c.Output {
	case outputJSON:
		return report.JSON(c.stdout, r)
	case outputMarkdown:
		return report.Markdown(c.stdout, r)
	default:
		return report.Text(c.stdout, r, screenOf(c.stdout))
	}
}

func (c *command) sayNothingRecognised(records model.Outcomes) {
	c.say("nothing recognised: no reconcile pass or conflict in %s", format.Plural(records.Total(), "record"))
}

// sayWrapped tells of the records that hold their lines in an unknown form, if there are any.
func (c *command) sayWrapped(prefix string, records model.Outcomes) {
	if records.Wrapped > 0 {
		c.say("%s%s held log lines or audit events in an unknown form, and went unread. %s", prefix, format.Plural(records.Wrapped, "record"), records.Advice)
	}
}
