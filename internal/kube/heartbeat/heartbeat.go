// Package heartbeat writes and reads the line in which a scan says that it runs, and what it
// cannot see.
package heartbeat

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/mask"
	"github.com/loopwatch/loopwatch/internal/text/wording"
)

// Interval is how often a scan should write its line.
const Interval = 30 * time.Second

// Bounds on the sentences of one line.
const (
	MaxSentences = 32
	maxSentence  = 1500
)

const prefix = `{"loopwatchScan":`

// Line gives a heartbeat as one line of JSON, masked and bounded.
func Line(beat model.Heartbeat) []byte {
	beat.Unseen = sanitise(beat.Unseen)
	text, _ := json.Marshal(beat) // Strings, times and booleans always encode.
	return slices.Concat([]byte(prefix), text, []byte("}"))
}

// IsLine reports whether text begins as [Line] does.
func IsLine(text []byte) bool { return bytes.HasPrefix(text, []byte(prefix)) }

// ReadLine reads what [Line] wrote. The result is safe to store, whoever wrote the line.
func ReadLine(text []byte) (*model.Heartbeat, error) {
	var line struct {
		Beat model.Heartbeat `json:"loopwatchScan"`
	}
	if err := json.Unmarshal(text, &line); err != nil {
		return nil, fmt.Errorf("read a scan's heartbeat: %w", err)
	}
	if !line.Beat.At.Dated() {
		return nil, errors.New("a scan's heartbeat has no time")
	}
	line.Beat.Unseen = sanitise(line.Beat.Unseen)
	return &line.Beat, nil
}

func sanitise(sentences []string) []string {
	kept := []string{}
	for _, sentence := range sentences {
		words := strings.FieldsFunc(mask.String(sentence), func(r rune) bool { return !unicode.IsPrint(r) || r == ' ' })
		if len(words) > 0 && len(kept) < MaxSentences {
			kept = append(kept, wording.Shorten(strings.Join(words, " "), maxSentence))
		}
	}
	return kept
}
