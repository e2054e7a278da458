package parse

import (
	"bytes"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/logline"
)

// lineStats is what a line adds to its source's [model.Reading].
type lineStats struct {
	format                    logline.Format
	showsPass, fromController bool
	isOperator, showsOutcomes bool
	isTraceback               bool
	// sampled is a hash of the message if zap may have sampled the line, and otherwise zero.
	sampled uint64
}

func (l *line) stats(used bool) lineStats {
	t := lineStats{
		format: l.Format, showsPass: l.showsCleanPass(), isOperator: l.provesOperator(), showsOutcomes: l.showsOutcomes(),
		fromController: l.has(RoleControllerKind) || l.opening.form == formStartUp || bytes.HasPrefix(l.Logger, []byte(runtimeLogger)),
	}
	t.isTraceback = !l.Format.Known() && isTraceback(l.Message)
	if used && l.Format.IsZap() {
		t.sampled = xxhash.Sum64(l.Message)
	}
	return t
}

func (s *stream) count(line *lineStats, at model.Time, used bool) {
	if line.format.Known() {
		s.CountFormat(line.format.String(), 1)
	}
	if line.format.Known() || used || line.isTraceback {
		s.Understood++
	}
	if used && at == 0 {
		s.Untimed++
	}
	if line.showsPass {
		s.PassLines++
	}
	if line.isOperator {
		s.Conduct.IsOperator, s.Conduct.LogsOutcomes = true, s.Conduct.LogsOutcomes || line.showsOutcomes
	}
	if line.fromController {
		s.ControllerLines++
	}
	if line.sampled != 0 && at != 0 {
		s.SampledSeconds += s.sampling.add(at, line.sampled)
	}
}

func (l *line) showsCleanPass() bool {
	if l.object.name == nil || l.action.Fails() {
		return false
	}
	return l.hasPass() || l.action != model.ActionStep && l.action != model.ActionAchieved
}

// zap keeps the first 100 lines of a message in a second, and then one in 100. A message
// that stops just above 100 has most likely been cut.
const (
	samplingLimit = 100
	samplingSlack = 10
	// sampledMessages bounds the messages that are counted in one second.
	sampledMessages = 16
)

// sampling counts a source's lines by message, one second at a time.
type sampling struct {
	second   model.Time
	messages []messageCount
	atLimit  int
}

type messageCount struct {
	hash  uint64
	lines int
}

// add counts a line, and returns the change in the number of sampled seconds. The change is -1
// when a message goes well past the limit, which shows that it was not sampled.
func (s *sampling) add(at model.Time, message uint64) int64 {
	if second := at / model.Time(time.Second); second != s.second {
		*s = sampling{second: second, messages: s.messages[:0]}
	}
	count, before := s.counter(message), s.atLimit
	switch count.lines++; count.lines {
	case samplingLimit:
		s.atLimit++
	case samplingLimit + samplingSlack + 1:
		s.atLimit--
	}
	return int64(min(s.atLimit, 1) - min(before, 1))
}

// counter returns a message's count. If the table is full, it replaces the rarest message.
func (s *sampling) counter(hash uint64) *messageCount {
	rarest := 0
	for i := range s.messages {
		if s.messages[i].hash == hash {
			return &s.messages[i]
		}
		if s.messages[i].lines < s.messages[rarest].lines {
			rarest = i
		}
	}
	if len(s.messages) < sampledMessages {
		rarest, s.messages = len(s.messages), append(s.messages, messageCount{})
	}
	s.messages[rarest] = messageCount{hash: hash}
	return &s.messages[rarest]
}
