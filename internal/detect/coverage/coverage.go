// Package coverage tells, per operator, what its logs cannot show and what would help,
// so that finding nothing is never mistaken for health.
package coverage

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// Source describes the input from one operator, or from one stream that names no pod, and what that
// input cannot show.
type Source struct {
	ID        model.ID     `json:"id"`
	Cluster   string       `json:"cluster"`
	Namespace model.OrNull `json:"namespace"`
	Name      string       `json:"name"`
	Kind      Kind         `json:"kind"`
	// Operator is set if some line showed this to be a controller's log, an audit log or snapshots.
	Operator bool `json:"operator"`
	// Doubtful tells that Operator rests only on lines that any pod could log.
	Doubtful bool `json:"-"`

	// Format is the commonest of Formats.
	Format  model.OrNull        `json:"format"`
	Formats []model.FormatLines `json:"formats"`
	Lines   int64               `json:"lines"`
	// Understood is the share of the lines, from 0 to 1, whose format is known or that were used.
	Understood float64 `json:"understood"`
	LogsPasses bool    `json:"logs_passes"`
	Sampled    bool    `json:"sampled"`

	LastLine model.Time `json:"last_line"`
	// LastArrival is when a server last received a line.
	LastArrival *time.Time `json:"last_arrival"`
	Gaps        []Gap      `json:"gaps"`
	// Scan is the latest heartbeat, if the source is a scan or a collector.
	Scan *model.Heartbeat `json:"scan,omitempty"`
}

// Kind is what a source holds.
type Kind string

// The kinds. A stream that mixes an operator's lines with the others is a log.
const (
	Log      Kind = "log"
	Audit    Kind = "audit"
	Snapshot Kind = "snapshot"
)

// Gap is one thing that cannot be seen.
type Gap struct {
	Kind GapKind `json:"kind"`
	// Effect says what is hidden, and Step what would reveal it.
	Effect string `json:"effect"`
	Step   string `json:"step"`
}

// GapKind names a gap for programs.
type GapKind string

// The gaps.
const (
	NothingRecognised GapKind = "nothing-recognised"
	PartlyUnderstood  GapKind = "partly-understood"
	NoPasses          GapKind = "no-passes"
	Sampled           GapKind = "sampled"
	NoTimes           GapKind = "no-times"
	Wrapped           GapKind = "unknown-wrapper"
)

// wellUnderstood is the share of lines that must be understood. It allows for the banners and plain
// prints that any program has.
const wellUnderstood = 0.8

// A program that crashes as it starts logs up to startUpLines, of which bannerLines are plain prints.
const startUpLines, bannerLines = 200, 10

// ID identifies a workload's Source.
func ID(cluster string, workload model.Workload) model.ID {
	return model.NewID("source", cluster, workload.Namespace, workload.Name)
}

// Describe turns the line counts of one workload into a Source.
func Describe(cluster string, workload model.Workload, read model.Reading) Source {
	source := Source{
		ID: ID(cluster, workload), Cluster: cluster, Namespace: model.OrNull(workload.Namespace), Name: workload.Name,
		Operator: read.Used > 0 || read.ControllerLines > 0, Lines: read.Lines, LastLine: read.LastLine,
		LogsPasses: read.PassLines > 0, Sampled: read.SampledSeconds > 0,
		Formats: append([]model.FormatLines{}, read.Formats...), Scan: read.Heartbeat,
	}
	slices.SortFunc(source.Formats, func(a, b model.FormatLines) int {
		return cmp.Or(cmp.Compare(b.Lines, a.Lines), cmp.Compare(a.Format, b.Format))
	})
	wrapped := source.noteWrapped()
	if len(source.Formats) > 0 {
		source.Format = model.OrNull(source.Formats[0].Format)
	}
	if read.Lines > 0 {
		source.Understood = float64(read.Understood*1000/read.Lines) / 1000
	}
	source.Kind, source.Gaps = KindOf(read), []Gap{}
	if source.Kind == Log {
		source.Gaps = gaps(source, read)
		// A file with no pod was chosen by the user, while shippers send every pod's log.
		source.Doubtful = workload.Namespace != "" && !read.Conduct.IsOperator && read.ControllerLines == 0 && !kube.IsOperatorName(workload.Name)
	} else {
		source.Operator = true
	}
	if wrapped != nil { // It comes first, and explains why little or nothing was understood.
		source.Gaps = slices.Concat(wrapped, slices.DeleteFunc(source.Gaps, func(g Gap) bool { return g.Kind == NothingRecognised || g.Kind == PartlyUnderstood }))
	}
	return source
}

// KindOf tells what some records hold.
func KindOf(read model.Reading) Kind {
	var events, objects int64
	for _, counted := range read.Formats {
		switch counted.Format {
		case model.FormatAudit:
			events += counted.Lines
		case model.FormatSnapshot, model.FormatHeartbeat:
			objects += counted.Lines
		}
	}
	// A line that is not understood, such as the shell prompt in pasted text, does not make the
	// source a log.
	switch {
	case read.Understood > events+objects || events+objects == 0:
		return Log
	case events > 0:
		return Audit
	default:
		return Snapshot
	}
}

func gaps(source Source, read model.Reading) []Gap {
	if !source.Operator {
		return []Gap{{NothingRecognised,
			"No line names a reconciled object or a conflict, so nothing can be said about it.",
			"If this is an operator, see how its lines are read with loopwatch-ingest --explain, and add its keys to the vocabulary."}}
	}
	found := []Gap{}
	crashed := !source.LogsPasses && crashedAtStart(read)
	if crashed {
		found = append(found, Gap{NoPasses,
			"It crashed before it logged a clean pass, so nothing is known of its work.",
			"Fix the crash, and then read its log again."})
	} else if !source.LogsPasses {
		found = append(found, Gap{NoPasses,
			"It logs no clean pass, so a hot loop would go unseen.",
			"Raise its log level: recent controller-runtime logs each pass at --zap-log-level=5, and most klog programs at -v=4."})
	}
	if source.Sampled {
		found = append(found, Gap{Sampled,
			fmt.Sprintf("zap's sampling dropped lines in %s, so the counts are lower bounds.", format.Plural(read.SampledSeconds, "second")),
			"Turn sampling off: controller-runtime does so at --zap-log-level=2 or above, and with --zap-devel."})
	}
	if read.Untimed*2 > read.Used {
		found = append(found, Gap{NoTimes,
			"Its lines have no times, so no rate is known and a loop cannot be told from polling.",
			"Save the log with kubectl logs --timestamps."})
	}
	if source.Understood < wellUnderstood && (!crashed || read.Lines-read.Understood > bannerLines) {
		found = append(found, Gap{PartlyUnderstood,
			fmt.Sprintf("Only %s of its lines are in a known format, so passes may be missed.", source.Share()),
			"Switch it to JSON logs if it has them; loopwatch-ingest --explain shows which lines are not read."})
	}
	return found
}

// crashedAtStart reports whether a short log shows a crash, and no worker that started.
func crashedAtStart(read model.Reading) bool {
	milestones := read.Conduct.Milestones
	return len(milestones) > 0 && read.Lines <= startUpLines && !slices.ContainsFunc(milestones, func(m model.Milestone) bool { return !m.Exit })
}

// Share gives Understood as a percentage, rounded down so that 100% means every line.
func (s Source) Share() string { return fmt.Sprintf("%d%%", int(s.Understood*1000+0.5)/10) }

// Of describes each workload in some batches: operators first, then the largest.
func Of(cluster string, batches []model.Batch) []Source {
	readings := map[model.Workload]model.Reading{}
	for _, batch := range batches {
		for _, stats := range batch.Sources {
			total := readings[stats.Source.Workload()]
			total.Add(stats.Reading)
			readings[stats.Source.Workload()] = total
		}
	}
	sources := make([]Source, 0, len(readings))
	for workload, read := range readings {
		sources = append(sources, Describe(cluster, workload, read))
	}
	slices.SortFunc(sources, func(a, b Source) int {
		if a.Operator != b.Operator {
			if a.Operator {
				return -1
			}
			return 1
		}
		return cmp.Or(cmp.Compare(b.Lines, a.Lines), cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID))
	})
	return sources
}
