package history

import (
	"testing"

	"github.com/loopwatch/loopwatch/internal/model"
)

func TestAnObjectsDigestKeepsItsValue(t *testing.T) {
	object := model.ObjectSummary{
		Object:   model.Object{Type: model.Type{Group: model.Stated("orchard.test"), Kind: "Tree", Resource: "trees"}},
		Counts:   model.Counts{Reconciles: 1, Conflicts: 2, Failures: 3, Writes: 4},
		Operator: "pruner", Controller: "tree", FirstSeen: 5, LastSeen: 6, ClusterFacts: &model.ClusterFacts{Exists: 7},
	}
	if got := objectDigest(object); got != 0xd3e7117168368ad9 {
		t.Errorf("the digest is %#x", got)
	}
}
