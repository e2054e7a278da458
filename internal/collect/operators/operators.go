// Package operators finds a cluster's operators, and tells what their Pods, workloads and Leases show.
package operators

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/loopwatch/loopwatch/internal/collect/apiserver"
	"github.com/loopwatch/loopwatch/internal/collect/logs"
	"github.com/loopwatch/loopwatch/internal/collect/unseen"
	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/kube/operator"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// The tables are looked at every lookEvery, and when a list ends.
	lookEvery = time.Second
	// A status that has not changed is sent again after resendAfter, so that its age is known.
	resendAfter  = 30 * time.Second
	confirmTakes = 5 * time.Second

	listingNote, confirmNote = "operators/listing", "operators/confirm"
)

var (
	podsResource   = schema.GroupVersionResource{Version: "v1", Resource: "pods"}
	leasesResource = schema.GroupVersionResource{Group: "coordination.k8s.io", Version: "v1", Resource: "leases"}
	appsGroup      = schema.GroupVersion{Group: "apps", Version: "v1"}
	rbacGroup      = schema.GroupVersion{Group: "rbac.authorization.k8s.io", Version: "v1"}
)

// Options says where to look for operators.
type Options struct {
	// Namespace is empty for all namespaces. What is denied there is tried in the context's.
	Namespace string
	// Named are more operators, each a workload's or a pod's [NAMESPACE/]NAME.
	Named  []string
	Unseen *unseen.List
	// Source is that of the records. The default is named "scan".
	Source *model.Source
	// Crashes and ProvedByLog tell what the logs show of a guess. Either may be nil.
	Crashes     *Crashes
	ProvedByLog func(model.Workload) bool
}

// CheckName returns an error unless a name is fit for [Options.Named].
func CheckName(named string) error {
	namespace, workload, qualified := strings.Cut(named, "/")
	if !qualified {
		workload = namespace
	}
	if len(validation.IsDNS1123Subdomain(workload)) > 0 || qualified && len(validation.IsDNS1123Label(namespace)) > 0 {
		return fmt.Errorf("--operator %q: want a workload's or a pod's NAME, or NAMESPACE/NAME", named)
	}
	return nil
}

// Follow runs until ctx ends. It gives containers, which may be nil, those of all operators at first
// and whenever they change, and emit each operator's status. Both are called from Follow's goroutine.
func Follow(ctx context.Context, client *apiserver.Client, options Options, containers func([]logs.Container), emit func(*intake.Record)) error {
	for _, named := range options.Named {
		if err := CheckName(named); err != nil {
			return err
		}
	}
	f := &follower{
		client: client, finder: finder{namespace: options.Namespace, named: options.Named, unseen: cmp.Or(options.Unseen, &unseen.List{})},
		source: cmp.Or(options.Source, model.NewSource(model.Source{Name: "scan"})), setContainers: containers, emit: emit,
		changed: make(chan struct{}, 1), sent: map[name]operator.Record{},
	}
	f.crashes, f.provedByLog = options.Crashes, options.ProvedByLog
	defer f.running.Wait()
	f.unseen.Set(listingNote, "Pods, workloads and Leases had not all been listed, so it is not known whether the operators run.")
	f.start(ctx)
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		case <-f.changed:
		}
		f.look(ctx)
	}
}

type follower struct {
	finder
	client        *apiserver.Client
	source        *model.Source
	setContainers func([]logs.Container)
	emit          func(*intake.Record)

	running  sync.WaitGroup
	changed  chan struct{}
	pods     []*table[podObject, pod]
	apps     []*table[workloadObject, workload]
	leases   []*table[leaseObject, lease]
	roles    []*table[roleObject, clue]
	bindings []*table[bindingObject, binding]

	told     []logs.Container
	toldOnce bool
	sent     map[name]operator.Record
	// unconfirmed is when a lapsed Lease last failed to be read again.
	unconfirmed time.Time
}

func (f *follower) start(ctx context.Context) {
	fallback := f.client.DefaultNamespace()
	for _, namespace := range slices.Compact(slices.Sorted(slices.Values(append(namedNamespaces(f.named), f.namespace)))) {
		in := func(resource schema.GroupVersionResource, fields string) apiserver.Query {
			return apiserver.Query{Resource: resource, Namespace: namespace, FieldSelector: fields}
		}
		addTable(ctx, f, &f.pods, in(podsResource, "status.phase!=Succeeded,status.phase!=Failed"), fallback)
		// Each node renews a Lease every 10 s.
		addTable(ctx, f, &f.leases, in(leasesResource, "metadata.namespace!=kube-node-lease"), fallback)
		addTable(ctx, f, &f.apps, in(appsGroup.WithResource("deployments"), ""), fallback)
		addTable(ctx, f, &f.apps, in(appsGroup.WithResource("statefulsets"), ""), fallback)
	}
	addTable(ctx, f, &f.roles, apiserver.Query{Resource: rbacGroup.WithResource("roles"), Namespace: f.namespace}, fallback)
	addTable(ctx, f, &f.bindings, apiserver.Query{Resource: rbacGroup.WithResource("rolebindings"), Namespace: f.namespace}, fallback)
	addTable(ctx, f, &f.roles, apiserver.Query{Resource: rbacGroup.WithResource("clusterroles")}, "")
	addTable(ctx, f, &f.bindings, apiserver.Query{Resource: rbacGroup.WithResource("clusterrolebindings")}, "")
}

func addTable[Object object[Row], Row any](ctx context.Context, f *follower, to *[]*table[Object, Row], query apiserver.Query, fallback string) {
	t := &table[Object, Row]{client: f.client, query: query, unseen: f.unseen, changed: func() {
		select {
		case f.changed <- struct{}{}:
		default:
		}
	}}
	*to = append(*to, t)
	f.running.Go(func() { t.follow(ctx, fallback) })
}

// summary is the state of several tables.
type summary struct {
	unsettled, denied bool
	resumed           time.Time
}

func gather[Object object[Row], Row any](tables []*table[Object, Row]) (map[name]*Row, summary) {
	rows, all := map[name]*Row{}, summary{}
	for _, t := range tables {
		s := t.copyTo(rows)
		all = summary{all.unsettled || !s.settled(), all.denied || s.denied, latest(all.resumed, s.resumed)}
	}
	return rows, all
}

func covers[Object object[Row], Row any](tables []*table[Object, Row], namespace string) bool {
	return slices.ContainsFunc(tables, func(t *table[Object, Row]) bool { return t.covers(namespace) })
}

func (f *follower) look(ctx context.Context) {
	var v view
	var pods, workloads, leases, roles, bindings summary
	v.pods, pods = gather(f.pods)
	v.workloads, workloads = gather(f.apps)
	v.leases, leases = gather(f.leases)
	v.roles, roles = gather(f.roles)
	v.bindings, bindings = gather(f.bindings)
	v.rolesDenied, v.leasesDenied = roles.denied || bindings.denied, leases.denied
	if pods.unsettled {
		return
	}
	found, groups := f.find(v)
	if !workloads.unsettled && !leases.unsettled {
		f.weighGuesses(found, v, f.client.Now())
	}
	if f.setContainers != nil {
		if containers := f.containers(found); !f.toldOnce || !slices.Equal(containers, f.told) {
			f.told = containers
			f.setContainers(slices.Clone(containers))
		}
	}
	f.toldOnce = true
	// Half a list, or one that has gone stale, would make operators look down or removed.
	if workloads.unsettled || leases.unsettled {
		return
	}
	f.unseen.Clear(listingNote)
	f.noteMissing(found)
	// Without its pods, a workload would seem to have none.
	visible := func(key name) bool { return covers(f.pods, key.namespace) }
	// Without the workload, pods that cannot be created would seem to have been removed.
	removalShows := func(key name) bool { return visible(key) && covers(f.apps, key.namespace) }
	now, current := f.client.Now(), map[name]bool{}
	if now.Sub(f.unconfirmed) > resendAfter+confirmTakes {
		f.unseen.Clear(confirmNote)
	}
	for _, g := range found {
		if current[g.name] = true; visible(g.name) {
			// Nobody could renew a Lease while the API server was away.
			if status := g.status(now, leases.resumed); !status.Removed || removalShows(g.name) {
				f.send(ctx, g, status)
			}
		}
	}
	for key, last := range f.sent {
		if current[key] {
			continue
		}
		if delete(f.sent, key); groups[key] == nil && removalShows(key) && !last.Removed {
			f.write(operator.Record{At: model.At(now), Namespace: last.Namespace, Workload: last.Workload, OperatorStatus: model.OperatorStatus{Removed: true}})
		}
	}
}

// send emits a status that has changed or is due.
func (f *follower) send(ctx context.Context, g *group, status operator.Record) {
	last, known := f.sent[g.name]
	if known && status.Pod == "" {
		status.Workload = last.Workload
	}
	status.Sanitise()
	due := !status.Removed && status.At.Sub(last.At) >= resendAfter
	if last.At = status.At; !due && slices.Equal(last.Line(), status.Line()) {
		return
	}
	f.sent[g.name] = status
	if status.Down == nil || status.Down.Lease == "" || f.confirm(ctx, g.lastLease().lease) {
		f.write(status)
	}
}

// confirm reads a lapsed Lease afresh, since a watch that has stalled shows no renewals either.
func (f *follower) confirm(ctx context.Context, lapsed *lease) (unchanged bool) {
	ctx, cancel := context.WithTimeout(ctx, confirmTakes)
	defer cancel()
	query := apiserver.Query{Resource: leasesResource, Namespace: lapsed.name.namespace, FieldSelector: "metadata.name=" + lapsed.name.name}
	err := f.client.List(ctx, query, func(text []byte) error {
		var fresh leaseObject
		err := json.Unmarshal(text, &fresh)
		unchanged = unchanged || fresh.key() == lapsed.name && fresh.Spec.RenewTime.Equal(lapsed.stated)
		return err
	})
	if err != nil {
		f.unconfirmed = f.client.Now()
		f.unseen.Set(confirmNote, fmt.Sprintf("The Lease %s seems to have lapsed, but could not be read again to make sure.", lapsed.name))
	}
	return err == nil && unchanged
}

func (f *follower) write(status operator.Record) {
	f.emit(&intake.Record{Text: status.Line(), Source: f.source, Time: status.At, Number: int64(status.At), Rank: 1})
}
