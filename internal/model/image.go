package model

import "strings"

// ImageRun is what one controller did while it ran one container image.
type ImageRun struct {
	Image     string `json:"image" cbor:"image"`
	Passes    int64  `json:"passes" cbor:"passes"`
	FirstSeen Time   `json:"first_seen" cbor:"first_seen"`
	LastSeen  Time   `json:"last_seen" cbor:"last_seen"`
	// Returned is when the image last took over again from another, as in a rollback, or zero.
	Returned Time `json:"-" cbor:"returned,omitempty"`
	// Failed counts those of the passes that failed or lost a write.
	Failed int64 `json:"-" cbor:"failed,omitempty"`
}

// Include widens the run by another of the same image.
func (r *ImageRun) Include(other ImageRun) {
	if r.Image == "" {
		*r = other
		return
	}
	r.Passes, r.Failed, r.Returned = r.Passes+other.Passes, r.Failed+other.Failed, max(r.Returned, other.Returned)
	r.FirstSeen, r.LastSeen = min(r.FirstSeen, other.FirstSeen), max(r.LastSeen, other.LastSeen)
}

// RolledOut is when the image last took over.
func (r *ImageRun) RolledOut() Time { return max(r.FirstSeen, r.Returned) }

// Runner is a controller within a workload.
type Runner struct {
	Workload
	Controller string
}

// Starts is the runner whose image runs count the starts of the workload's process, in place of passes.
func (r Runner) Starts() Runner { return Runner{r.Workload, "(starts)"} }

// Runner returns the controller that the problem belongs to.
func (p Problem) Runner() Runner {
	return Runner{Workload{string(p.OperatorNamespace), string(p.Operator)}, string(p.Controller)}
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
