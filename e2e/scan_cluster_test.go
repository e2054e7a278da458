package e2e

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	clientgo "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loopwatch/loopwatch/e2e/harness"
	"github.com/loopwatch/loopwatch/e2e/orchard/api"
)

// scanned is a real cluster with testdata/scanned.yaml, and a node that serves logs. The test
// itself writes what controllers and kubelets would.
type scanned struct {
	*harness.Cluster
	t      *testing.T
	client client.Client
	node   *harness.LogNode
}

func startScanned(t *testing.T, kinds ...*apiextensions.CustomResourceDefinition) *scanned {
	policy := filepath.Join(loopwatch.Root, "e2e", "testdata", "audit-everything.yaml")
	s := &scanned{t: t, Cluster: harness.StartClusterWithAuditPolicy(t, policy, kinds...)}
	s.node = s.StartLogNode()
	stdoutOf(t, kubectl(t, s.Kubeconfig("alice"), "create", "-f", "testdata/scanned.yaml"))
	scheme, _ := api.Types()
	s.must(clientgo.AddToScheme(scheme))
	var err error
	s.client, err = client.New(s.Admin, client.Options{Scheme: scheme})
	s.must(err)
	return s
}

func (s *scanned) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *scanned) create(object client.Object) {
	s.t.Helper()
	s.must(s.client.Create(s.t.Context(), object, client.FieldOwner("kubectl-create")))
}

// every calls write at once and then after each pause, until the test ends.
func (s *scanned) every(pause time.Duration, write func(ctx context.Context, turn int) error) {
	var running sync.WaitGroup
	s.t.Cleanup(running.Wait)
	running.Go(func() {
		turn := 0
		wait.UntilWithContext(s.t.Context(), func(ctx context.Context) {
			if turn++; ctx.Err() == nil {
				if err := write(ctx, turn); err != nil && ctx.Err() == nil {
					s.t.Errorf("write to the cluster: %v", err)
				}
			}
		}, pause)
	})
}

func mergePatch(format string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
}

// loopSilently counts up in a SoilProbe's status, and logs nothing.
func (s *scanned) loopSilently(name string) {
	probe := object[api.SoilProbe](name, api.Spec{})
	s.create(probe)
	s.every(300*time.Millisecond, func(ctx context.Context, turn int) error {
		return s.client.Status().Patch(ctx, probe, mergePatch(`{"status":{"samples":%d}}`, turn), client.FieldOwner("soil-operator"))
	})
}

// nodePod is a Deployment's pod on the node, with one container.
type nodePod struct {
	*scanned
	pod *corev1.Pod
	// log is the container's name at the node.
	log string
}

// startPod adds a pod that has been running for an hour, under its workload's service account.
func (s *scanned) startPod(namespace, name string, labels map[string]string) nodePod {
	replicaSet := name[:strings.LastIndexByte(name, '-')]
	workload := replicaSet[:strings.LastIndexByte(replicaSet, '-')]
	p := nodePod{s, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: name, Labels: map[string]string{"pod-template-hash": replicaSet[len(workload)+1:]},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: replicaSet, UID: types.UID(replicaSet), Controller: new(true)}},
		},
		Spec: corev1.PodSpec{
			NodeName: s.node.Name, ServiceAccountName: workload,
			Containers: []corev1.Container{{Name: "manager", Image: "registry.example.com/" + workload + ":v1.4.0"}},
		},
	}, namespace + "/" + name + "/manager"}
	maps.Copy(p.pod.Labels, labels)
	s.create(p.pod)
	started := metav1.NewTime(time.Now().Add(-time.Hour))
	p.setStatus(started, corev1.ContainerStatus{Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: started}}})
	return p
}

// crashLoop shows that the container has kept exiting for half an hour, and now waits to restart.
func (p nodePod) crashLoop(reason string, exitCode int32) {
	p.node.Exit(p.log)
	now := time.Now()
	p.setStatus(metav1.NewTime(now.Add(-30*time.Minute)), corev1.ContainerStatus{
		RestartCount: 10,
		State:        corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}},
		LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
			Reason: reason, ExitCode: exitCode, StartedAt: metav1.NewTime(now.Add(-62 * time.Second)), FinishedAt: metav1.NewTime(now.Add(-time.Minute)),
		}},
	})
}

func (p nodePod) setStatus(since metav1.Time, status corev1.ContainerStatus) {
	p.t.Helper()
	container := p.pod.Spec.Containers[0]
	status.Name, status.Image, status.ContainerID = container.Name, container.Image, fmt.Sprintf("containerd://%064x", status.RestartCount)
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: since}
	if status.Ready {
		ready.Status = corev1.ConditionTrue
	}
	p.pod.Status.Phase, p.pod.Status.StartTime = corev1.PodRunning, cmp.Or(p.pod.Status.StartTime, &since)
	p.pod.Status.Conditions, p.pod.Status.ContainerStatuses = []corev1.PodCondition{ready}, []corev1.ContainerStatus{status}
	p.must(p.client.Status().Update(p.t.Context(), p.pod, client.FieldOwner("kubelet")))
}

func (p nodePod) print(lines ...logLine) {
	for _, line := range lines {
		p.node.Print(p.log, line.at, line.text)
	}
}

// keepPrinting logs a line in each period, from 12 minutes ago until the test ends.
func (p nodePod) keepPrinting(period time.Duration, line func(at time.Time) logLine) {
	for ago := 12 * time.Minute; ago > 0; ago -= period {
		p.print(line(time.Now().Add(-ago)))
	}
	p.every(period, func(context.Context, int) error {
		p.print(line(time.Now()))
		return nil
	})
}
