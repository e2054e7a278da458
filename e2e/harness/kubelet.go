package harness

import (
	"context"
	"errors"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	typed "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"
)

// kubelet stands in for the kubelets of all nodes. It runs nothing, and only says that it does.
type kubelet struct{ api typed.CoreV1Interface }

// StartNodes adds nodes whose pods get ready, complete and go away as real ones would, but sooner.
func (c *Cluster) StartNodes(count int) {
	c.t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", c.Kubeconfig("kubelet"))
	if err != nil {
		c.t.Fatal(err)
	}
	config.UserAgent, config.QPS = "kubelet", -1
	k, ctx := kubelet{typed.NewForConfigOrDie(config)}, c.t.Context()
	for i := range count {
		if err := k.register(ctx, fmt.Sprint("node-", i)); err != nil {
			c.t.Fatal(err)
		}
	}
	var running sync.WaitGroup
	c.t.Cleanup(running.Wait)
	running.Go(func() {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			if err := k.syncPods(ctx); err != nil && ctx.Err() == nil {
				c.t.Errorf("the stand-in kubelet: %v", err)
			}
		}, 2*pollInterval)
	})
}

func (k kubelet) register(ctx context.Context, name string) error {
	_, err := k.api.Nodes().Create(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Status: corev1.NodeStatus{
			Capacity:   corev1.ResourceList{corev1.ResourcePods: resource.MustParse("110")},
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: metav1.Now()}},
		},
	}, metav1.CreateOptions{})
	return err
}

func (k kubelet) syncPods(ctx context.Context) error {
	pods, err := k.api.Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName!="})
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		// A pod that has changed since the list gets its turn in the next one.
		if failure := k.advance(ctx, &pod); !apierrors.IsConflict(failure) && !apierrors.IsNotFound(failure) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// advance takes a pod one step further in its life.
func (k kubelet) advance(ctx context.Context, pod *corev1.Pod) error {
	pods, deleting := k.api.Pods(pod.Namespace), pod.DeletionTimestamp != nil
	ready := corev1.PodCondition{Type: corev1.PodReady, LastTransitionTime: metav1.Now()}
	switch phase := pod.Status.Phase; {
	case phase == corev1.PodPending:
		pod.Status.Phase, ready.Status = corev1.PodRunning, corev1.ConditionTrue
		pod.Status.PodIP = fmt.Sprintf("10.244.%d.%d", pod.UID[0], pod.UID[1]) // Services list only pods with an address.
	case phase == corev1.PodRunning && (deleting || pod.Spec.RestartPolicy == corev1.RestartPolicyNever):
		pod.Status.Phase, ready.Status, ready.Reason = corev1.PodSucceeded, corev1.ConditionFalse, "PodCompleted"
	case deleting && *pod.DeletionGracePeriodSeconds > 0:
		return pods.Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: &metav1.Preconditions{UID: &pod.UID}})
	default:
		return nil
	}
	pod.Status.Conditions = []corev1.PodCondition{ready}
	_, err := pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}
