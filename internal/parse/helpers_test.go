package parse_test

import (
	"fmt"
	"strings"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
)

const (
	// kiteKeys is what a current controller-runtime adds to each line of a pass, less the id.
	kiteKeys = `"controller":"kite","controllerGroup":"sky.test","controllerKind":"Kite",` +
		`"Kite":{"name":"red","namespace":"beach"},"namespace":"beach","name":"red"`
	kitePass    = kiteKeys + `,"reconcileID":"5f1c-01"`
	requestKeys = `"Request.Namespace":"beach","Request.Name":"red"`
	noon        = "2025-06-01T12:00:00Z"
)

var testSource = model.NewSource(model.Source{Pod: "kites-0", Operator: "kites"})

func jsonLine(level, message, fields string) string {
	return fmt.Sprintf(`{"level":%q,"ts":%q,"msg":%q,%s}`, level, noon, message, fields)
}

func rejection(resource, name string) string {
	return fmt.Sprintf("Operation cannot be fulfilled on %s %q: the object has been modified; please try again", resource, name)
}

func errorField(text string) string { return fmt.Sprintf(`,"error":%q`, text) }

func parseLines(lines ...string) *parse.Parser {
	p := parse.New(parse.Options{})
	for i, text := range lines {
		p.Record(&intake.Record{Text: []byte(text), Source: testSource, Number: int64(i + 1)})
	}
	return p
}

func observations(p *parse.Parser) (all []model.Observation) {
	for _, entry := range p.Batch().Entries {
		all = append(all, entry.Observations...)
	}
	return all
}

// summary gives each observation as "action type namespace/name". What is not known is "?",
// and a hinted kind starts with "~".
func summary(p *parse.Parser) string {
	var lines []string
	for _, entry := range p.Batch().Entries {
		namespace := "?"
		if entry.Key.Namespace.Known {
			namespace = entry.Key.Namespace.Value
		}
		for _, seen := range entry.Observations {
			label := seen.Signature.Type.Label()
			if label == "" && seen.Signature.KindHint != "" {
				label = "~" + seen.Signature.KindHint
			} else if label == "" {
				label = "?"
			}
			if group := seen.Signature.Type.Group.Value; group != "" {
				label += "." + group
			}
			lines = append(lines, fmt.Sprintf("%s %s %s/%s", seen.Signature.Action, label, namespace, entry.Key.Name))
		}
	}
	return strings.Join(lines, "; ")
}
