package intake

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const byteOrderMark = "\xef\xbb\xbf"

// utf16Order recognises UTF-16 by its mark, or else by the zero in each ASCII character.
func utf16Order(head []byte) (_ unicode.Endianness, ok bool) {
	switch {
	case bytes.HasPrefix(head, []byte("\xff\xfe")):
		return unicode.LittleEndian, true
	case bytes.HasPrefix(head, []byte("\xfe\xff")):
		return unicode.BigEndian, true
	case bytes.IndexByte(head, 0) < 0:
		return unicode.BigEndian, false
	}
	isASCII := func(c byte) bool { return c >= '\t' && c <= '~' }
	little, big, units := 0, 0, len(head)/2
	for i := range units {
		switch first, second := head[2*i], head[2*i+1]; {
		case isASCII(first) && second == 0:
			little++
		case isASCII(second) && first == 0:
			big++
		}
	}
	if little > big {
		return unicode.LittleEndian, 2*little > units
	}
	return unicode.BigEndian, 2*big > units
}

// decodeUTF16 makes the window show the rest of its stream as UTF-8.
func (w *window) decodeUTF16(order unicode.Endianness) {
	rest := io.MultiReader(bytes.NewReader(bytes.Clone(w.data())), w.r)
	w.reset(transform.NewReader(rest, unicode.UTF16(order, unicode.UseBOM).NewDecoder()))
}

// lineEnds is what a stream ends its lines with. Its first line decides, so that a stray
// carriage return in a message splits nothing.
type lineEnds uint8

const (
	keptEnds lineEnds = iota // newlines, or the stream is not text
	unknownEnds
	returnEnds
)

// mend turns the carriage returns in chunk into newlines, if they are the line ends.
func (e *lineEnds) mend(chunk []byte) {
	if *e == unknownEnds {
		line, _, ended := bytes.Cut(chunk, []byte("\n"))
		if at := bytes.IndexByte(line, '\r'); at >= 0 && (!ended || at < len(line)-1) {
			*e = returnEnds
		} else if ended {
			*e = keptEnds
		}
	}
	if *e == returnEnds {
		for i, c := range chunk {
			if c == '\r' {
				chunk[i] = '\n'
			}
		}
	}
}
