package stream

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/loopwatch/loopwatch/internal/text/ascii"
)

// NeedsDecoding reports whether text that begins with sample is other than bare UTF-8.
func NeedsDecoding(sample []byte) bool {
	return ascii.HasAnyPrefix(sample, "\ufeff", "\xff\xfe", "\xfe\xff") || unmarkedEncoding(sample) != encoding.Nop
}

// DecodeText makes the window show its stream, which begins with sample, as bare UTF-8.
func (w *Window) DecodeText(sample []byte) {
	rest := io.MultiReader(bytes.NewReader(bytes.Clone(w.Data())), w.r)
	w.Reset(transform.NewReader(rest, unicode.BOMOverride(unmarkedEncoding(sample).NewDecoder())))
}

// unmarkedEncoding recognises UTF-16 that has no byte-order mark, such as the tail of a
// file that PowerShell wrote: most of its characters are an ASCII byte and a zero.
// x/text goes only by the mark.
func unmarkedEncoding(sample []byte) encoding.Encoding {
	if bytes.IndexByte(sample, 0) < 0 {
		return encoding.Nop
	}
	for _, order := range [...]struct {
		zeroAt     int
		endianness unicode.Endianness
	}{{0, unicode.BigEndian}, {1, unicode.LittleEndian}} {
		count := 0
		for i := 0; i+1 < len(sample); i += 2 {
			if c := sample[i+1-order.zeroAt]; sample[i+order.zeroAt] == 0 && c >= '\t' && c <= '~' {
				count++
			}
		}
		if 2*count > len(sample)/2 {
			return unicode.UTF16(order.endianness, unicode.IgnoreBOM)
		}
	}
	return encoding.Nop
}

// lineEnds is how a stream ends its lines. The first line decides, so that a stray carriage return
// in a later message does not split it.
type lineEnds uint8

const (
	endsKept lineEnds = iota // newlines, or the stream is not text
	endsUnknown
	endsCR
)

// convert turns the carriage returns in chunk into newlines, if they are the line ends.
func (e *lineEnds) convert(chunk []byte) {
	if *e == endsUnknown {
		line, _, ended := bytes.Cut(chunk, []byte("\n"))
		if at := bytes.IndexByte(line, '\r'); at >= 0 && (!ended || at < len(line)-1) {
			*e = endsCR
		} else if ended {
			*e = endsKept
		}
	}
	if *e == endsCR {
		for i, c := range chunk {
			if c == '\r' {
				chunk[i] = '\n'
			}
		}
	}
}
