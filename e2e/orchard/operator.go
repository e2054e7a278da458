package main

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loopwatch/loopwatch/e2e/orchard/api"
)

const pollEvery = 10 * time.Second

type operator struct{ client.Client }

// tendTree is healthy. It polls, and once for each generation it loses a write to its
// own earlier one, which the retry mends.
func (o operator) tendTree(ctx context.Context, tree *api.Object[api.Tree]) (ctrl.Result, error) {
	if variety := tree.Spec.Variety; tree.Labels["variety"] != variety {
		labelled := tree.DeepCopy()
		labelled.Labels = map[string]string{"variety": variety}
		if err := o.Update(ctx, labelled); err != nil {
			return ctrl.Result{}, err
		}
		// Lets the cache catch up, so that one retry is enough.
		callDevice(ctx, 200*time.Millisecond)
	}
	if tree.Status.ObservedGeneration != tree.Generation {
		if err := o.Status().Update(ctx, withReady(tree, nil)); err != nil {
			return ctrl.Result{}, err
		}
	}
	ctrl.LoggerFrom(ctx).Info("Successfully reconciled")
	return ctrl.Result{RequeueAfter: pollEvery}, nil
}

// withReady puts a pass's outcome in the object's status.
func withReady[K any](object *api.Object[K], failure error) *api.Object[K] {
	ready := metav1.Condition{Type: "Ready", Status: metav1.ConditionTrue, Reason: "Reconciled"}
	if failure != nil {
		ready.Status, ready.Reason, ready.Message = metav1.ConditionFalse, "ReconcileFailed", failure.Error()
	}
	meta.SetStatusCondition(&object.Status.Conditions, ready)
	object.Status.ObservedGeneration = object.Generation
	return object
}

// callDevice stands for a call to something outside the cluster. It sets the loops' pace.
func callDevice(ctx context.Context, latency time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(latency):
	}
}
