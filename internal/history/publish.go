package history

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/model"
)

// publishedObject is an object as it was last stored. The digest spares writing it again unchanged.
type publishedObject struct {
	id     model.ID
	digest uint64
}

// publishedIncident is what is needed to know an incident again after it has grown.
type publishedIncident struct {
	id, object           model.ID
	kind                 model.IncidentType
	first, last, retired model.Time
	digest               uint64
}

func (j *Evaluator) publishObjects(w *work) {
	current := make([]publishedObject, len(w.verdict.Objects))
	for i, summary := range w.verdict.Objects {
		current[i] = publishedObject{summary.ID, objectDigest(summary)}
		if !slices.Contains(w.objects, current[i]) {
			j.Changes.Objects = append(j.Changes.Objects, Object{summary, w.ID()})
		}
	}
	for _, was := range w.objects {
		if !slices.ContainsFunc(current, func(is publishedObject) bool { return is.id == was.id }) {
			j.Changes.GoneObjects = append(j.Changes.GoneObjects, was.id)
		}
	}
	w.objects = current
}

func objectDigest(o model.ObjectSummary) uint64 {
	digest := uint64(model.NewID(string(o.Kind), string(o.Resource), string(o.Operator), string(o.Controller)))
	exists := int64(-1)
	if o.ClusterFacts != nil {
		exists = int64(o.ClusterFacts.Exists)
	}
	for _, number := range [...]int64{o.Reconciles, o.Conflicts, o.Failures, o.Writes, int64(o.FirstSeen), int64(o.LastSeen), exists} {
		digest = (digest ^ uint64(number)) * 1099511628211
	}
	if o.Group.Known {
		digest++
	}
	return digest
}

// publishIncidents gives each finding the id that it had before, if it had one. It works
// on the whole family, because an incident moves with the lines that join another key.
func (j *Evaluator) publishIncidents(f *family) error {
	var former []publishedIncident
	for _, w := range f.works {
		w.incidents = slices.DeleteFunc(w.incidents, func(was publishedIncident) bool {
			replayed := was.retired == 0 || was.retired >= w.replayedFrom
			if replayed {
				former = append(former, was)
			}
			return replayed
		})
	}
	// An incident's own object has the first claim on its id.
	heirs := make([]*detect.Finding, len(former))
	for _, sameObject := range []bool{true, false} {
		for i, was := range former {
			if heirs[i] == nil {
				heirs[i] = f.successor(was, sameObject, func(is *detect.Finding) bool { return is.Type == was.kind && is.ID == 0 })
				if heirs[i] != nil {
					heirs[i].ID = was.id
				}
			}
		}
	}
	digests := make(map[model.ID]uint64, len(former))
	for _, was := range former {
		digests[was.id] = was.digest
	}
	for _, w := range f.works {
		if err := j.publishFindings(w, digests); err != nil {
			return err
		}
	}
	for i, was := range former {
		if heirs[i] == nil {
			j.withdraw(f, was)
		}
	}
	return nil
}

func (j *Evaluator) publishFindings(w *work, digests map[model.ID]uint64) error {
	for i := range w.verdict.Findings {
		finding := &w.verdict.Findings[i]
		if finding.ID == 0 {
			finding.ID = finding.FirstID()
		}
		changed, err := encode(finding, w.Arrived)
		if err != nil {
			return fmt.Errorf("encode incident %s: %w", finding.ID, err)
		}
		digest := xxhash.Sum64(changed.Body) ^ xxhash.Sum64(changed.Lines)
		w.incidents = append(w.incidents, publishedIncident{
			id: finding.ID, object: finding.ObjectID, kind: finding.Type,
			first: finding.FirstSeen, last: finding.LastSeen, retired: finding.Retired, digest: digest,
		})
		if digests[finding.ID] != digest {
			j.Changes.Incidents = append(j.Changes.Incidents, changed)
		}
	}
	return nil
}

func encode(finding *detect.Finding, arrived model.Time) (encoded Incident, err error) {
	encoded = Incident{Finding: *finding, Arrived: arrived}
	if encoded.Lines, err = json.Marshal(append([]model.Evidence{}, finding.Evidence...)); err != nil {
		return Incident{}, err
	}
	encoded.Evidence = nil
	encoded.Body, err = json.Marshal(&encoded.Incident)
	return encoded, err
}

// withdraw removes an incident, leading its id to the one that now tells its story, if any does.
func (j *Evaluator) withdraw(f *family, was publishedIncident) {
	sameType := func(is *detect.Finding) bool { return is.Type == was.kind }
	raised := func(is *detect.Finding) bool { return is.Severity > model.SeverityInfo }
	withdrawal := Withdrawal{ID: was.id}
	for _, heir := range []*detect.Finding{f.successor(was, true, sameType), f.successor(was, false, sameType), f.successor(was, true, raised)} {
		if heir != nil && withdrawal.Target == 0 {
			withdrawal.Target = heir.ID
		}
	}
	if withdrawal.Target != was.id {
		j.Changes.Withdrawn = append(j.Changes.Withdrawn, withdrawal)
	}
}

// successor finds a finding that covers some of a former incident's time: on the same
// object or, where that object is no more, on any of the family.
func (f *family) successor(was publishedIncident, sameObject bool, fits func(*detect.Finding) bool) *detect.Finding {
	if !sameObject && f.has(was.object) {
		return nil
	}
	for _, w := range f.works {
		for i := range w.verdict.Findings {
			is := &w.verdict.Findings[i]
			if (is.ObjectID == was.object || !sameObject) && is.FirstSeen <= was.last && was.first <= is.LastSeen && fits(is) {
				return is
			}
		}
	}
	return nil
}

func (f *family) has(object model.ID) bool {
	return slices.ContainsFunc(f.works, func(w *work) bool {
		return slices.ContainsFunc(w.objects, func(o publishedObject) bool { return o.id == object })
	})
}
