package wording

import (
	"regexp"
	"strings"
)

// NetworkFailure is the step at which a connection failed.
type NetworkFailure uint8

// The failures. NoSuchHost is a resolver's answer, and Resolver is the lack of one.
const (
	NotNetwork NetworkFailure = iota
	NoSuchHost
	Resolver
	Dial
	Handshake
)

// networkCauses are how Go's net and crypto/tls end an error. The first that fits wins.
var networkCauses = []struct {
	failure NetworkFailure
	// mark is in every text that fits, and spares the others the pattern's cost.
	mark   string
	ending *regexp.Regexp
	// wording stands for the whole error. If it is empty, the ending's own is used.
	wording string
}{
	{NoSuchHost, "no such host", ending(`lookup \S+(?: on \S+)?: no such host`), "lookup * on *: no such host"},
	{Resolver, "lookup ", ending(`lookup \S+(?: on \S+)?: (?:(?:read|write|dial) (?:udp|tcp) \S+ (?:\w+: )?)?(?:server misbehaving|` + unreachable + `)`), "lookup * on *: no answer"},
	{Dial, "dial tcp", ending(`dial tcp[46]? \S+ (?:connect: )?(?:` + unreachable + `)`), ""},
	{Handshake, "net/http: TLS", ending(`net/http: TLS handshake timeout`), ""},
	{Handshake, "tls: ", ending(`remote error: tls: [a-z ]+|tls: first record does not look like a TLS handshake`), ""},
	{Handshake, "x509: ", ending(`x509: certificate signed by unknown authority`), ""},
	{Handshake, "x509: ", ending(`x509: certificate has expired or is not yet valid(?:: current time \S+ is \w+ \S+)?`), ""},
}

const unreachable = `i/o timeout|connection refused|connection timed out|no route to host|network is unreachable`

// ending matches a pattern at the end of a text, before any closing quotes and brackets.
func ending(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`\b(` + pattern + `)[\\"')\]. ]*(?:, requeuing)?$`)
}

// NetworkCause tells which network failure is an error's innermost cause, and gives its wording.
func NetworkCause(text string) (NetworkFailure, string) {
	for _, cause := range networkCauses {
		if !strings.Contains(text, cause.mark) {
			continue
		}
		match := cause.ending.FindStringSubmatch(text)
		switch {
		case match == nil:
		case cause.wording == "":
			return cause.failure, OfError(match[1])
		default:
			return cause.failure, cause.wording
		}
	}
	return NotNetwork, ""
}

// OfProblem is like [OfError], but knows a network failure by that cause alone, since one outage
// fails all sorts of requests. A webhook that is down stays a problem of its own.
func OfProblem(text string, names ...string) string {
	if failure, said := NetworkCause(text); failure != NotNetwork && !strings.Contains(text, "failed calling webhook") {
		return said
	}
	return OfError(text, names...)
}
