package demo

import "time"

// cast is the sample's invented controllers.
type cast struct {
	gateways, meshGateways, queues, backups controller
}

func newCast() cast {
	return cast{
		gateways: controller{
			pod:   newPod("gateway-operator", "6d8f7c9b54-x2lqp", "edge-system", "v1.8.0"),
			group: "edge.example.com", kind: "Gateway", site: "gateway_controller.go:142",
		},
		meshGateways: controller{
			pod:   newPod("mesh-injector", "7b5c4d6f98-r7wzn", "mesh-system", "v0.14.2"),
			group: "edge.example.com", kind: "Gateway", site: "sidecar_controller.go:87", console: true,
		},
		queues: controller{
			pod:   newPod("queue-operator", "5f9d8b7c66-k4tvm", "messaging", "v2.3.1"),
			group: "messaging.example.com", kind: "Queue",
		},
		backups: controller{
			pod:   newPod("backup-operator", "84c6b5d7f9-h9bqs", "storage", "v3.0.4"),
			group: "storage.example.com", kind: "BackupPlan", site: "backupplan_controller.go:203", console: true,
		},
	}
}

// play writes all that happens in one Unix second.
func (c cast) play(out *shipment, second int64) {
	at := func(ms int) time.Time { return time.Unix(second, int64(ms)*1e6).UTC() }

	// A hot loop: six passes a second, none of which fails.
	for i := range 6 {
		c.queues.pass(out, at(20+160*i), "checkout", "order-events")
	}

	// A fight: two operators write one object, and take turns to lose.
	switch second % 8 {
	case 0:
		c.gateways.pass(out, at(100), "storefront", "public")
		c.meshGateways.conflict(out, at(130), "storefront", "public")
	case 4:
		c.meshGateways.pass(out, at(100), "storefront", "public")
		c.gateways.conflict(out, at(130), "storefront", "public")
	}

	// Healthy objects: each is resynced once a minute.
	for i, namespace := range []string{"checkout", "search", "accounts", "billing"} {
		switch (second + 13*int64(i)) % 60 {
		case 0:
			c.queues.pass(out, at(990), namespace, "audit-trail")
		case 20:
			c.gateways.pass(out, at(500), namespace, "internal")
		case 40:
			c.backups.pass(out, at(300), namespace, "nightly")
		}
		// Harmless conflicts: rare, and healed by the next pass.
		if (second+97*int64(i))%420 == 0 {
			c.backups.conflict(out, at(600), namespace, "nightly")
			c.backups.pass(out, at(800), namespace, "nightly")
		}
	}
}
