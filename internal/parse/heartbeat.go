package parse

import (
	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/kube/heartbeat"
	"github.com/loopwatch/loopwatch/internal/model"
)

// addHeartbeat keeps a scan's latest heartbeat with its source, and returns this one's time.
func (p *Parser) addHeartbeat(record *intake.Record) (model.Time, error) {
	beat, err := heartbeat.ReadLine(record.Text)
	if err != nil {
		return 0, err
	}
	s := p.streamOf(record.Source)
	s.Heartbeat = model.LaterHeartbeat(s.Heartbeat, beat)
	return beat.At, nil
}
