package logline

// encoder describes one layout of log line.
type encoder struct {
	// decode fills an empty entry, or reports that the text has another layout.
	// It must keep the promise in variable.go.
	decode func(e *Entry, text []byte) bool
	// opens reports whether text begins as only a line of this layout does. That proves
	// that whatever stands before it, such as a pod's name, is a prefix. It is nil where
	// another row's test covers the layout, or nothing can.
	opens func(text []byte) bool
	// unprefixed is optional. It reports whether text is a line of this layout from its
	// first byte. A layout needs it if its first columns look like a prefix, as a time does.
	unprefixed func(text []byte) bool
	// statesDate is optional. It reports whether text holds a date elsewhere than at its
	// start. A prefix's time in whole seconds is then ignored.
	statesDate func(text []byte) bool
}

// encoders are tried in order for each line, because one stream may mix several.
// The last takes any text.
var encoders = [...]encoder{
	{decode: decodeJSON, opens: opensJSON, statesDate: jsonStatesDate},
	{decode: decodeKlog, opens: OpensKlog, unprefixed: OpensKlog},
	{decode: decodeTracing},
	{decode: decodeColumns},
	{decode: decodeConsole, opens: opensConsole, unprefixed: opensTimeAndLevel},
	{decode: decodeCutKlog},
	{decode: decodeLogrusTerminal, opens: opensLogrusTerminal},
	{decode: decodeLogfmt, opens: opensLogfmt, statesDate: logfmtStatesDate},
	{decode: decodePlain, opens: opensPlain},
}

// OpensEntry reports whether text begins as only a log line does, which proves that
// whatever stands before it is a prefix.
func OpensEntry(text []byte) bool {
	for i := range encoders {
		if opens := encoders[i].opens; opens != nil && opens(text) {
			return true
		}
	}
	return false
}

// Unprefixed reports whether text is certainly a log line from its first byte, so that
// no prefix should be cut from it.
func Unprefixed(text []byte) bool {
	for i := range encoders {
		if unprefixed := encoders[i].unprefixed; unprefixed != nil && unprefixed(text) {
			return true
		}
	}
	return false
}

// StatesDate reports whether a line seems to have a date of its own.
func StatesDate(text []byte) bool {
	text = skipBlanks(text)
	if OpensDate(text) || OpensEpoch(text) {
		return true
	}
	for i := range encoders {
		if statesDate := encoders[i].statesDate; statesDate != nil && statesDate(text) {
			return true
		}
	}
	return false
}
