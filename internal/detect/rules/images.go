package rules

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// A candidate keeps its first image and its latest, up to keptImages in all.
	keptImages = 8
	// newImageFailures is how many failures, or lost writes, show that trouble goes on in a new image.
	// A pod that has just started often has one or two, for reasons of its own.
	newImageFailures = 3
)

// suspect is a new image that has met with some trouble, but too little to be blamed for it.
type suspect struct {
	Image string `cbor:"Image"`
	Times int64  `cbor:"Times"`
}

// blame adds an image to a list once it has been given newImageFailures times, and the first at once.
func (s *suspect) blame(images []string, image string) []string {
	if slices.Contains(images, image) {
		return images
	}
	if s.Image != image {
		*s = suspect{Image: image}
	}
	if s.Times++; len(images) > 0 && s.Times < newImageFailures {
		return images
	}
	*s = suspect{}
	return withImage(images, image)
}

func (c *candidate) addImage(image string) { c.Images = withImage(c.Images, image) }

func withImage(images []string, image string) []string {
	if image == "" || slices.Contains(images, image) {
		return images
	}
	if len(images) == keptImages {
		images = slices.Delete(images, 1, 2)
	}
	return append(images, image)
}

// noteStart counts a start of the operator's process. It is all that shows the image of a pod that
// waits for the lease.
func (o *Object) noteStart(line *model.Observation) {
	image := line.Source.Image
	if image == "" {
		return
	}
	at := slices.IndexFunc(o.ImageStarts, func(run model.ImageRun) bool { return run.Image == image })
	if at < 0 {
		o.ImageStarts = append(slices.Delete(o.ImageStarts, 0, max(0, len(o.ImageStarts)-keptImages+1)), model.ImageRun{})
		at = len(o.ImageStarts) - 1
	}
	o.ImageStarts[at].Include(model.ImageRun{Image: image, Passes: 1, FirstSeen: line.Time, LastSeen: line.Time})
}
