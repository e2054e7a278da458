package detect

import (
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
