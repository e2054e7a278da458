package objects

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/collect/apiserver"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// The keys of a scan's sentences on what goes unseen.
const (
	keyDiscovery = "objects/discovery"
	keyTooMany   = "objects/too-many"
	keyUnlisted  = "objects/unlisted"
	keyFailing   = "objects/failing"
	keyBehind    = "objects/behind"
	keyFull      = "objects/full"
)

// behindWithin is the time within which three lists show that a watch keeps expiring.
const behindWithin = 3 * time.Minute

// health is how well a store knows its resource.
type health struct {
	objects int
	// pending is set until the first list has arrived, failed or been denied.
	pending, behind, full bool
	outage                error
}

func (o *store) health() health {
	o.mu.Lock()
	defer o.mu.Unlock()
	return health{
		objects: len(o.entries), pending: !o.listed && !o.stale, full: o.full, outage: o.outage,
		behind: o.memory.now().Sub(o.listEnds[0]) < behindWithin,
	}
}

// setDenied stops the repeats. It is no outage, since the denial is reported as such.
func (o *store) setDenied() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.stale, o.outage = true, nil
}

func (o *store) setNamespace(namespace string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.namespace = namespace
}

// reportHealth keeps one sentence for each kind of trouble, however many resources have it.
func (s *scan) reportHealth(watches []*scanWatch) Progress {
	progress := Progress{Resources: len(watches)}
	var pending, failing, behind, full []string
	outages := map[string]error{}
	for _, w := range watches {
		name, h := w.resource.String(), w.store.health()
		if name != events {
			progress.Objects += h.objects
		}
		switch {
		case h.pending:
			pending = append(pending, name)
		case h.outage != nil:
			failing, outages[name] = append(failing, name), h.outage
		case h.full:
			full = append(full, name)
		case h.behind:
			behind = append(behind, name)
		}
	}
	progress.Listed = len(watches) - len(pending)
	s.report(keyUnlisted, pending, "The API server had not finished listing %s, so objects went unseen.")
	s.report(keyBehind, behind, "The watch could not keep up with %s, so some writes went unseen.")
	s.report(keyFull, full, "There are too many objects to follow, so some of %s went unseen. Scan one namespace at a time.")
	example := ""
	if len(failing) > 0 {
		example = strings.TrimSuffix(apiserver.Cause(outages[slices.Min(failing)]).Error(), ".")
	}
	s.report(keyFailing, failing, "Changes to %s go unseen, as the API server fails to serve them: %s.", example)
	return progress
}

// report sets a sentence whose first verb takes the names, or clears it if there are none.
func (s *scan) report(key string, names []string, layout string, args ...any) {
	if len(names) == 0 {
		s.options.Unseen.Clear(key)
		return
	}
	slices.Sort(names)
	s.options.Unseen.Set(key, fmt.Sprintf(layout, append([]any{format.List(names, 3)}, args...)...))
}
