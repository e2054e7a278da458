package parse

import "github.com/loopwatch/loopwatch/internal/model"

// Explanation tells how one record was read. Its strings are valid UTF-8 and of bounded
// length, but are text from a log: escape them for a terminal.
type Explanation struct {
	// Number is the record's, as intake counts them.
	Number int64
	Source *model.Source
	Text   string
	// Format is the encoder that wrote the line, or empty if none is known.
	Format string
	Time   model.Time
	// Object is what the line is about, or nil. A line may have Targets and no Object.
	Object *model.Object
	// Controller is the controller key, else the logger. Pass is the pass id.
	Controller, Pass string
	// Event is what happened to Object.
	Event model.Event
	// Targets are the objects whose writes were rejected.
	Targets []model.Object
	// Site is set for a line of a stack trace that gave a call site.
	Site string
	// Ignored says why the record gave nothing. It is empty for one that was used.
	Ignored string
}
