package detect

import (
	"fmt"

	"github.com/fxamacker/cbor/v2"
)

// checkpoint is a machine's state as it is stored: CBOR, keyed by the names of the
// exported fields here and in the types below. Fields may be added; none may be renamed.
type checkpoint struct {
	Objects []*object
}

// Checkpoint returns the machine's state, from which [Machine.Restore] carries on.
func (m *Machine) Checkpoint() ([]byte, error) {
	if len(m.objects) == 0 {
		return nil, nil
	}
	state, err := cbor.Marshal(checkpoint{m.objects})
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
	for _, o := range stored.Objects {
		at, found := m.roles.cast.index(o.Anchor)
		if !found {
			return fmt.Errorf("decode checkpoint: voice %s is not in the cast", o.Anchor)
		}
		index := m.roles.roles[at].object
		if same := m.object(index); same != nil {
			same.absorb(o)
		} else {
			m.adopt(o, index)
		}
	}
	return nil
}
