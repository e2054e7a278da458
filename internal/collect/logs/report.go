package logs

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/loopwatch/loopwatch/internal/text/format"
	"github.com/loopwatch/loopwatch/internal/text/mask"
	"github.com/loopwatch/loopwatch/internal/text/wording"
)

const (
	// reportAfter keeps a new pod or a short outage from spoiling the verdict.
	reportAfter = 30 * time.Second
	// reportLossFor is how long lost lines spoil the verdict.
	reportLossFor = 15 * time.Minute
)

// status is how well the reading of a container goes.
type status struct {
	added time.Time
	// read is set once the log has been read up to the present.
	read bool
	// err is that of the latest request, and failingSince the time of the first in a row.
	err          error
	failingSince time.Time
	// gap and skipped are when lines were last lost.
	gap, skipped time.Time
}

func (r *Reader) noteResult(e *entry, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e.err == nil {
		e.failingSince = r.client.Now()
	}
	e.err, e.read = err, e.read || err == nil
}

// Reading reports whether any container's log has been read, and its latest request did not fail.
func (r *Reader) Reading() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range r.entries {
		if e.left.IsZero() && e.read && e.err == nil {
			return true
		}
	}
	return false
}

// isDenial leaves out a kubelet's refusal of the API server, which no right of the user can mend.
func isDenial(err error) bool {
	return apierrors.IsForbidden(err) && !strings.Contains(err.Error(), "resource=nodes")
}

func (r *Reader) noteGap(e *entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e.gap = r.client.Now()
}

func (r *Reader) noteSkipped(e *entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e.skipped = r.client.Now()
}

// report brings Options.Unseen up to date. In the final one, no log has time left to be read.
func (r *Reader) report(final bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var (
		now                            = r.client.Now()
		failing, unread, gaps, skipped []string
		firstFailing, cause            string
		denied                         = map[string]bool{}
	)
	for _, e := range r.entries {
		name := e.container.Namespace + "/" + e.container.Pod
		if now.Sub(e.gap) < reportLossFor {
			gaps = append(gaps, name)
		}
		if now.Sub(e.skipped) < reportLossFor {
			skipped = append(skipped, name)
		}
		switch {
		case !e.left.IsZero():
		case isDenial(e.err):
			denied[e.container.Namespace] = true
		case e.err != nil && (now.Sub(e.failingSince) >= reportAfter || final && !e.read):
			failing = append(failing, name)
			if cause == "" || name < firstFailing {
				firstFailing, cause = name, describe(e.err, e.container)
			}
		case !e.read && (final || now.Sub(e.added) >= reportAfter):
			unread = append(unread, name)
		}
	}
	r.reportDenials(denied)
	if len(failing) > 1 {
		cause = "for the first, " + cause
	}
	r.say("failing", failing, "Could not read the log of %s: "+strings.ReplaceAll(cause, "%", "%%")+".")
	r.say("unread", unread, "Had not yet read all of the log of %s.")
	r.say("gaps", gaps, "Lines of %s may be missing: the log was rotated or removed before they were read.")
	r.say("skipped", skipped, "Skipped lines of %s that were too long or malformed.")
	if r.excess > 0 {
		r.options.Unseen.Set("logs/excess", fmt.Sprintf("Read the logs of only %s of %s containers. Use --namespace to scan fewer.",
			format.Count(maxContainers), format.Count(maxContainers+r.excess)))
	} else {
		r.options.Unseen.Clear("logs/excess")
	}
}

func describe(err error, c Container) string {
	// The API server answers for a Node that is gone as if that were the pod's name.
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsNotFound(err) {
		if details := refusal.ErrStatus.Details; details != nil && details.Name != "" && details.Name != c.Pod {
			return "its node " + details.Name + " is gone"
		}
	}
	return strings.TrimRight(wording.Shorten(format.Safe(mask.String(err.Error())), 200), ". ")
}

func (r *Reader) reportDenials(namespaces map[string]bool) {
	for namespace := range r.denied {
		if !namespaces[namespace] {
			r.options.Unseen.Allowed("get", "pods/log", namespace)
		}
	}
	for namespace := range namespaces {
		r.options.Unseen.Denied("get", "pods/log", namespace)
	}
	r.denied = namespaces
}

// say sets one sentence for all the pods, or clears it if there are none.
func (r *Reader) say(key string, pods []string, sentence string) {
	if len(pods) == 0 {
		r.options.Unseen.Clear("logs/" + key)
		return
	}
	slices.Sort(pods)
	r.options.Unseen.Set("logs/"+key, fmt.Sprintf(sentence, format.List(slices.Compact(pods), 3)))
}
