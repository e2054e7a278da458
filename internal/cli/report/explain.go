package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// Explanation writes a record, and under it how it was read.
func Explanation(w io.Writer, e parse.Explanation, screen Screen) error {
	p, verdict := newPage(screen), green
	if e.Ignored != "" {
		verdict = faint
	}
	_, err := fmt.Fprintf(w, "%s %s\n    %s\n",
		p.paint(cyan, fmt.Sprintf("%s:%d", format.Safe(e.Source.Label()), e.Number)), format.Safe(e.Text),
		p.paint(verdict, format.Safe(strings.Join(readAs(e), " | "))))
	return err
}

func readAs(e parse.Explanation) []string {
	var parts []string
	add := func(label, value string) {
		if value != "" {
			parts = append(parts, label+value)
		}
	}
	add("ignored: ", e.Ignored)
	if e.Object != nil {
		add(e.Action.String()+" of ", e.Object.String())
	}
	for _, target := range e.Targets {
		add("conflict on ", target.String())
	}
	add("call site ", e.Site)
	add("controller ", e.Controller)
	add("pass ", e.Pass)
	add("", format.Time(e.Time))
	add("", cmp.Or(e.Format, "no known format"))
	return parts
}

// explained is one line of --explain --output json.
type explained struct {
	Source     string         `json:"source"`
	Number     int64          `json:"number"`
	Text       string         `json:"text"`
	Format     model.OrNull   `json:"format"`
	Time       model.Time     `json:"time"`
	Object     *model.Object  `json:"object"`
	Event      model.OrNull   `json:"event"`
	Controller model.OrNull   `json:"controller"`
	Pass       model.OrNull   `json:"pass"`
	Conflicts  []model.Object `json:"conflicts"`
	Site       model.OrNull   `json:"site"`
	Ignored    model.OrNull   `json:"ignored"`
}

// ExplanationJSON writes how a record was read as one line of JSON.
func ExplanationJSON(w io.Writer, e parse.Explanation) error {
	line := explained{
		Source: e.Source.Label(), Number: e.Number, Text: e.Text, Format: model.OrNull(e.Format), Time: e.Time,
		Object: e.Object, Controller: model.OrNull(e.Controller), Pass: model.OrNull(e.Pass),
		Conflicts: orEmpty(e.Targets), Site: model.OrNull(e.Site), Ignored: model.OrNull(e.Ignored),
	}
	if e.Object != nil {
		line.Event = model.OrNull(e.Action.String())
	}
	text, err := json.Marshal(line)
	if err != nil {
		return fmt.Errorf("encode record %d: %w", e.Number, err)
	}
	_, err = w.Write(append(format.EscapeHidden(text), '\n'))
	return err
}
