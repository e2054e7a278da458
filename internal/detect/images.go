package detect

import (
	"cmp"
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
)

// ImageCount is one controller's passes on a key in one image.
type ImageCount struct {
	model.Runner
	model.ImageRun
}

// ID is equal for counts that add up.
func (c ImageCount) ID() model.ID { return model.NewID(c.Namespace, c.Name, c.Controller, c.Image) }

func (r *Result) addImages(c *rules.Controller) {
	for _, run := range c.Images {
		count := ImageCount{model.Runner{Workload: c.Workload, Controller: c.ID.Controller}, run}
		if at := slices.IndexFunc(r.Images, func(known ImageCount) bool { return known.Runner == count.Runner && known.Image == run.Image }); at >= 0 {
			r.Images[at].Include(run)
		} else {
			r.Images = append(r.Images, count)
		}
	}
}

// imageRuns sums up the images that each controller has run in.
type imageRuns map[model.Runner][]model.ImageRun

func (r imageRuns) add(counts []ImageCount) {
	for _, count := range counts {
		runs := r[count.Runner]
		if at := slices.IndexFunc(runs, func(run model.ImageRun) bool { return run.Image == count.Image }); at >= 0 {
			runs[at].Include(count.ImageRun)
		} else {
			r[count.Runner] = append(runs, count.ImageRun)
		}
	}
}

// PlaceInImages sets the image that a problem was first seen in, and the first newer image
// that ran without it. Runs lists every image of the problem's controller. A tag says nothing of age, so images are
// ordered by their first pass.
func PlaceInImages(p *model.Problem, runs []model.ImageRun) {
	runs = slices.SortedFunc(slices.Values(runs), func(a, b model.ImageRun) int {
		return cmp.Or(cmp.Compare(a.FirstSeen, b.FirstSeen), cmp.Compare(a.Image, b.Image))
	})
	place := func(image string) int {
		return slices.IndexFunc(runs, func(run model.ImageRun) bool { return run.Image == image })
	}
	slices.SortFunc(p.Images, func(a, b string) int { return cmp.Or(cmp.Compare(place(a), place(b)), cmp.Compare(a, b)) })
	if len(p.Images) == 0 {
		return
	}
	p.FirstSeenIn = model.OrNull(p.Images[0])
	last := place(p.Images[len(p.Images)-1])
	// A new image does not by itself mend an object that has stalled or whose status is wrong.
	outlivesImage := p.State == model.StateOpen && rules.Of(p.Type).IsState
	if last < 0 || last == len(runs)-1 || outlivesImage {
		return
	}
	p.GoneSince = &model.ImageRun{}
	for _, run := range runs[last+1:] {
		p.GoneSince.Include(run)
	}
	if p.GoneSince.RolledBackBy(p.LastSeen) {
		p.GoneSince = nil
	}
}
