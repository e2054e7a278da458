package send

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/cenkalti/backoff/v5"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/mask"
)

const maxAnswer = 4096

// temporary is a failure that sending the same body again may cure.
type temporary struct {
	error
	retryAfter time.Duration
}

func (t temporary) Unwrap() error { return t.error }

// deliver posts a body until it is acknowledged or refused, or the time is up. A repeat is
// harmless, since the server counts each line once. It does not use [backoff.Retry], which takes
// Retry-After as the whole wait and so would never slow down for a server that stays busy.
func (s *Sender) deliver(body []byte) (model.Outcomes, error) {
	deadline := time.Now().Add(s.options.RetryFor)
	// The first wait is about a fifth of a second, and the longest are from 5 to 10 s.
	waits := backoff.ExponentialBackOff{InitialInterval: 190 * time.Millisecond, Multiplier: 2, MaxInterval: 7500 * time.Millisecond, RandomizationFactor: 1.0 / 3}
	for {
		outcomes, err := s.post(body)
		var failure temporary
		if !errors.As(err, &failure) || s.ctx.Err() != nil {
			return outcomes, err
		}
		left := time.Until(deadline)
		if left <= 0 {
			return outcomes, fmt.Errorf("gave up after %s: %w", s.options.RetryFor, err)
		}
		wait := min(max(waits.NextBackOff(), failure.retryAfter), left)
		if s.options.OnRetry != nil {
			s.options.OnRetry(err, wait)
		}
		select {
		case <-time.After(wait):
		case <-s.ctx.Done():
			return outcomes, fmt.Errorf("%w while waiting to retry: %w", s.ctx.Err(), err)
		}
	}
}

func (s *Sender) post(body []byte) (model.Outcomes, error) {
	request, err := http.NewRequestWithContext(s.ctx, http.MethodPost, s.endpoint, bytes.NewReader(body))
	if err != nil {
		return model.Outcomes{}, fmt.Errorf("making the request: %w", err)
	}
	request.Header.Set("Content-Type", "application/x-ndjson")
	request.Header.Set("Content-Encoding", "zstd")
	if s.options.Token != "" {
		request.Header.Set("Authorization", "Bearer "+s.options.Token)
	}
	response, err := s.options.Client.Do(request)
	if err != nil {
		var untrusted *tls.CertificateVerificationError
		if errors.As(err, &untrusted) || errors.Is(err, http.ErrSchemeMismatch) {
			return model.Outcomes{}, err
		}
		return model.Outcomes{}, temporary{error: err}
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	if err != nil {
		return model.Outcomes{}, temporary{error: fmt.Errorf("reading the server's answer: %w", err)}
	}
	if response.StatusCode != http.StatusOK {
		return model.Outcomes{}, refusal(response, answer)
	}
	// Another program on that port may answer 200 to anything.
	var outcomes model.Outcomes
	if json.Unmarshal(answer, &outcomes) != nil || !bytes.Contains(answer, []byte(`"used"`)) {
		return model.Outcomes{}, fmt.Errorf("the answer is not a loopwatch server's: %s", printable(string(answer)))
	}
	return outcomes, nil
}

func refusal(response *http.Response, answer []byte) error {
	var explained struct {
		Error string `json:"error"`
	}
	status, cause := response.StatusCode, string(answer)
	if json.Unmarshal(answer, &explained) == nil && explained.Error != "" {
		cause = explained.Error
	} else if target := response.Header.Get("Location"); target != "" {
		cause = "it redirects to " + target
	}
	message := fmt.Sprintf("the server answered %d %s: %s", status, http.StatusText(status), printable(cause))
	err := errors.New(strings.TrimSuffix(message, ": "))
	if status != http.StatusRequestTimeout && status != http.StatusTooManyRequests && status < http.StatusInternalServerError {
		return err
	}
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16) // Zero if it is not given.
	return temporary{err, time.Duration(seconds) * time.Second}
}

// printable makes a server's words short and safe for a terminal.
func printable(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return fmt.Sprintf("%.300s", mask.String(strings.Join(words, " ")))
}
