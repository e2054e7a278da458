package operators

import (
	"bytes"
	"sync"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
)

// controllerLibraries are the modules that operators are built on.
var controllerLibraries = []string{"sigs.k8s.io/controller-runtime", "k8s.io/client-go"}

// Crashes finds the workloads that crashed inside a controller's library. It is safe for
// concurrent use, and the zero value is ready.
type Crashes struct {
	mu sync.Mutex
	// printing has the logs that are in a crash, and whether its stack has begun.
	printing  map[model.ID]bool
	libraries map[model.Workload]string
}

// Read takes each line of the logs, in order.
func (c *Crashes) Read(line *intake.Record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	log := line.Source.ID()
	inStack, crashing := c.printing[log]
	switch {
	case bytes.HasPrefix(line.Text, []byte("panic: ")), bytes.HasPrefix(line.Text, []byte("fatal error: ")):
		setBounded(&c.printing, log, false)
	case !crashing:
	case !inStack:
		c.printing[log] = line.Frame && bytes.HasPrefix(line.Text, []byte("goroutine "))
	// Only the first goroutine crashed. Any program that uses client-go has it in some other.
	case !line.Frame, bytes.HasPrefix(line.Text, []byte("goroutine ")):
		delete(c.printing, log)
	default:
		for _, library := range controllerLibraries {
			if bytes.Contains(line.Text, []byte(library+"/")) {
				setBounded(&c.libraries, line.Source.Workload(), library)
				delete(c.printing, log)
			}
		}
	}
}

func (c *Crashes) libraryOf(workload model.Workload) string {
	if c == nil {
		return ""
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.libraries[workload]
}

// setBounded starts afresh when the map is full. What still crashes is soon in it again.
func setBounded[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil || len(*m) >= maxOperators {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
