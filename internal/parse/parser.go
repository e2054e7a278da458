// Package parse turns records into observations.
package parse

import (
	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
)

// Options configures a Parser.
type Options struct{}

// Parser is an [intake.Sink] for one goroutine. So far it only counts records.
type Parser struct{ outcomes model.Outcomes }

// New returns an empty Parser.
func New(Options) *Parser { return &Parser{} }

// Record implements [intake.Sink].
func (p *Parser) Record(*intake.Record) { p.outcomes.Ignored++ }

// Skip implements [intake.Sink].
func (p *Parser) Skip(intake.Fault) { p.outcomes.Malformed++ }

// Batch returns what was observed.
func (p *Parser) Batch() model.Batch { return model.Batch{} }

// Outcomes counts the records.
func (p *Parser) Outcomes() model.Outcomes { return p.outcomes }

// Reset starts a new batch.
func (p *Parser) Reset() { *p = Parser{} }
