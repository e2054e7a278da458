package model

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// ImageRun is what one controller did while it ran one container image.
type ImageRun struct {
	Image     string `json:"image" cbor:"image"`
	Passes    int64  `json:"passes" cbor:"passes"`
	FirstSeen Time   `json:"first_seen" cbor:"first_seen"`
	LastSeen  Time   `json:"last_seen" cbor:"last_seen"`
}

// Include widens the run by another of the same image.
func (r *ImageRun) Include(other ImageRun) {
	if r.Image == "" {
		*r = other
		return
	}
	r.Passes += other.Passes
	r.FirstSeen, r.LastSeen = min(r.FirstSeen, other.FirstSeen), max(r.LastSeen, other.LastSeen)
}

// RolledBackBy reports whether an older image that ran at a time means a rollback. It does if
// this one stopped running long before, and otherwise it is a pod left over in the rollout.
func (r *ImageRun) RolledBackBy(at Time) bool { return at.Sub(r.LastSeen) > time.Hour }

// Runner is a controller within a workload.
type Runner struct {
	Workload
	Controller string
}

// Runner returns the controller that the problem belongs to.
func (p Problem) Runner() Runner {
	return Runner{Workload{string(p.OperatorNamespace), string(p.Operator)}, string(p.Controller)}
}

// TellImages orders the problem's images, and finds where it began and whether it has
// gone, from all that its controller has run. A tag says nothing of age, so images are
// ordered by their first pass.
func (p *Problem) TellImages(runs []ImageRun) {
	runs = slices.SortedFunc(slices.Values(runs), func(a, b ImageRun) int {
		return cmp.Or(cmp.Compare(a.FirstSeen, b.FirstSeen), cmp.Compare(a.Image, b.Image))
	})
	place := func(image string) int {
		return slices.IndexFunc(runs, func(run ImageRun) bool { return run.Image == image })
	}
	slices.SortFunc(p.Images, func(a, b string) int { return cmp.Or(cmp.Compare(place(a), place(b)), cmp.Compare(a, b)) })
	if len(p.Images) == 0 {
		return
	}
	p.FirstSeenIn = OrNull(p.Images[0])
	last := place(p.Images[len(p.Images)-1])
	// A new image does not by itself mend an object that has stalled or whose status is wrong.
	standing := p.State == StateOpen && (p.Type == TypeStalled || p.Type == TypeStatusMismatch)
	if last < 0 || last == len(runs)-1 || standing {
		return
	}
	p.GoneSince = &ImageRun{}
	for _, run := range runs[last+1:] {
		p.GoneSince.Include(run)
	}
	if p.GoneSince.RolledBackBy(p.LastSeen) {
		p.GoneSince = nil
	}
}

// ImageTag is the short name of an image: "v1.4.2" for "registry.example/shop/operator:v1.4.2".
func ImageTag(image string) string {
	name, digest, _ := strings.Cut(image[strings.LastIndex(image, "/")+1:], "@")
	if _, tag, found := strings.Cut(name, ":"); found {
		return tag
	}
	if digest != "" {
		return digest[:min(len(digest), len("sha256:")+12)]
	}
	return name
}
