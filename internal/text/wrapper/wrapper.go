// Package wrapper recognises records that hold log lines or audit events in a form that no reader
// knows. Read as log lines themselves, they would give counts that look right and are wrong.
package wrapper

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Form tells where such records hold their lines, such as "wrapped:json:.event.raw". It is stored
// among a source's formats. The empty Form is that of any other record.
type Form string

const (
	jsonForm   = "wrapped:json:"
	csvForm    = "wrapped:csv:"
	logfmtForm = "wrapped:logfmt:"
	prefixForm = "wrapped:prefix"
	labelsForm = "wrapped:labels"
	keyPattern = `[\w@.:/ -]{1,64}`
	maxForm    = 768
	linePrefix = `{"loopwatchWrapped":`
)

var (
	safeKey = regexp.MustCompile(`^` + keyPattern + `$`)
	// A Form ends up in a command that people paste, and any sender can state one.
	safeForm = regexp.MustCompile(`^(?:` + jsonForm + `(?:\.|\.[A-Za-z_]\w*|\."` + keyPattern + `"|\[\d?\]\??| \| (?:fromjson|@base64d|strings)| \| )+|` +
		csvForm + `[,;\t]\d{1,2}|` + logfmtForm + `\w{1,64}|` + prefixForm + `|` + labelsForm + `)$`)
)

// Valid reports whether f is a Form that a [Finder] could have returned.
func (f Form) Valid() bool {
	return strings.HasPrefix(string(f), "wrapped:") && len(f) <= maxForm && safeForm.MatchString(string(f))
}

// Command gives a shell command that prints the lines in FILE. The Form must be valid.
func (f Form) Command() string {
	switch f {
	case prefixForm:
		return `grep -o '{".*}' FILE`
	case labelsForm:
		return `sed -E 's/^[^{]*[{]([^"}]|"[^"]*")*[}] +//' FILE`
	}
	if column, found := strings.CutPrefix(string(f), csvForm); found { // jq cannot read CSV.
		return fmt.Sprintf(`python3 -c 'import csv,sys; [print(*r[%s:][:1]) for r in csv.reader(sys.stdin, delimiter=%q)]' < FILE`, column[1:], column[:1])
	}
	if key, found := strings.CutPrefix(string(f), logfmtForm); found {
		return `jq -rR 'capture("\\b` + key + `=(?<v>\"(\\\\.|[^\"])*\")").v | fromjson' FILE`
	}
	return "jq -rc '" + strings.TrimPrefix(string(f), jsonForm) + "' FILE"
}

// Advice is a sentence that tells how to get such records read.
func (f Form) Advice() string {
	return "Take the lines out first, and pass in the output of: " + f.Command()
}

// Line stands in for a record of this Form. The record itself may hold the body of a Secret, and
// goes no further.
func (f Form) Line() []byte { return append(strconv.AppendQuote([]byte(linePrefix), string(f)), '}') }

// IsLine reports whether text begins as [Form.Line] does.
func IsLine(text []byte) bool { return bytes.HasPrefix(text, []byte(linePrefix)) }

// ReadLine reads what [Form.Line] wrote, and returns the empty Form if it is damaged.
func ReadLine(text []byte) Form {
	stated, _ := strconv.Unquote(strings.TrimSuffix(string(text[len(linePrefix):]), "}")) // It is empty on an error.
	if form := Form(stated); form.Valid() {
		return form
	}
	return ""
}
