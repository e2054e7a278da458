package store

import (
	"testing"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

func TestStoredIDsKeepTheirValues(t *testing.T) {
	runner := model.Runner{Workload: model.Workload{Namespace: "operators", Name: "pruner"}, Controller: "tree"}
	if got := model.ID(query.RunnerID("orchard", runner)).String(); got != "2679b8b9361ae308" {
		t.Errorf("the runner's id is %s", got)
	}
	if got := shardOf(0x1234); got != 4 {
		t.Errorf("the shard is %d", got)
	}
	// Replicas of two releases run side by side in a rollout, and must take the same locks.
	if migrationLock != 0x6c6f6f7077000001 || totalsLock != 0x6c6f6f7077000002 {
		t.Errorf("the locks are %x and %x", migrationLock, totalsLock)
	}
}
