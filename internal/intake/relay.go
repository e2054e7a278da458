package intake

const (
	parcelBytes, parcelRecords = 256 << 10, 2048
	parcels                    = 4
)

// Relay is a [Sink] that hands its records, in order, to another on a goroutine of its
// own, so that one input keeps two cores busy. It holds records back until it has many:
// it is for input that is read to its end.
type Relay struct {
	filling    *parcel
	full, free chan *parcel
	done       chan struct{}
}

type parcel struct {
	text  []byte
	items []relayed
}

// relayed is a record, or else a fault.
type relayed struct {
	Record
	skipped bool
	fault   Fault
}

// NewRelay starts a relay, which must be closed.
func NewRelay(sink Sink) *Relay {
	r := &Relay{filling: &parcel{}, full: make(chan *parcel, parcels), free: make(chan *parcel, parcels), done: make(chan struct{})}
	for range parcels - 1 {
		r.free <- &parcel{}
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
		if p = r.filling; cap(p.text) < max(parcelBytes, len(record.Text)) {
			p.text = make([]byte, 0, max(parcelBytes, len(record.Text)))
		}
	}
	p := r.filling
	start := len(p.text)
	p.text = append(p.text, record.Text...)
	item := relayed{Record: *record}
	item.Text = p.text[start:len(p.text):len(p.text)]
	r.add(item)
}

// Skip implements [Sink].
func (r *Relay) Skip(fault Fault) { r.add(relayed{skipped: true, fault: fault}) }

func (r *Relay) add(item relayed) {
	if r.filling.items = append(r.filling.items, item); len(r.filling.items) == parcelRecords {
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

func (p *parcel) deliver(sink Sink) {
	for i := range p.items {
		if item := &p.items[i]; item.skipped {
			sink.Skip(item.fault)
		} else {
			sink.Record(&item.Record)
		}
	}
	p.text, p.items = p.text[:0], p.items[:0]
}
