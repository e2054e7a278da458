package parse

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	ownPrefix     = `{"loopwatch`
	omittedPrefix = ownPrefix + `Omitted":`
	// maxOmitted keeps the sums of made-up counts from overflowing.
	maxOmitted    = 1 << 32
	maxFormatName = 32
)

// omittedLines counts the lines that a saved scan leaves out of one source's log.
type omittedLines struct {
	Lines           int64               `json:"lines"`
	Understood      int64               `json:"understood"`
	ControllerLines int64               `json:"controller_lines,omitempty"`
	Formats         []model.FormatLines `json:"formats,omitempty"`
	LastLine        int64               `json:"last_line,omitempty"`
	IsOperator      bool                `json:"is_operator,omitempty"`
	LogsOutcomes    bool                `json:"logs_outcomes,omitempty"`
}

// IsOwnLine reports whether text begins as the lines do that loopwatch writes, such as a snapshot.
func IsOwnLine(text []byte) bool { return bytes.HasPrefix(text, []byte(ownPrefix)) }

// OmittedLine gives one line of JSON that adds to its source what the omitted lines would have.
func OmittedLine(r model.Reading) []byte {
	text, _ := json.Marshal(omittedLines{ // Strings, numbers and booleans always encode.
		Lines: r.Lines, Understood: r.Understood, ControllerLines: r.ControllerLines, Formats: r.Formats,
		LastLine: int64(r.LastLine), IsOperator: r.Conduct.IsOperator, LogsOutcomes: r.Conduct.LogsOutcomes,
	})
	return slices.Concat([]byte(omittedPrefix), text, []byte("}"))
}

// takeOmitted takes an [OmittedLine], and reports whether the record is one.
func (p *Parser) takeOmitted(record *intake.Record) bool {
	if !bytes.HasPrefix(record.Text, []byte(omittedPrefix)) {
		return false
	}
	var line struct {
		Omitted omittedLines `json:"loopwatchOmitted"`
	}
	o := &line.Omitted
	if json.Unmarshal(record.Text, &line) != nil || o.Lines < 0 || o.Lines > maxOmitted {
		p.Skip(intake.Malformed)
		return true
	}
	someOf := func(lines int64) int64 { return min(max(lines, 0), o.Lines) }
	for i, f := range o.Formats {
		o.Formats[i] = model.FormatLines{Format: clean([]byte(f.Format), maxFormatName), Lines: someOf(f.Lines)}
	}
	p.streamOf(record.Source).Add(model.Reading{
		Lines: o.Lines, Understood: someOf(o.Understood), ControllerLines: someOf(o.ControllerLines), Formats: o.Formats,
		LastLine: model.Time(o.LastLine), Conduct: model.Conduct{IsOperator: o.IsOperator, LogsOutcomes: o.LogsOutcomes},
	})
	p.outcomes.Ignored++
	if p.options.Explain != nil {
		e := explanation(record)
		e.Ignored = "counts the lines that a scan left out"
		p.options.Explain(e)
	}
	return true
}
