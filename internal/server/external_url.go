package server

import (
	"cmp"
	"errors"
	"net/url"
	"strings"
)

// parseExternalURL returns a base that a page's path can be appended to, or "" for none.
func parseExternalURL(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	// The errors leave the text out, since it may hold a password.
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return "", errors.New("--external-url: want an address such as https://loopwatch.example.com")
	}
	if address.User != nil || strings.ContainsAny(text, "?#") {
		return "", errors.New("--external-url: leave out any user, password, query and fragment")
	}
	return strings.TrimRight(address.String(), "/"), nil
}

// externalURL is where the reader of an alert finds the service.
func (s *Server) externalURL() string { return cmp.Or(s.options.ExternalURL, s.URL()) }
