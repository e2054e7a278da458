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
		w.Int(stats.Lines)
		w.Int(stats.Used)
		w.Time(stats.LastLine)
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
		sources[i] = &model.SourceStats{Source: r.source(), Lines: r.Int(), Used: r.Int(), LastLine: r.Time()}
	}
	return sources, r.err
}
