package record

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/ascii"
	"github.com/loopwatch/loopwatch/internal/text/logline"
)

// klog writes a value that holds line breaks as key=<, then the value's lines indented, and then "
// >" with the remaining keys. Those keys often name the object, so the lines must become one
// record.
const (
	klogValueMark = "=<"
	klogValueEnd  = "\n >"
)

// gatherKlog reports whether it took the line as part of an entry with a multi-line value.
func (w *Writer) gatherKlog(text []byte, source *model.Source, at model.Time) bool {
	entry := &w.klogEntry
	opensValue := bytes.HasSuffix(text, []byte(klogValueMark))
	if entry.source != nil {
		keys, closes := cutValueEnd(text)
		belongs := source.ID() == entry.source.ID() && len(entry.text)+len(klogValueEnd)+1+len(text) <= w.Limits.Record
		switch {
		case belongs && closes:
			entry.text = append(entry.text, klogValueEnd...)
			if len(keys) > 0 {
				entry.text = append(append(entry.text, ' '), keys...)
			}
			if !opensValue {
				w.flushKlog()
			}
			return true
		case belongs && (text[0] == '\t' || text[0] == ' '):
			entry.text = append(append(entry.text, '\n'), text...)
			return true
		}
		w.flushKlog()
	}
	if !opensValue || !logline.OpensKlog(text) {
		return false
	}
	*entry = partialLine{text: append(entry.text[:0], text...), source: source, at: at}
	return true
}

// cutValueEnd reads the line that ends a value, and returns the keys on it. The ">" may be
// missing: in a Markdown quote it is taken off with the quote marks.
func cutValueEnd(text []byte) (keys []byte, found bool) {
	if keys, found = bytes.CutPrefix(bytes.TrimLeft(text, " "), []byte(">")); found {
		return bytes.TrimLeft(keys, " "), true
	}
	word, _, _ := bytes.Cut(text, []byte(" "))
	return text, ascii.IsLetter(text[0]) && bytes.IndexByte(word, '=') > 0 && !OpensRecord(text)
}

// flushKlog writes the entry that is being gathered, finished or not.
func (w *Writer) flushKlog() {
	if entry := &w.klogEntry; entry.source != nil {
		w.writeEntry(entry.text, entry.source, entry.at)
		entry.source = nil
	}
}

// InKlogValue reports whether the lines of a klog value are being gathered.
func (w *Writer) InKlogValue() bool { return w.klogEntry.source != nil }
