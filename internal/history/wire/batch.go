package wire

import "github.com/loopwatch/loopwatch/internal/model"

// Batch writes a batch as a blob of its own.
func (w *Writer) Batch(batch model.Batch) []byte {
	w.Begin()
	w.Count(len(batch.Entries))
	for _, entry := range batch.Entries {
		w.Key(entry.Key)
		w.Observations(entry.Observations)
	}
	w.Count(len(batch.Sources))
	for _, stats := range batch.Sources {
		w.source(stats.Source)
		w.reading(stats.Reading)
	}
	return w.Blob()
}

// Batch reads what [Writer.Batch] wrote. It appends each key's observations to the entry
// that entryFor gives, so that many blobs fold into one entry per key.
func (r *Reader) Batch(blob []byte, entryFor func(model.Key) *model.Entry) ([]*model.SourceStats, error) {
	r.Begin(blob)
	for range r.Count() {
		entry := entryFor(r.Key())
		entry.Observations = r.Observations(entry.Observations)
	}
	sources := make([]*model.SourceStats, r.Count())
	for i := range sources {
		sources[i] = &model.SourceStats{Source: r.source(), Reading: r.reading()}
	}
	return sources, r.err
}

func (w *Writer) reading(r model.Reading) {
	for _, count := range [...]int64{r.Lines, r.Used, r.Understood, r.PassLines, r.ControllerLines, r.Untimed, r.SampledSeconds} {
		w.Int(count)
	}
	w.Time(r.LastLine)
	w.Count(len(r.Formats))
	for _, format := range r.Formats {
		w.text(format.Format)
		w.Int(format.Lines)
	}
	w.conduct(r.Conduct)
	writeCBOR(w, r.Heartbeat)
	writeCBOR(w, r.Picked)
}

func (r *Reader) reading() model.Reading {
	reading := model.Reading{
		Lines: r.Int(), Used: r.Int(), Understood: r.Int(), PassLines: r.Int(), ControllerLines: r.Int(),
		Untimed: r.Int(), SampledSeconds: r.Int(), LastLine: r.Time(),
	}
	for range r.Count() {
		reading.Formats = append(reading.Formats, model.FormatLines{Format: r.text(), Lines: r.Int()})
	}
	if r.version >= V2 {
		reading.Conduct = r.conduct()
	}
	if r.version >= V3 {
		reading.Heartbeat = readCBOR[model.Heartbeat](r)
	}
	if r.version >= V4 {
		reading.Picked = readCBOR[model.PickedLabels](r)
	}
	return reading
}

func (w *Writer) conduct(c model.Conduct) {
	w.Bool(c.IsOperator)
	w.Bool(c.LogsOutcomes)
	w.Count(len(c.Milestones))
	for _, milestone := range c.Milestones {
		w.Int(milestone.At)
		w.text(milestone.Controller)
		w.Bool(milestone.Exit)
	}
}

func (r *Reader) conduct() model.Conduct {
	c := model.Conduct{IsOperator: r.Bool(), LogsOutcomes: r.Bool()}
	for range r.Count() {
		c.Milestones = append(c.Milestones, model.Milestone{At: r.Int(), Controller: r.text(), Exit: r.Bool()})
	}
	return c
}
