package operators

import (
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/kube"
)

// maxHostname is where the kubelet cuts a pod's name to make its hostname.
const maxHostname = 63

type leaseObject struct {
	meta
	Spec struct {
		HolderIdentity       string
		LeaseDurationSeconds int32
		RenewTime            time.Time
	}
}

type lease struct {
	name     name
	holder   string
	duration time.Duration
	// stated is renewTime, by the holder's clock. renewed is by the API server's once a renewal has been seen.
	stated, renewed time.Time
	// written is the latest write in managedFields, which is by the API server's clock.
	written time.Time
}

func (o leaseObject) Reduce(before *lease, seen time.Time) *lease {
	// A Lease that was given up has no holder. An API server has one to name itself, and leads nothing by it.
	if o.Spec.HolderIdentity == "" || o.Spec.RenewTime.IsZero() || o.Metadata.Labels["apiserver.kubernetes.io/identity"] != "" {
		return nil
	}
	l := &lease{
		name: o.key(), holder: o.Spec.HolderIdentity, duration: time.Duration(o.Spec.LeaseDurationSeconds) * time.Second,
		stated: o.Spec.RenewTime, renewed: o.Spec.RenewTime,
	}
	for _, entry := range o.Metadata.ManagedFields {
		l.written = latest(l.written, entry.Time)
	}
	switch {
	case before == nil || seen.IsZero():
	case l.stated.Equal(before.stated):
		l.renewed = before.renewed
	case l.stated.After(before.stated) && l.written.IsZero():
		l.renewed = seen
	case l.stated.After(before.stated):
		l.renewed = l.written // A list after an outage may show a renewal long after it was made.
	}
	return l
}

func (l *lease) expiry() time.Time { return l.renewed.Add(l.duration) }

func (l *lease) isHeld(now time.Time) bool { return now.Before(l.expiry()) }

// wasJustWritten allows for a holder whose clock is behind. Leaders renew within a third of the
// duration, and from the next renewal on, its clock is not used.
func (l *lease) wasJustWritten(now time.Time) bool { return now.Sub(l.written) < l.duration/3 }

// hosts lists what the holder's hostname may be, longest first. An identity is a hostname or an
// address, often followed by "_" and an id, or by "-" and the program's name.
func (l *lease) hosts() (hosts []string) {
	host, _, _ := strings.Cut(l.holder, "_")
	for host = host[:min(len(host), 4*maxHostname)]; host != ""; host = host[:max(strings.LastIndexAny(host, "-:"), 0)] {
		hosts = append(hosts, host)
	}
	return hosts
}

// holding is a Lease, and the pod that it names. That is nil if the pod is gone.
type holding struct {
	*lease
	pod *pod
}

type member struct {
	group *group
	pod   *pod
}

// assignLeases gives each Lease to the group whose pod holds it, or held it last.
func assignLeases(groups map[name]*group, leases map[name]*lease) {
	byHost, byName := map[string][]member{}, map[string][]member{}
	for _, g := range groups {
		byName[g.name.name] = append(byName[g.name.name], member{group: g})
		for _, p := range g.pods {
			host := strings.TrimRight(p.hostname[:min(len(p.hostname), maxHostname)], "-.")
			byHost[host] = append(byHost[host], member{g, p})
			if p.ip != "" {
				byHost[p.ip] = append(byHost[p.ip], member{g, p})
			}
		}
	}
	for _, l := range leases {
		if holder := l.findHolder(byHost, byName); holder.group != nil {
			if p := holder.pod; p != nil && (p.keepsName || p.sharesHostname || p.hostname != p.name) && l.expiry().Before(p.created) {
				holder.pod = nil // An earlier pod went by the same name.
			}
			holder.group.leases = append(holder.group.leases, holding{l, holder.pod})
		}
	}
}

func (l *lease) findHolder(byHost, byName map[string][]member) member {
	hosts := l.hosts()
	for i, host := range hosts {
		// Only a generated name is distinct enough to be found at the start of a longer one.
		if holder := l.choose(byHost[host]); holder.group != nil && (i == 0 || kube.WorkloadOf(host) != host || holder.pod.ip == host) {
			return holder
		}
	}
	for _, host := range hosts {
		if workload := kube.WorkloadOf(host); workload != host {
			if holder := l.choose(byName[workload]); holder.group != nil {
				return holder
			}
		}
	}
	return member{}
}

// choose picks among namesakes. A Lease may be in another namespace than its holder, but a name
// such as "db-0" or "controller-manager" is too common to be followed there.
func (l *lease) choose(namesakes []member) member {
	var elsewhere []member
	for _, m := range namesakes {
		switch {
		case m.pod != nil && m.pod.sharesHostname && !strings.HasPrefix(m.pod.name, l.name.name) && !kube.ShareAWord(m.group.name.name, l.name.name):
		case m.group.name.namespace == l.name.namespace:
			return m
		case m.pod != nil && !m.pod.keepsName || l.name.namespace == "kube-system":
			elsewhere = append(elsewhere, m)
		}
	}
	if len(elsewhere) == 1 {
		return elsewhere[0]
	}
	return member{}
}
