// Package logs reads containers' logs through the API server.
package logs

import (
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

// Container is a container whose log is to be read, as its pod's status shows it.
type Container struct {
	Namespace, Pod, Name, Image string
	// Labels are its pod's.
	Labels model.PodLabels
	// ID is the runtime's container ID, which changes at each restart.
	ID       string
	Restarts int
	Running  bool
	// PreviousEnded is when the container before this one ended: lastState.terminated.finishedAt.
	// It may be left zero, which costs a request.
	PreviousEnded time.Time
	// Guess tells that it is not known to be an operator's, though it may be NamedAsOperator.
	Guess, NamedAsOperator bool
}
