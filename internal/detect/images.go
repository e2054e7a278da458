package detect

import (
	"cmp"
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// rolloutTakes is how long the pods of an old image may go on once a new one has started.
	rolloutTakes = 5 * time.Minute
	// Where they went on for longer, the new image must have run alone for aloneFor.
	aloneFor = time.Minute
)

// ImageCount is one controller's passes on a key in one image. Only its Passes are added to a total,
// so the failed ones are a count of their own.
type ImageCount struct {
	model.Runner
	model.ImageRun
	// OnlyFailed tells that it counts the passes that failed or lost a write.
	OnlyFailed bool
	// Problem tells that it counts the sightings of that problem's error. It then has no Runner.
	Problem model.ID
}

// ID is equal for counts that add up.
func (c ImageCount) ID() model.ID {
	switch {
	case c.Problem != 0:
		return model.NewID(c.Problem.String(), c.Image)
	case c.OnlyFailed:
		return model.NewID(c.Namespace, c.Name, c.Controller, c.Image, "failed")
	}
	return model.NewID(c.Namespace, c.Name, c.Controller, c.Image)
}

func (r *Result) addImages(runner model.Runner, runs []model.ImageRun) {
	for _, run := range runs {
		failed := run
		failed.Passes, failed.Failed, run.Failed = run.Failed, 0, 0
		if r.addImage(ImageCount{Runner: runner, ImageRun: run}); failed.Passes > 0 {
			r.addImage(ImageCount{Runner: runner, ImageRun: failed, OnlyFailed: true})
		}
	}
}

func (r *Result) addImage(count ImageCount) {
	if at := slices.IndexFunc(r.Images, func(known ImageCount) bool {
		return known.Runner == count.Runner && known.Image == count.Image && known.OnlyFailed == count.OnlyFailed && known.Problem == count.Problem
	}); at >= 0 {
		r.Images[at].Include(count.ImageRun)
	} else {
		r.Images = append(r.Images, count)
	}
}

// imageRuns sums up the images that each controller has run in, and those that each problem's error was seen in.
type imageRuns struct {
	runs      map[model.Runner][]model.ImageRun
	sightings map[model.ID][]model.ImageRun
}

func newImageRuns() imageRuns {
	return imageRuns{map[model.Runner][]model.ImageRun{}, map[model.ID][]model.ImageRun{}}
}

func (r imageRuns) add(counts []ImageCount) {
	for _, count := range counts {
		if count.OnlyFailed {
			count.Passes, count.Failed = 0, count.Passes
		}
		if count.Problem != 0 {
			r.sightings[count.Problem] = withRun(r.sightings[count.Problem], count.ImageRun)
		} else {
			r.runs[count.Runner] = withRun(r.runs[count.Runner], count.ImageRun)
		}
	}
}

func withRun(runs []model.ImageRun, run model.ImageRun) []model.ImageRun {
	at := indexOfImage(runs, run.Image)
	if at < 0 {
		return append(runs, run)
	}
	runs[at].Include(run)
	return runs
}

func indexOfImage(runs []model.ImageRun, image string) int {
	return slices.IndexFunc(runs, func(run model.ImageRun) bool { return run.Image == image })
}

// PlaceInImages sets the image that a problem was first seen in, and the first image rolled out
// since that ran without it. Runs lists every image of the problem's controller, sightings those that
// logged its error, and changed those in which the trouble went on with another cause.
// A tag says nothing of age, so images are ordered by their passes.
func PlaceInImages(p *model.Problem, runs, sightings []model.ImageRun, changed []string) {
	runs = slices.SortedFunc(slices.Values(runs), func(a, b model.ImageRun) int {
		return cmp.Or(cmp.Compare(a.FirstSeen, b.FirstSeen), cmp.Compare(a.Image, b.Image))
	})
	place := func(image string) int { return indexOfImage(runs, image) }
	slices.SortFunc(p.Images, func(a, b string) int { return cmp.Or(cmp.Compare(place(a), place(b)), cmp.Compare(a, b)) })
	if len(p.Images) == 0 {
		return
	}
	p.FirstSeenIn = model.OrNull(p.Images[0])
	// A new image does not by itself mend an object that has stalled or whose status is wrong.
	if p.State == model.StateOpen && rules.Of(p.Type).IsState || place(p.Images[len(p.Images)-1]) < 0 {
		return
	}
	slices.SortStableFunc(runs, func(a, b model.ImageRun) int { return cmp.Compare(a.RolledOut(), b.RolledOut()) })
	var gone model.ImageRun
	var since model.Time
	for _, run := range runs {
		switch {
		case slices.Contains(p.Images, run.Image), indexOfImage(sightings, run.Image) >= 0:
			gone = model.ImageRun{}
		case slices.Contains(changed, run.Image), run.Failed >= run.Passes:
		default:
			if gone.Image == "" {
				since = run.RolledOut()
			}
			run.Passes, run.Failed = run.Passes-run.Failed, 0
			gone.Include(run)
		}
	}
	if last := lastHarm(*p, runs); gone.Image != "" && (last.Sub(since) <= rolloutTakes || gone.LastSeen.Sub(last) >= aloneFor) {
		p.GoneSince = &gone
	}
}

// lastHarm is when a problem was last seen in its images. Any failure prolongs an error loop, also
// one in an image that is not to blame.
func lastHarm(p model.Problem, runs []model.ImageRun) model.Time {
	var last model.Time
	for _, run := range runs {
		if slices.Contains(p.Images, run.Image) {
			last = max(last, run.LastSeen)
		}
	}
	newer := slices.ContainsFunc(runs, func(run model.ImageRun) bool { return run.LastSeen > last })
	if p.Type != rules.TypeErrorLoop || last == 0 || !newer {
		return p.LastSeen
	}
	return min(last, p.LastSeen)
}

// RollingOut reports whether a rollout explains that a resolved problem was seen again, at its
// LastSeen. Its Images are those that were known to have it. Another image must have made a pass
// or started since they took over, for a pod that waits for the lease makes no pass.
func RollingOut(p model.Problem, runs, starts []model.ImageRun) bool {
	last, replaced := lastHarm(p, runs), p.FirstSeen
	for _, run := range runs {
		// A later rollback does not make earlier lines a regression.
		if at := run.RolledOut(); slices.Contains(p.Images, run.Image) && at <= p.LastSeen {
			replaced = max(replaced, at)
		}
	}
	explains := func(image string, began model.Time) bool {
		return !slices.Contains(p.Images, image) && began > replaced && last.Sub(max(began, p.Triage.At)) <= rolloutTakes
	}
	return slices.ContainsFunc(runs, func(run model.ImageRun) bool { return explains(run.Image, run.RolledOut()) }) ||
		slices.ContainsFunc(starts, func(run model.ImageRun) bool {
			// A new pod that keeps restarting must not put the regression off for ever.
			if run.FirstSeen > replaced {
				return explains(run.Image, run.FirstSeen)
			}
			return run.LastSeen > replaced && explains(run.Image, min(run.LastSeen, max(replaced+1, p.Triage.At)))
		})
}

// SeenAgain returns the latest sighting of a resolved problem's error in a new image, or after a
// rollback. Its Images are those that were known to have it. Where no other image has run since the
// problem began, nothing was claimed to fix it, and it takes an incident to bring it back.
func SeenAgain(p model.Problem, runs, starts, sightings []model.ImageRun) (latest model.ImageRun, found bool) {
	replaced := slices.ContainsFunc(runs, func(run model.ImageRun) bool {
		return !slices.Contains(p.Images, run.Image) && run.RolledOut() > p.FirstSeen
	})
	for _, seen := range sightings {
		p.LastSeen = seen.LastSeen
		if replaced && seen.LastSeen > max(p.Triage.At, latest.LastSeen) && (!slices.Contains(p.Images, seen.Image) || !RollingOut(p, runs, starts)) {
			latest, found = seen, true
		}
	}
	return latest, found
}

// changedIn lists the images in which a problem's trouble is filed under another problem of its
// controller and type: on one of its objects or, for a hot loop, on any. The store asks the same in SQL.
func changedIn(p model.Problem, others []*rules.Finding, has func(object model.ID) bool) (images []string) {
	for _, f := range others {
		if f.Problem != p.ID && f.Type == p.Type && (p.Type == rules.TypeHotLoop || has(f.ObjectID)) {
			for _, image := range f.HarmfulImages() {
				if !slices.Contains(images, image) {
					images = append(images, image)
				}
			}
		}
	}
	return images
}

// placeProblems calls [PlaceInImages] for each problem of some findings.
func (r imageRuns) placeProblems(problems []model.Problem, findings []*rules.Finding) {
	type member struct{ problem, object model.ID }
	members, byRunner := map[member]bool{}, map[model.Runner][]*rules.Finding{}
	for _, f := range findings {
		// With one image there is nothing to compare.
		if runner := (model.Problem{OperatorNamespace: f.OperatorNamespace, Operator: f.Operator, Controller: f.Controller}).Runner(); len(r.runs[runner]) > 1 {
			members[member{f.Problem, f.ObjectID}], byRunner[runner] = true, append(byRunner[runner], f)
		}
	}
	for i, p := range problems {
		PlaceInImages(&problems[i], r.runs[p.Runner()], r.sightings[p.ID], changedIn(p, byRunner[p.Runner()], func(object model.ID) bool { return members[member{p.ID, object}] }))
	}
}
