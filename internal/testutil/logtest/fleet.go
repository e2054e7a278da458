package logtest

import (
	"fmt"
	"time"
)

// Fleet is a log for benchmarks: objects take turns at a pass, and one pass in 33 has a conflict.
func Fleet(objects, passes int) *Log {
	log := &Log{}
	pod := log.Pod("pruner", 0)
	for i := range passes {
		at, o := time.Duration(i)*20*time.Millisecond, Object{Kind: "Tree", Namespace: "north", Name: fmt.Sprintf("tree-%d", i%objects)}
		if i%33 == 0 {
			pod.Conflict(at, o)
		} else {
			pod.Succeed(at, o)
		}
	}
	return log
}
