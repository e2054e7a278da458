package rules

import (
	"testing"

	"github.com/loopwatch/loopwatch/internal/model"
)

func TestAnOperatorThatImpersonatesATenantIsNoRivalOfItself(t *testing.T) {
	var c candidate
	c.Controller.Operator, c.Workload = "porter", model.Workload{Namespace: "gate", Name: "porter"}
	for account, want := range map[string]relation{"shop:deployer": sameWriter, "gate:porter": sameWriter, "other:porter": otherWriter} {
		writer := model.Writer{User: "system:serviceaccount:" + account, Agent: "porter", Operator: "porter"}
		if got := c.relationTo(writer); got != want {
			t.Errorf("%s: got %d, want %d", account, got, want)
		}
	}
}
