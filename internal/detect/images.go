package detect

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
)

// ImageCount is one controller's passes on a key in one image.
type ImageCount struct {
	model.Runner
	model.ImageRun
}

// ID is equal for counts that add up.
func (c ImageCount) ID() model.ID { return model.NewID(c.Namespace, c.Name, c.Controller, c.Image) }

// ranIn counts a pass for its image.
func (l *lane) ranIn(image string, at model.Time) {
	if image == "" {
		return
	}
	index := slices.IndexFunc(l.Images, func(run model.ImageRun) bool { return run.Image == image })
	if index < 0 {
		l.Images = append(slices.Delete(l.Images, 0, max(0, len(l.Images)-maxImages+1)), model.ImageRun{Image: image, FirstSeen: at})
		index = len(l.Images) - 1
	}
	l.Images[index].Passes++
	l.Images[index].LastSeen = at
}

func (v *Verdict) countImages(l *lane) {
	for _, run := range l.Images {
		count := ImageCount{model.Runner{Workload: l.Workload, Controller: l.Actor.Controller}, run}
		if at := slices.IndexFunc(v.Images, func(known ImageCount) bool { return known.Runner == count.Runner && known.Image == run.Image }); at >= 0 {
			v.Images[at].Include(run)
		} else {
			v.Images = append(v.Images, count)
		}
	}
}

// imageRuns sums up what each controller has run.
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

// HarmfulImages are the images that count against a finding's problem: a harmless race
// in a new image is no sign that a fight goes on.
func (f *Finding) HarmfulImages() []string {
	if f.Severity <= model.SeverityInfo {
		return nil
	}
	return f.Images
}
