package detect

import (
	"fmt"
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
	"github.com/loopwatch/loopwatch/internal/text/wording"
)

// maxQuoted is how much of an error a sentence quotes.
const maxQuoted = 160

// account is a finding as it is being put into words.
type account struct {
	*Finding
	object  *object
	episode *episode
	around  ClusterLookup
}

func (a account) explain() {
	switch a.Type {
	case model.TypeConflict:
		a.explainConflict()
	case model.TypeHotLoop:
		a.explainHotLoop()
	case model.TypeErrorLoop:
		a.explainErrorLoop()
	case model.TypeStalled:
		a.explainStalled()
	case model.TypeStatusMismatch:
		a.explainMismatch()
	}
}

func (a account) observe(text string, args ...any) {
	a.Observed = append(a.Observed, fmt.Sprintf(text, args...))
}

func (a account) infer(text string) { a.Inferred = append(a.Inferred, text) }
func (a account) lack(text string)  { a.Missing = append(a.Missing, text) }

func (a account) diagnose(d diagnosis) {
	a.Cause, a.Writers = d.cause, append(a.Writers, d.writers...)
}

// groupBy makes incidents with one wording one problem.
func (a account) groupBy(text string) {
	a.Wording = wording.Of(text, a.Object.Name, a.Object.Namespace.Value)
	if a.Operator == "" && a.Controller == "" {
		a.Wording = a.Object.Label() + ": " + a.Wording
	}
}

// over gives the episode's length and rate, as far as they are known.
func (a account) over() string {
	if a.PerMinute == nil {
		return ""
	}
	return fmt.Sprintf(" in %s (%s)", format.Duration(a.LastSeen.Sub(a.FirstSeen)), format.Rate(*a.PerMinute))
}

// kubectl gives a command on the object.
func (a account) kubectl(verb, flags string) string {
	return strings.TrimSpace(fmt.Sprintf("kubectl %s %s %s", verb, kubectlName(a.Object), flags))
}

// kubectlName is safe to paste into a shell: a part that is no Kubernetes name is left to the reader.
func kubectlName(o model.Object) string {
	plain := func(text, placeholder string) string {
		if text == "" || text[0] == '-' || strings.ContainsFunc(strings.ToLower(text), func(r rune) bool {
			return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789.-_:", r)
		}) {
			return placeholder
		}
		return text
	}
	kind := strings.ToLower(o.Label())
	if o.Resource != "" {
		kind = string(o.Resource)
	}
	if kind != "" && o.Group.Value != "" {
		kind += "." + o.Group.Value
	}
	name := plain(kind, "KIND") + " " + plain(o.Name, "NAME")
	if o.Namespace.Value != "" || !o.Namespace.Known {
		name += " -n " + plain(o.Namespace.Value, "NAMESPACE")
	}
	return name
}

// quoted fits an error into a sentence.
func quoted(text string) string {
	text = strings.TrimRight(strings.Join(strings.Fields(text), " "), ".")
	if len(text) > maxQuoted {
		return strings.ToValidUTF8(text[:maxQuoted], "") + "…"
	}
	return text
}

// because appends an error to a clause, if there is one.
func because(text string) string {
	if text == "" {
		return ""
	}
	return ": " + quoted(text)
}

// when gives " at" and a time, if it has a date.
func when(t model.Time) string {
	if !t.Dated() {
		return ""
	}
	return " at " + format.Time(t)
}
