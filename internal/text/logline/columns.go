package logline

import "bytes"

// columnar is a line of Python's logging or of a Java library such as Log4j. Each program
// chooses the order of the columns before its message.
var columnar = Format{name: "columns"}

const (
	// maxColumns and maxColumn bound the columns before a message, and the bytes of one.
	maxColumns = 10
	maxColumn  = 160

	// reconcilerThread begins the name of the Java Operator SDK's threads. The controller's name
	// and a number follow.
	reconcilerThread = "ReconcilerExecutor-"
)

// IsColumnar reports whether a Python or Java operator wrote the format.
func (f Format) IsColumnar() bool { return f == columnar }

// decodeColumns reads a time and then, in any order, a level, a logger, a thread and a process
// id. So loose a layout fits much other text, so it takes only lines that show an operator
// framework. A "[namespace/name]" column stays at the start of the message.
func decodeColumns(e *Entry, text []byte) bool {
	rest := e.cutStamp(skipBlanks(text))
	if e.takeBasicConfig(rest) {
		return true
	}
	if e.Stamp.Time == 0 || bytes.IndexByte(text[:len(text)-len(rest)], '\t') >= 0 {
		return false
	}
	var thread []byte
	for i := range maxColumns {
		column, after, bracketed := cutColumn(rest)
		if known, failed := readLevel(column); known && e.seen.level == nil && isUpper(column[1]) {
			e.seen.level, e.Failed = column, failed
		} else if name, found := bytes.CutPrefix(column, []byte(reconcilerThread)); found {
			thread = bytes.TrimSuffix(bytes.TrimRight(name, "0123456789"), []byte("-"))
		} else if e.Logger == nil && isDottedName(column) || i == 0 && !bracketed && OpensBracketedLevel(skipBlanks(after)) {
			e.Logger = column // Just before the level, a class may lack its package.
		} else if e.seen.level != nil && bracketed && (contains(column, "/") || e.isKopf()) ||
			!bracketed && (len(column) == 0 || len(bytes.Trim(column, "-:|0123456789")) > 0) {
			break
		}
		rest = skipBlanks(after)
	}
	tag, _, bracketed := cutColumn(rest)
	tagged := bracketed && isDottedName(e.Logger) && contains(tag, "/")
	if e.seen.level == nil || thread == nil && !tagged && !e.isKopf() && !contains(rest, "ResourceID{") {
		return false
	}
	if len(thread) > 0 {
		e.add([]byte("controller"), e.asJSON(thread))
	}
	e.Format, e.Message = columnar, bytes.TrimSpace(rest)
	return true
}

// takeBasicConfig reads "ERROR:kopf.objects:message", Python's default layout, which an operator
// that embeds kopf gets.
func (e *Entry) takeBasicConfig(text []byte) bool {
	end := bytes.IndexByte(text[:min(len(text), len("CRITICAL:"))], ':')
	if end < 0 || !hasPrefix(text[end:], ":kopf.") {
		return false
	}
	logger, message, found := bytes.Cut(text[end+1:], []byte(":"))
	known, failed := readLevel(text[:end])
	if !known || !found || !isDottedName(logger) {
		return false
	}
	e.Format, e.Logger, e.Message, e.Failed, e.seen.level = columnar, logger, bytes.TrimSpace(message), failed, text[:end]
	return true
}

func (e *Entry) isKopf() bool { return hasPrefix(e.Logger, "kopf.") }

// cutColumn reads a word, or text in brackets or parentheses, which may be padded.
func cutColumn(text []byte) (column, rest []byte, bracketed bool) {
	head := text[:min(len(text), maxColumn)]
	if hasPrefix(head, "[", "(") {
		if end := bytes.IndexAny(head, "])"); end > 0 {
			return bytes.TrimSpace(head[1:end]), text[end+1:], true
		}
	}
	column, _ = cutWord(head)
	rest = text[len(column):]
	if len(column) > 1 {
		column = bytes.TrimSuffix(column, []byte(":"))
	}
	return column, rest, false
}

// isDottedName reports whether word is spelled like a module or a class, with or without a line.
func isDottedName(word []byte) bool {
	for _, c := range word {
		if c == '/' || !isKeyByte(c) && c != '$' && c != ':' {
			return false
		}
	}
	return bytes.IndexByte(word, '.') > 0 && word[len(word)-1] != '.' && !isDigit(word[0]) && !isCaller(word)
}
