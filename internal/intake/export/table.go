package export

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"regexp"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/intake/stream"
	"github.com/loopwatch/loopwatch/internal/text/ascii"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// maxHeader is the longest header of a table, in bytes.
const maxHeader = 16 << 10

var (
	columnName = regexp.MustCompile(`^(?:[\pL@_#][\pL\d@_#./ ()\[\]-]{0,127})?$`)
	// timeCell matches a date or a time in any notation, including those that are not read.
	timeCell = regexp.MustCompile(`^[\pL\pZ\d:./,@+-]{0,48}\d(?i:\pZ?[ap]m)?(?:\pZ?\pL{1,4})?$`)
	asWords  = strings.NewReplacer("_", " ", ".", " ", "-", " ")
	// lineColumns and otherColumns are the names that mean something, by their lower case, and as
	// words for a header that someone has tidied.
	lineColumns, otherColumns = knownColumns()
)

func knownColumns() (line, other map[string]string) {
	line, other = map[string]string{"auditid": "AuditId"}, map[string]string{}
	add := func(to map[string]string, names ...string) {
		for _, name := range names {
			to[strings.ToLower(name)] = name
			if words := asWords.Replace(strings.ToLower(name)); to[words] == "" {
				to[words] = name
			}
		}
	}
	add(line, table.line...)
	add(line, "msg", "@message", "textPayload", "log_s", "LogMessage")
	add(other, table.time...)
	add(other, "@logStream", "logStreamName")
	for _, names := range podFields {
		add(other, names.pod, names.namespace, names.container, names.image)
	}
	return line, other
}

// ReadHeader reports whether the window begins with the header of a CSV file, and takes it if so.
// If it begins with that of Grafana's text download, it reads the rest of the input.
func (r *Reader) ReadHeader(in *stream.Window) bool {
	if ascii.HasAnyPrefix(in.Data(), "Common labels: ", "Line limit: ") {
		r.readGrafanaText(in)
		return true
	}
	if ascii.HasAnyPrefix(in.Data(), "{", "[", "\n") {
		return false
	}
	header, _, _ := bytes.Cut(in.PeekLine(maxHeader), []byte("\n"))
	if len(header) >= maxHeader {
		return false
	}
	for _, comma := range []byte(",;\t|") {
		if bytes.IndexByte(header, comma) < 0 {
			continue
		}
		rows := rowReader{comma: comma, buffer: bufio.NewReader(nil)}
		if names, err := rows.split(header); err == nil && rows.setColumns(names) {
			r.nextLine(in)
			r.out.Ignore()
			r.rows = &rows
			return true
		}
	}
	return false
}

// rowReader splits the rows of one table. The window finds each row's end, because a csv.Reader
// would hold all the input that follows a stray quote.
type rowReader struct {
	comma           byte
	header, columns []string
	buffer          *bufio.Reader
	// confirmed is set once a row has fitted the header.
	confirmed bool
}

// setColumns reports whether names are a header: a column for the line, and one for its time or pod.
func (t *rowReader) setColumns(names []string) bool {
	var line, other bool
	t.header = names
	for _, name := range names {
		if name = strings.TrimSpace(name); !columnName.MatchString(name) {
			return false
		}
		lower := strings.TrimSuffix(strings.ToLower(name), ".keyword")
		if lineColumns[lower] == "" && otherColumns[lower] == "" {
			lower = asWords.Replace(lower)
		}
		if known, ok := lineColumns[lower]; ok {
			name, line = known, true
		} else if known, ok := otherColumns[lower]; ok {
			name, other = known, true
		}
		t.columns = append(t.columns, name)
	}
	return line && other
}

func (t *rowReader) split(row []byte) ([]string, error) {
	t.buffer.Reset(bytes.NewReader(row))
	cells := csv.NewReader(t.buffer)
	cells.Comma, cells.LazyQuotes = rune(t.comma), true
	// A space may follow the separator, but without a quote after it, it may be a line's indentation.
	cells.TrimLeadingSpace = t.comma != '\t' && bytes.Contains(row, []byte{t.comma, ' ', '"'}) && !bytes.Contains(row, []byte{'"', t.comma, '"'})
	return cells.Read()
}

// The results of rowEnd where the data ends first, outside or inside a quoted cell.
const lastRow, openQuote = -1, -2

// rowEnd returns the position of the first line end that is outside any quoted cell.
func (t *rowReader) rowEnd(data []byte) int {
	quoted, mayOpen := false, true
	for i, c := range data {
		switch {
		case c == '"' && (quoted || mayOpen):
			quoted, mayOpen = !quoted, true // A doubled quote closes the cell and opens it again.
		case quoted:
		case c == '\n':
			return i
		default:
			mayOpen = c == t.comma || mayOpen && c == ' '
		}
	}
	if quoted {
		return openQuote
	}
	return lastRow
}

// ReadRow reports whether the window begins with a row that fits the last header, and takes it if
// so. Anything else is left to be read as a plain line: a log may only seem to have a header.
func (r *Reader) ReadRow(in *stream.Window) bool {
	rows, limit := r.rows, r.out.Limits.Record
	if rows == nil {
		return false
	}
	end := rows.rowEnd(in.Data())
	for end < 0 && in.Grow(limit) {
		end = rows.rowEnd(in.Data())
	}
	data, unclosed := in.Data(), end == openQuote
	if end < 0 {
		end = len(data)
	}
	if !unclosed && end <= limit && r.readCells(rows, data[:end]) {
		in.Advance(min(end+1, len(data)))
		return true
	}
	if !in.MayRescan(end, limit) {
		r.rows = nil
	}
	if !unclosed || !rows.confirmed {
		return false
	}
	if end <= limit {
		r.NoteCut()
	}
	// The next row may begin on the next line.
	if _, ok := r.nextLine(in); ok {
		r.out.Skip(record.Malformed)
	}
	return true
}

// fits reports whether cells are a row of the table. Their number does not settle it, since a plain
// line may have as many commas, so the time and the pod must look like a time and a name.
func (t *rowReader) fits(cells []string) bool {
	if len(cells) > len(t.columns) && strings.Join(cells[len(t.columns):], "") != "" {
		return false
	}
	var line, other bool
	for i, cell := range cells[:min(len(cells), len(t.columns))] {
		name, cell := strings.ToLower(t.columns[i]), strings.TrimSpace(cell)
		line = line || lineColumns[name] != ""
		other = other || otherColumns[name] != "" && (cell != "" || len(cells) >= len(t.columns))
		switch {
		case otherColumns[name] == "", cell == "", cell == "-":
		case slices.Contains(table.time, t.columns[i]):
			if !timeCell.MatchString(cell) {
				return false
			}
		case strings.ContainsAny(cell, " \t\"{"):
			return false
		case !t.confirmed && cells[i][0] == ' ' && !strings.HasPrefix(t.header[i], " "):
			return false // This is a sentence's comma.
		}
	}
	return line && other
}

// readCells reports whether the row fits the header, and takes its line if so.
func (r *Reader) readCells(rows *rowReader, row []byte) bool {
	if len(bytes.Trim(row, " \r\""+string(rows.comma))) == 0 {
		return true
	}
	cells, err := rows.split(bytes.TrimSuffix(row, []byte("\r")))
	if slices.Equal(cells, rows.header) {
		return true // Two downloads were joined.
	}
	if err != nil || !rows.fits(cells) || !rows.confirmed && row[0] == '\t' && record.IsFrame(row) {
		return false
	}
	rows.confirmed = true
	r.built = append(r.built[:0], '{')
	for i, cell := range cells[:min(len(cells), len(rows.columns))] {
		name := rows.columns[i]
		if _, isLine := lineColumns[strings.ToLower(name)]; !isLine {
			cell = strings.TrimSpace(cell)
		}
		// Kibana writes a dash for a field that the record lacks.
		if cell != "" && cell != "-" {
			r.line = jsonscan.AppendQuoted(r.line[:0], []byte(cell))
			r.built = appendMember(r.built, []byte(name), r.line)
		}
	}
	r.built = closeObject(r.built)
	if r.fields.index(r.built); len(cells) < len(rows.columns) || vendorOf(&r.fields, false) != nil || table.holdsLine(&r.fields) {
		r.readRow(r.built, nil)
	} // Otherwise the line was blank.
	return true
}

// readGrafanaText reads some lines about the query, and then entries of a time, a tab and a line.
// Newer versions give the time twice.
func (r *Reader) readGrafanaText(in *stream.Window) {
	r.out.Ignore()
	entry := heldLine{source: r.out.Origin}
	var text []byte
	for len(in.Peek(1)) > 0 && in.Err() == nil {
		line, ok := r.nextLine(in)
		stamp, rest, _ := bytes.Cut(line, []byte("\t"))
		switch at := parseTime(stamp); {
		case !ok:
		case at != 0:
			r.hold(text, entry, true)
			if again, after, found := bytes.Cut(rest, []byte("\t")); found && ascii.AllDigits(stamp) && parseTime(again) != 0 {
				rest = after
			}
			text, entry.at = append(text[:0], rest...), at
		case entry.at == 0:
			if labels, found := bytes.CutPrefix(line, []byte("Common labels: ")); found {
				r.fields.index(closeObject(appendMember([]byte{'{'}, []byte("stream"), labels)))
				entry.source = r.sourceOf(&document, r.out.Origin, false)
			}
		case len(text)+len(line) < r.out.Limits.Record:
			text = append(append(text, '\n'), line...)
		default:
			r.out.Skip(record.TooLarge)
		}
	}
	r.hold(text, entry, true)
}
