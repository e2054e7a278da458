package parse

import "github.com/loopwatch/loopwatch/internal/model"

// Weight estimates the batch's memory as the number of its used lines, signs, keys and sources.
func (p *Parser) Weight() int64 {
	return p.outcomes.Used - p.usedBefore + p.signs + int64(len(p.batch.entries)+len(p.sources))
}

// TakePart returns the batch and starts another for the rest of the same input. Unlike
// [Parser.Reset], it goes on counting records and telling identical lines apart.
func (p *Parser) TakePart() model.Batch {
	part := p.Batch()
	p.batch = entrySet{byKey: map[string]*keyEntry{}}
	p.streams, p.latest, p.sources = map[model.ID]*stream{}, nil, nil
	p.usedBefore, p.signs = p.outcomes.Used, 0
	return part
}
