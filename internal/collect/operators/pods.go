package operators

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

type meta struct {
	Metadata struct {
		Namespace, Name   string
		CreationTimestamp time.Time
		DeletionTimestamp time.Time
		Labels            map[string]string
		OwnerReferences   []struct {
			APIVersion, Kind, Name string
			Controller             bool
		}
		ManagedFields []struct {
			Manager string
			Time    time.Time
		}
	}
}

func (m meta) key() name { return name{m.Metadata.Namespace, m.Metadata.Name} }

type condition struct {
	Type, Status, Reason, Message string
	LastTransitionTime            time.Time
}

func conditionOf(conditions []condition, named string) condition {
	if at := slices.IndexFunc(conditions, func(c condition) bool { return c.Type == named }); at >= 0 {
		return conditions[at]
	}
	return condition{}
}

type podSpec struct {
	ServiceAccountName           string
	AutomountServiceAccountToken *bool
	NodeName, Hostname           string
	HostNetwork                  bool
	Containers                   []containerSpec
}

type containerSpec struct{ Name, Image string }

type containerState struct {
	Waiting    *struct{ Reason, Message string }
	Running    *struct{ StartedAt time.Time }
	Terminated *struct {
		Reason                string
		ExitCode              int32
		StartedAt, FinishedAt time.Time
	}
}

type containerStatus struct {
	Name, ContainerID string
	RestartCount      int
	State, LastState  containerState
}

type podObject struct {
	meta
	Spec   podSpec
	Status struct {
		Phase, PodIP                             string
		StartTime                                time.Time
		Conditions                               []condition
		ContainerStatuses, InitContainerStatuses []containerStatus
	}
}

type pod struct {
	name   string
	labels model.PodLabels
	template
	// owner is the name of its workload.
	owner string
	// isOperand tells that a Job or a custom resource owns it. Such pods often carry their operator's labels and account.
	isOperand bool
	// hostname is what a Lease calls it. It is the node's name where sharesHostname is set.
	hostname, ip   string
	sharesHostname bool
	// keepsName tells that earlier pods had the same name, as in a StatefulSet.
	keepsName bool

	terminating, ready bool
	// started is by the kubelet, and may be zero. created is the earliest time that it is known to have existed.
	started, created, unreadySince time.Time
	// waitsFor is why it does not run.
	waitsFor   string
	containers []container
}

type container struct {
	containerSpec
	id       string
	restarts int
	running  bool
	// runningSince and previousEnded may be zero, and exit nil.
	runningSince, previousEnded time.Time
	exit                        *model.ContainerExit
}

func (p *pod) runs() bool {
	return slices.ContainsFunc(p.containers, func(c container) bool { return c.running })
}

func (o podObject) Reduce(*pod, time.Time) *pod {
	if o.Status.Phase == "Succeeded" || o.Status.Phase == "Failed" {
		return nil
	}
	m, ready := &o.Metadata, conditionOf(o.Status.Conditions, "Ready")
	p := &pod{
		name: m.Name, labels: model.NewPodLabels(m.Labels), template: templateOf(m.Labels, o.Spec), owner: kube.WorkloadOf(m.Name),
		hostname: cmp.Or(o.Spec.Hostname, m.Name), ip: o.Status.PodIP, sharesHostname: o.Spec.HostNetwork,
		terminating: !m.DeletionTimestamp.IsZero(), started: o.Status.StartTime, waitsFor: o.waitsFor(),
		created: earliest(m.CreationTimestamp, o.Status.StartTime, conditionOf(o.Status.Conditions, "PodScheduled").LastTransitionTime, ready.LastTransitionTime),
	}
	if p.sharesHostname {
		p.hostname, p.ip = o.Spec.NodeName, ""
	}
	for _, owner := range m.OwnerReferences {
		group, _, _ := strings.Cut(owner.APIVersion, "/")
		switch {
		case !owner.Controller:
		case owner.Kind == "ReplicaSet" && m.Labels["pod-template-hash"] != "":
			p.owner = strings.TrimSuffix(owner.Name, "-"+m.Labels["pod-template-hash"])
		case owner.Kind == "StatefulSet":
			p.owner, p.keepsName = owner.Name, true
		default:
			p.isOperand = owner.Kind == "Job" || isCustomGroup(group)
		}
	}
	for _, spec := range withoutSidecars(o.Spec.Containers) {
		p.containers = append(p.containers, o.container(spec))
	}
	if p.ready = ready.Status == "True" || ready.Status == "" && p.runs(); !p.ready {
		p.unreadySince = ready.LastTransitionTime
	}
	return p
}

// backOff finds the wait in "back-off 5m0s restarting failed container=…".
var backOff = regexp.MustCompile(`(?i)back-off (\w+) restarting`)

const crashLoopBackOff = "CrashLoopBackOff"

func (o podObject) container(spec containerSpec) container {
	at := slices.IndexFunc(o.Status.ContainerStatuses, func(s containerStatus) bool { return s.Name == spec.Name })
	if at < 0 {
		return container{containerSpec: spec, running: o.Status.Phase == "Running"}
	}
	status := o.Status.ContainerStatuses[at]
	c := container{containerSpec: spec, id: status.ContainerID, restarts: status.RestartCount, running: status.State.Running != nil}
	if c.running {
		c.runningSince = status.State.Running.StartedAt
	}
	if previous := status.LastState.Terminated; previous != nil {
		c.previousEnded = previous.FinishedAt
	}
	exit := model.ContainerExit{Restarts: int64(status.RestartCount)}
	if waiting := status.State.Waiting; waiting != nil && waiting.Reason == crashLoopBackOff {
		exit.BackingOff = true
		if stated := backOff.FindStringSubmatch(waiting.Message); stated != nil {
			exit.Delay, _ = time.ParseDuration(stated[1]) // Zero is a wait that is not known.
		}
	}
	if ended := cmp.Or(status.State.Terminated, status.LastState.Terminated); ended != nil {
		exit.Started, exit.Ended, exit.Reason, exit.Code = dated(ended.StartedAt), dated(ended.FinishedAt), ended.Reason, ended.ExitCode
	}
	if exit.BackingOff || exit.Ended != 0 {
		c.exit = new(exit)
	}
	return c
}

func (o podObject) waitsFor() string {
	if scheduled := conditionOf(o.Status.Conditions, "PodScheduled"); scheduled.Status == "False" {
		return describe(scheduled.Reason, scheduled.Message)
	}
	for i, status := range slices.Concat(o.Status.InitContainerStatuses, o.Status.ContainerStatuses) {
		if waiting := status.State.Waiting; waiting != nil && waiting.Reason != "PodInitializing" {
			if i < len(o.Status.InitContainerStatuses) {
				return describe("Init:"+waiting.Reason, waiting.Message)
			}
			return describe(waiting.Reason, waiting.Message)
		}
	}
	return ""
}

// describe keeps enough of a message for masking to see what it would cut.
func describe(reason, message string) string {
	return strings.Trim(reason+": "+message[:min(len(message), model.MaxText)], ": ")
}

// dated gives zero for no time, and for the epoch that a container which never started is given.
func dated(t time.Time) model.Time {
	if t.IsZero() || !model.At(t).Dated() {
		return 0
	}
	return model.At(t)
}

// earliest passes over zero times.
func earliest(times ...time.Time) (first time.Time) {
	for _, t := range times {
		if first.IsZero() || !t.IsZero() && t.Before(first) {
			first = t
		}
	}
	return first
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
