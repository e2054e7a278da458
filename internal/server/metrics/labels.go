package metrics

import (
	"slices"
	"strconv"
	"strings"

	"github.com/loopwatch/loopwatch/internal/text/format"
)

// printable quotes the label values that hold control characters. A value that already starts with
// a quote is quoted too, because two series with equal labels would fail the scrape.
func printable(labels []string) []string {
	labels = slices.Clone(labels)
	for i, label := range labels {
		if strings.ContainsFunc(label, isControl) || strings.HasPrefix(label, `"`) {
			labels[i] = strconv.QuoteToASCII(label)
		}
	}
	return labels
}

// isControl leaves line breaks to the exposition format, which escapes them.
func isControl(r rune) bool { return r != '\n' && format.Hidden(r) }
