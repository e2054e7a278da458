package stream

import "github.com/loopwatch/loopwatch/internal/text/jsonscan"

// SkipSeparators skips white space and commas. It returns the next byte, or zero at the end.
func (w *Window) SkipSeparators() byte {
	for data := w.Peek(1); len(data) > 0; data = w.Peek(1) {
		if data[0] > ' ' && data[0] != ',' {
			return data[0]
		}
		w.Advance(1)
	}
	return 0
}

// DropValue passes over a JSON value of any size.
func (w *Window) DropValue() {
	var skipper jsonscan.Skipper
	for data := w.Peek(1); len(data) > 0; data = w.Peek(1) {
		n, done := skipper.Skip(data)
		if w.Advance(n); done {
			return
		}
	}
}
