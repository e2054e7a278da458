package counting

import (
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/limit"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// echoWindow is how close two lines without a shared pass id must be to be about one rejection.
	echoWindow = 100 * time.Millisecond

	maxEchoGroups   = 8
	maxEchoWordings = 16
)

// Echoes counts the rejected writes behind an object's conflict lines. An operator often logs
// one rejection several times in different words: its own error, the framework's, and an Event.
type Echoes []echoGroup

// echoGroup is the conflict lines of one pass, or of one moment. Three lines in different words
// are one rejection, and the same words twice are two.
type echoGroup struct {
	Source       model.ID    `cbor:"Source"`
	Pass         uint64      `cbor:"Pass"`
	Controller   string      `cbor:"Controller"`
	Last         model.Time  `cbor:"Last"`
	WholeSeconds bool        `cbor:"Whole"`
	Wordings     []echoCount `cbor:"Wordings"`
	Rejections   int64       `cbor:"Rejections"`
}

type echoCount struct {
	Echo  uint64 `cbor:"Echo"`
	Lines int64  `cbor:"Lines"`
}

// IsNewRejection reports whether a conflict line tells of a rejection not yet counted.
func (e *Echoes) IsNewRejection(line *model.Observation, reached *limit.Set) bool {
	group := e.groupOf(line, reached)
	group.Last, group.WholeSeconds = line.Time, line.Signature.Precision != model.PrecisionFraction
	if line.Pass != 0 {
		group.Pass = line.Pass
	}
	if line.Signature.Controller != "" {
		group.Controller = line.Signature.Controller
	}
	at := slices.IndexFunc(group.Wordings, func(known echoCount) bool { return known.Echo == line.Detail.Echo })
	if at < 0 {
		if len(group.Wordings) == maxEchoWordings {
			reached.Add(limit.Echoes)
			group.Wordings = group.Wordings[1:]
		}
		at, group.Wordings = len(group.Wordings), append(group.Wordings, echoCount{Echo: line.Detail.Echo})
	}
	if group.Wordings[at].Lines++; group.Wordings[at].Lines <= group.Rejections {
		return false
	}
	group.Rejections++
	return true
}

func (e *Echoes) groupOf(line *model.Observation, reached *limit.Set) *echoGroup {
	for i := len(*e) - 1; i >= 0; i-- {
		if (*e)[i].includes(line) {
			return &(*e)[i]
		}
	}
	if len(*e) == maxEchoGroups {
		// The oldest group is usually long over, and only a recent one may still get an echo.
		if line.Time.Sub((*e)[0].Last) <= echoWindow {
			reached.Add(limit.Echoes)
		}
		*e = slices.Delete(*e, 0, 1)
	}
	*e = append(*e, echoGroup{Source: line.Source.ID()})
	return &(*e)[len(*e)-1]
}

func (g *echoGroup) includes(line *model.Observation) bool {
	controller := line.Signature.Controller
	switch {
	case g.Source != line.Source.ID():
		return false
	case g.Pass != 0 && line.Pass != 0:
		return g.Pass == line.Pass && line.Time.Sub(g.Last) <= passIDLife
	case g.Controller != "" && controller != "" && g.Controller != controller:
		return false
	case g.WholeSeconds || line.Signature.Precision != model.PrecisionFraction:
		return g.Last/model.Time(time.Second) == line.Time/model.Time(time.Second)
	}
	return line.Time.Sub(g.Last) <= echoWindow
}

// EndGroups is for the start of a new pass. It ends the source's groups that have no pass id.
func (e *Echoes) EndGroups(source model.ID) {
	*e = slices.DeleteFunc(*e, func(g echoGroup) bool { return g.Source == source && g.Pass == 0 })
}

// Expire forgets the groups that no line from now on can belong to.
func (e *Echoes) Expire(now model.Time) {
	*e = slices.DeleteFunc(*e, func(g echoGroup) bool { return now.Sub(g.Last) > passIDLife })
}
