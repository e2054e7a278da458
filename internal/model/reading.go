package model

import "slices"

// SourceStats tells how much of one source's lines could be read.
type SourceStats struct {
	Source *Source
	Reading
}

// Reading counts lines by what could be made of them. It counts what was received, so a
// line that is sent again is in it again.
type Reading struct {
	// Lines counts every record, and Used those that gave an observation or a site.
	Lines, Used int64
	// Understood counts the lines that are used, in a known format, or part of a stack trace.
	Understood int64
	// Formats counts lines by the encoder that wrote them, such as "zap-json" or "klog".
	Formats []FormatLines
	// PassLines counts the lines that would show a clean pass: starts, ends, and any other
	// with a pass id but a failure.
	PassLines int64
	// ControllerLines counts the lines that only a controller writes, such as its start-up
	// lines, whether or not they name an object.
	ControllerLines int64
	// Untimed counts the used lines that have no time.
	Untimed int64
	// SampledSeconds counts the seconds in which one message stopped at zap's sampling limit.
	SampledSeconds int64
	// LastLine is the latest time on any line, used or not.
	LastLine Time
	Conduct  Conduct
	// Heartbeat is the latest, if the source is a scan.
	Heartbeat *Heartbeat
	// Picked is nil unless the server puts pod labels on alerts, and the source has labels.
	Picked *PickedLabels
}

// The formats of records that come from the API server, and not from a log.
const (
	FormatAudit     = "audit"
	FormatSnapshot  = "snapshot"
	FormatHeartbeat = "heartbeat"
)

// FormatLines is the number of lines in one format.
type FormatLines struct {
	Format string `json:"format"`
	Lines  int64  `json:"lines"`
}

// Add adds another reading to r.
func (r *Reading) Add(other Reading) {
	r.Lines += other.Lines
	r.Used += other.Used
	r.Understood += other.Understood
	r.PassLines += other.PassLines
	r.ControllerLines += other.ControllerLines
	r.Untimed += other.Untimed
	r.SampledSeconds += other.SampledSeconds
	r.LastLine = max(r.LastLine, other.LastLine)
	r.Conduct.Add(other.Conduct)
	r.Heartbeat = LaterHeartbeat(r.Heartbeat, other.Heartbeat)
	r.Picked = LaterLabels(r.Picked, other.Picked)
	for _, format := range other.Formats {
		r.CountFormat(format.Format, format.Lines)
	}
}

// MaxFormats is more than there are. It bounds the names that a saved scan or a wrapper can make up.
const MaxFormats = 64

// CountFormat adds lines in a format.
func (r *Reading) CountFormat(format string, lines int64) {
	at := slices.IndexFunc(r.Formats, func(known FormatLines) bool { return known.Format == format })
	if at < 0 && len(r.Formats) >= MaxFormats {
		return
	} else if at < 0 {
		at, r.Formats = len(r.Formats), append(r.Formats, FormatLines{Format: format})
	}
	r.Formats[at].Lines += lines
}
