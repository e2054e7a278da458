package format

import (
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

// Period gives as much of a span's dates and length as is known.
func Period(first, last model.Time) string {
	span, length := Span(first, last), last.Sub(first)
	switch {
	case first == 0 || first.Dated() != last.Dated() || length < time.Second:
		return span
	case span == "":
		return Duration(length)
	default:
		return span + " (" + Duration(length) + ")"
	}
}

// Writer gives a service account as "namespace/name", and a program that shares one by its own name.
func Writer(name string) string {
	account, found := strings.CutPrefix(name, "system:serviceaccount:")
	if !found {
		return name
	}
	if _, agent, shared := strings.Cut(account, " ("); shared {
		return strings.TrimSuffix(agent, ")")
	}
	return strings.Replace(account, ":", "/", 1)
}
