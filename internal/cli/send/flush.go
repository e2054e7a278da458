package send

import "time"

const (
	// tick is how often a partly filled body is checked. It is sent after a whole tick with no new
	// record, so after at most a second of quiet.
	tick = 500 * time.Millisecond
	// maxTicks is how many ticks a body waits while records keep arriving slowly.
	maxTicks = 6
)

// flushTimer sends a body that is not full, so that a followed log reaches the server as it is
// written.
type flushTimer struct {
	timer *time.Timer // nil while no body waits
	ticks int
	size  int // of the body at the last tick
}

func (s *Sender) startFlushTimer() {
	if s.flushTimer.timer == nil {
		s.flushTimer = flushTimer{timer: time.AfterFunc(tick, s.onTick)}
	}
}

func (s *Sender) stopFlushTimer() {
	if s.flushTimer.timer != nil {
		s.flushTimer.timer.Stop()
		s.flushTimer.timer = nil
	}
}

func (s *Sender) onTick() {
	s.batchMu.Lock()
	defer s.batchMu.Unlock()
	f := &s.flushTimer
	if f.timer == nil {
		return
	}
	added := len(s.batch.body) - f.size
	if added == 0 {
		s.stopFlushTimer()
		s.send(s.batch.body)
		s.batch = batch{}
		return
	}
	if f.ticks++; f.ticks >= maxTicks {
		f.ticks = 0
		s.send(s.batch.cut(0, added)) // The latest lines may still be followed by stack frames.
	}
	f.size = len(s.batch.body)
	f.timer.Reset(tick)
}
