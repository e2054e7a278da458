package parse

import "bytes"

// tracebackOpenings begin the lines of a Java stack trace or a Python traceback.
var tracebackOpenings = [...]string{
	"Caused by: ", "Suppressed: ", "Traceback (most recent call last)", `File "`, "^^^", "~~~",
	"During handling of the above exception", "The above exception was the direct cause",
}

// isTraceback reports whether a line in no known format belongs to a Java or Python exception.
// Such lines outnumber the others in a failing operator's log, and hide no pass.
func isTraceback(text []byte) bool {
	for _, opening := range tracebackOpenings {
		if len(text) >= len(opening) && string(text[:len(opening)]) == opening {
			return true
		}
	}
	word, rest, _ := bytes.Cut(text, []byte(" "))
	switch string(word) {
	case "at":
		method, _, found := bytes.Cut(rest, []byte("("))
		return found && bytes.IndexByte(method, '.') > 0 && bytes.IndexByte(method, ' ') < 0
	case "...":
		return bytes.HasSuffix(rest, []byte(" more")) || bytes.HasSuffix(rest, []byte(" frames omitted"))
	case "Error:":
		return false
	}
	return bytes.HasSuffix(word, []byte("Exception:")) || bytes.HasSuffix(word, []byte("Error:"))
}
