package coverage

import (
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// Evidence tells how much of each kind of evidence was read, which limits what a report may
// claim.
type Evidence struct {
	// logLines counts operators' lines alone.
	logLines, auditEvents, snapshots int64
}

// CountEvidence sums up some sources.
func CountEvidence(sources []Source) (b Evidence) {
	for _, source := range sources {
		logLines := source.Lines
		for _, f := range source.Formats {
			switch f.Format {
			case model.FormatAudit:
				b.auditEvents, logLines = b.auditEvents+f.Lines, logLines-f.Lines
			case model.FormatSnapshot:
				b.snapshots, logLines = b.snapshots+f.Lines, logLines-f.Lines
			case model.FormatHeartbeat, formatWrapped:
				logLines -= f.Lines
			}
		}
		if source.Operator && source.Kind == Log {
			b.logLines += logLines
		}
	}
	return b
}

// String gives "9,121 log lines and 40 audit events".
func (b Evidence) String() string {
	var parts []string
	if b.logLines > 0 {
		parts = append(parts, format.Plural(b.logLines, "log line"))
	}
	if b.auditEvents > 0 {
		parts = append(parts, format.Plural(b.auditEvents, "audit event"))
	}
	if b.snapshots > 0 {
		parts = append(parts, format.Plural(b.snapshots, "snapshot"))
	}
	return format.List(parts, len(parts))
}

// FromCluster reports whether there is an audit event or a snapshot.
func (b Evidence) FromCluster() bool { return b.auditEvents+b.snapshots > 0 }

// ClusterOnly reports whether there is evidence, and none of it is an operator's log.
func (b Evidence) ClusterOnly() bool { return b.logLines == 0 && b.FromCluster() }

// Caveat says what could have gone unseen because a kind of evidence is absent, or returns "".
func (b Evidence) Caveat() string {
	switch {
	case b.ClusterOnly() && b.auditEvents == 0:
		return "No operator's log or audit log was read, so conflicts, loops and stale status can go unseen."
	case b.ClusterOnly():
		return "No operator's log was read, so loops, failing passes and stale status can go unseen."
	case b.snapshots > 0 || b.logLines == 0:
		return ""
	case b.auditEvents > 0:
		return "No snapshot was read, so status was checked only where the audit log holds it."
	default:
		return "No snapshot or audit log was read, so status was not checked. " +
			"A fight by patches, a stuck deletion or a hung operator can go unseen."
	}
}
