package intake

import (
	"testing"

	"github.com/loopwatch/loopwatch/internal/intake/source"
	"github.com/loopwatch/loopwatch/internal/model"
)

func TestIdentityIsPinnedAndFollowsRank(t *testing.T) {
	var ranker Ranker
	record := Record{Text: []byte("fired"), Source: source.FromPath("kiln.log"), Time: stampTime}
	first, again := ranker.Identify(&record), ranker.Identify(&record)
	if first != 0x1f42cfb793233f1 {
		t.Errorf("the stored hash changed to %#x", first)
	}
	stated := record
	stated.Rank = 2
	if again == first || ranker.Identify(&stated) != again || ranker.Rank(&record) != 3 {
		t.Error("a stated rank must give the hash of a counted one, and not be counted")
	}
	if ranker.Reset(); ranker.Identify(&record) != first {
		t.Error("Reset kept a count")
	}
}

func TestRankerKeepsWhatRepeatsInBoundedMemory(t *testing.T) {
	var ranker Ranker
	source := source.FromPath("kiln.log")
	for round := range 5 {
		if got := ranker.Rank(&Record{Source: source}); got != round+1 {
			t.Fatalf("rank %d in round %d", got, round)
		}
		for i := 1; i < generationSize; i++ {
			ranker.Rank(&Record{Source: source, Time: model.Time(round*generationSize + i)})
		}
	}
	if size := len(ranker.current) + len(ranker.previous); size > 2*generationSize {
		t.Errorf("%d records are remembered", size)
	}
}
