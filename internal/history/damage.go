package history

import (
	"fmt"

	"github.com/loopwatch/loopwatch/internal/history/wire"
	"github.com/loopwatch/loopwatch/internal/model"
)

// DamageError tells that a history, or one of its segments or checkpoints, cannot be read.
type DamageError struct {
	History model.ID
	Cause   error
}

// Damaged marks an error as damage to one history. It returns nil for nil.
func Damaged(history model.ID, cause error) error {
	if cause == nil {
		return nil
	}
	return &DamageError{History: history, Cause: cause}
}

func (e *DamageError) Error() string { return fmt.Sprintf("history %d: %v", e.History, e.Cause) }

// Unwrap makes it a [wire.ErrDamaged].
func (e *DamageError) Unwrap() []error { return []error{wire.ErrDamaged, e.Cause} }
