package send

import "time"

const (
	// tick is how often a waiting body is looked at. It goes after one tick without a
	// record, so after at most a second of quiet.
	tick = 500 * time.Millisecond
	// longestLinger is how many ticks a body waits while records keep trickling in.
	longestLinger = 6
)

// linger times a body that is not full, so that a followed log reaches the server as it
// is written.
type linger struct {
	timer *time.Timer // nil while no body waits
	ticks int
	size  int // of the body at the last tick
}

func (s *Sender) startLinger() {
	if s.linger.timer == nil {
		s.linger = linger{timer: time.AfterFunc(tick, s.onTick)}
	}
}

func (s *Sender) stopLinger() {
	if s.linger.timer != nil {
		s.linger.timer.Stop()
		s.linger.timer = nil
	}
}

func (s *Sender) onTick() {
	s.filling.Lock()
	defer s.filling.Unlock()
	l := &s.linger
	if l.timer == nil {
		return
	}
	added := len(s.batch.body) - l.size
	if added == 0 {
		s.stopLinger()
		s.send(s.batch.body)
		s.batch = batch{}
		return
	}
	if l.ticks++; l.ticks >= longestLinger {
		l.ticks = 0
		s.send(s.batch.cut(0, added)) // What has just come may have frames to follow.
	}
	l.size = len(s.batch.body)
	l.timer.Reset(tick)
}
