package model

import "testing"

func TestEveryActionHasARow(t *testing.T) {
	for action, row := range actions {
		if row.name == "" {
			t.Errorf("action %d has no row", action)
		}
	}
}

func TestAnActionsNumberSaysNothingAboutIt(t *testing.T) {
	if next := Action(len(actions)); next.FromCluster() || next.Fails() {
		t.Errorf("%s is taken for a failure or for the cluster's", next)
	}
}
