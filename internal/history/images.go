package history

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/model"
)

// publishedImage is the passes in one image that have been added to its total.
type publishedImage struct {
	id     model.ID
	passes int64
}

// Image is the passes that a controller has gained in an image.
type Image struct {
	Cluster string
	detect.ImageCount
}

func (e *Evaluator) publishImages(w *evaluation) {
	current := make([]publishedImage, len(w.result.Images))
	for i, count := range w.result.Images {
		current[i] = publishedImage{count.ID(), count.Passes}
		if at := slices.IndexFunc(w.images, func(was publishedImage) bool { return was.id == current[i].id }); at >= 0 {
			current[i].passes = max(count.Passes, w.images[at].passes)
			count.Passes -= w.images[at].passes
		}
		if count.Passes > 0 {
			e.addImage(Image{w.Cluster, count}, current[i].id)
		}
	}
	w.images = current
}

func (e *Evaluator) addImage(gain Image, id model.ID) {
	if e.Changes.Images == nil {
		e.Changes.Images = map[ImageKey]*Image{}
	}
	if total := e.Changes.Images[ImageKey{gain.Cluster, id}]; total != nil {
		total.Include(gain.ImageRun)
	} else {
		e.Changes.Images[ImageKey{gain.Cluster, id}] = new(gain)
	}
}

// ImageKey is equal for gains that add up.
type ImageKey struct {
	cluster string
	id      model.ID
}
