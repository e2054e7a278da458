package intake

const (
	batchBytes, batchRecords = 256 << 10, 2048
	batchCount               = 4
)

// Relay is a [Sink] that passes its records, in order, to another sink on a goroutine of its own,
// so that one input keeps two cores busy. It passes them in batches, so it does not suit a live
// stream.
type Relay struct {
	filling    *batch
	full, free chan *batch
	done       chan struct{}
}

type batch struct {
	text  []byte
	items []relayItem
}

// relayItem is a record, or the fault for which one was skipped.
type relayItem struct {
	Record
	skipped bool
	fault   Fault
}

// NewRelay starts a relay, which must be closed.
func NewRelay(sink Sink) *Relay {
	r := &Relay{filling: &batch{}, full: make(chan *batch, batchCount), free: make(chan *batch, batchCount), done: make(chan struct{})}
	for range batchCount - 1 {
		r.free <- &batch{}
	}
	go func() {
		defer close(r.done)
		for p := range r.full {
			p.deliver(sink)
			r.free <- p
		}
	}()
	return r
}

// Record implements [Sink].
func (r *Relay) Record(record *Record) {
	if p := r.filling; len(p.text)+len(record.Text) > cap(p.text) {
		r.send()
		if p = r.filling; cap(p.text) < max(batchBytes, len(record.Text)) {
			p.text = make([]byte, 0, max(batchBytes, len(record.Text)))
		}
	}
	p := r.filling
	start := len(p.text)
	p.text = append(p.text, record.Text...)
	item := relayItem{Record: *record}
	item.Text = p.text[start:len(p.text):len(p.text)]
	r.add(item)
}

// Skip implements [Sink].
func (r *Relay) Skip(fault Fault) { r.add(relayItem{skipped: true, fault: fault}) }

func (r *Relay) add(item relayItem) {
	if r.filling.items = append(r.filling.items, item); len(r.filling.items) == batchRecords {
		r.send()
	}
}

func (r *Relay) send() {
	if len(r.filling.items) > 0 {
		r.full <- r.filling
		r.filling = <-r.free
	}
}

// Close returns once the other sink has had every record.
func (r *Relay) Close() {
	r.send()
	close(r.full)
	<-r.done
}

func (p *batch) deliver(sink Sink) {
	for i := range p.items {
		if item := &p.items[i]; item.skipped {
			sink.Skip(item.fault)
		} else {
			sink.Record(&item.Record)
		}
	}
	p.text, p.items = p.text[:0], p.items[:0]
}
