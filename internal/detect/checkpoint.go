package detect

import (
	"fmt"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

// checkpoint is a machine's state as it is stored: CBOR, under the keys in the fields' cbor
// tags. A Go name may change and a field may be added, but a released key must stay.
type checkpoint struct {
	Objects    []*rules.Object `cbor:"Objects"`
	WindowFrom model.Time      `cbor:"Floor"`
}

// Checkpoint returns the machine's state, from which [Machine.Restore] carries on.
func (m *Machine) Checkpoint() ([]byte, error) {
	if len(m.objects) == 0 {
		return nil, nil
	}
	state, err := cbor.Marshal(checkpoint{m.objects, m.window.from})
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
	m.window.from = stored.WindowFrom
	for _, o := range stored.Objects {
		index := slices.IndexFunc(m.resolution.Types, func(t model.Type) bool { return kube.SameType(t, o.Type) })
		if at, found := m.resolution.Signatures.Index(o.Signature); found {
			index = m.resolution.Targets[at].Object
		}
		if index < 0 {
			continue // All its lines have turned out to be about an object in another namespace.
		}
		if same := m.byType[index]; same != nil {
			same.Absorb(o)
		} else {
			m.add(o, index)
		}
	}
	return nil
}
