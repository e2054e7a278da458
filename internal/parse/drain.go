package parse

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
)

// Gathered estimates the bytes of the observations that were made since the last [Parser.Drain].
func (p *Parser) Gathered() int { return p.batch.gathered }

// Drain takes out of the batch the observations of each key that has at least so many bytes of them.
//
// Unlike [Parser.TakePart], it changes nothing about how later lines are read. What it returns,
// after the last [Parser.TimeCorrection], and the last batch are together the batch that one
// would have had without it.
func (p *Parser) Drain(least int) (drained []model.Entry) {
	awaitingSite := map[*model.Detail]bool{}
	for _, s := range p.streams {
		for _, detail := range s.awaitingSite {
			awaitingSite[detail] = true
		}
	}
	// Stack traces have come for some that were held back before.
	held := p.batch.held
	p.batch.held, p.batch.gathered = nil, 0
	take := func(entry model.Entry) {
		entry.Observations = slices.DeleteFunc(entry.Observations, func(o model.Observation) bool {
			waits := o.Detail != nil && awaitingSite[o.Detail]
			if waits {
				p.batch.held = append(p.batch.held, &model.Entry{Key: entry.Key, Observations: []model.Observation{o}})
			}
			return waits
		})
		if len(entry.Observations) > 0 {
			drained = append(drained, entry)
		}
	}
	for _, entry := range held {
		take(*entry)
	}
	for _, entry := range p.batch.byKey {
		if entry.size >= least {
			entry.drained = slices.Collect(entry.latest)
			take(entry.Entry)
			entry.Observations, entry.size = nil, 0
		}
	}
	return drained
}
