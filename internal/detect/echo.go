package detect

import (
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// echoWindow is how close two lines without a shared pass id must be to be one story.
	echoWindow = 100 * time.Millisecond

	maxEchoGroups   = 8
	maxEchoWordings = 16
)

// echoGroup is lines about one target that belong together. Operators log one rejection
// several times in different words, so the most repeated wording gives the count.
type echoGroup struct {
	Source     model.ID    `cbor:"Source"`
	Pass       uint64      `cbor:"Pass"`
	Controller string      `cbor:"Controller"`
	Last       model.Time  `cbor:"Last"`
	Whole      bool        `cbor:"Whole"`
	Wordings   []echoCount `cbor:"Wordings"`
	Rejections int64       `cbor:"Rejections"`
}

type echoCount struct {
	Echo  uint64 `cbor:"Echo"`
	Lines int64  `cbor:"Lines"`
}

// isRejection reports whether a conflict line tells of a rejection not yet counted.
func (o *object) isRejection(observation *model.Observation) bool {
	group := o.echoGroup(observation)
	group.Last, group.Whole = observation.Time, observation.Signature.Precision != model.PrecisionFraction
	if observation.Pass != 0 {
		group.Pass = observation.Pass
	}
	if observation.Signature.Controller != "" {
		group.Controller = observation.Signature.Controller
	}
	at := slices.IndexFunc(group.Wordings, func(known echoCount) bool { return known.Echo == observation.Detail.Echo })
	if at < 0 {
		if len(group.Wordings) == maxEchoWordings {
			group.Wordings = group.Wordings[1:]
		}
		at, group.Wordings = len(group.Wordings), append(group.Wordings, echoCount{Echo: observation.Detail.Echo})
	}
	if group.Wordings[at].Lines++; group.Wordings[at].Lines <= group.Rejections {
		return false
	}
	group.Rejections++
	return true
}

func (o *object) echoGroup(observation *model.Observation) *echoGroup {
	for i := len(o.Echoes) - 1; i >= 0; i-- {
		if o.Echoes[i].includes(observation) {
			return &o.Echoes[i]
		}
	}
	if len(o.Echoes) == maxEchoGroups {
		o.Echoes = slices.Delete(o.Echoes, 0, 1)
	}
	o.Echoes = append(o.Echoes, echoGroup{Source: observation.Source.ID()})
	return &o.Echoes[len(o.Echoes)-1]
}

func (g *echoGroup) includes(observation *model.Observation) bool {
	controller := observation.Signature.Controller
	switch {
	case g.Source != observation.Source.ID():
		return false
	case g.Pass != 0 && observation.Pass != 0:
		return g.Pass == observation.Pass && observation.Time.Sub(g.Last) <= passIDLife
	case g.Controller != "" && controller != "" && g.Controller != controller:
		return false
	case g.Whole || observation.Signature.Precision != model.PrecisionFraction:
		return g.Last/model.Time(time.Second) == observation.Time/model.Time(time.Second)
	}
	return observation.Time.Sub(g.Last) <= echoWindow
}

// endEchoes closes a source's groups that have no id to hold them, as a new pass begins.
func (o *object) endEchoes(source model.ID) {
	o.Echoes = slices.DeleteFunc(o.Echoes, func(g echoGroup) bool { return g.Source == source && g.Pass == 0 })
}
