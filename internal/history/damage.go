package history

import (
	"fmt"

	"github.com/loopwatch/loopwatch/internal/history/wire"
	"github.com/loopwatch/loopwatch/internal/model"
)

// DamageError tells that a ledger, or one of its segments or checkpoints, cannot be read.
type DamageError struct {
	History model.ID
	Cause   error
}

// Damaged blames a ledger for an error, unless that is nil.
func Damaged(ledger model.ID, cause error) error {
	if cause == nil {
		return nil
	}
	return &DamageError{History: ledger, Cause: cause}
}

func (e *DamageError) Error() string { return fmt.Sprintf("ledger %d: %v", e.History, e.Cause) }

// Unwrap makes it a [wire.ErrDamaged].
func (e *DamageError) Unwrap() []error { return []error{wire.ErrDamaged, e.Cause} }
