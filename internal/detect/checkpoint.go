package detect

import (
	"fmt"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"github.com/loopwatch/loopwatch/internal/model"
)

// checkpoint is a machine's state as it is stored: CBOR, under the keys in the fields' cbor
// tags. A Go name may change and a field may be added, but a released key must stay.
type checkpoint struct {
	Objects []*object  `cbor:"Objects"`
	Floor   model.Time `cbor:"Floor"`
}

// Checkpoint returns the machine's state, from which [Machine.Restore] carries on.
func (m *Machine) Checkpoint() ([]byte, error) {
	if len(m.objects) == 0 {
		return nil, nil
	}
	state, err := cbor.Marshal(checkpoint{m.objects, m.floor})
	if err != nil {
		return nil, fmt.Errorf("encode checkpoint: %w", err)
	}
	return state, nil
}

// Restore puts a new machine in a state that [Machine.Checkpoint] returned.
func (m *Machine) Restore(state []byte) error {
	if len(state) == 0 {
		return nil
	}
	var stored checkpoint
	if err := cbor.Unmarshal(state, &stored); err != nil {
		return fmt.Errorf("decode checkpoint: %w", err)
	}
	m.floor = stored.Floor
	for _, o := range stored.Objects {
		index := slices.IndexFunc(m.roles.types, func(t model.Type) bool { return sameType(t, o.Type) })
		if at, found := m.roles.cast.index(o.Anchor); found {
			index = m.roles.roles[at].object
		}
		if index < 0 {
			continue // All its lines have turned out to be about an object in another namespace.
		}
		if same := m.object(index); same != nil {
			same.absorb(o)
		} else {
			m.adopt(o, index)
		}
	}
	return nil
}
