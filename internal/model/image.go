package model

import (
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
