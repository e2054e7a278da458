package history

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/fxamacker/cbor/v2"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
)

// publishedObject is an object as it was last stored. The digest spares writing it again
// unchanged, and the description, a digest without the counts, spares writing all of it.
type publishedObject struct {
	id                  model.ID
	digest, description uint64
}

// publishedIncident is what is needed to recognise an incident after it has grown.
type publishedIncident struct {
	id, object           model.ID
	kind                 model.IncidentType
	first, last, retired model.Time
	digest               uint64
}

func (e *Evaluator) publishObjects(w *evaluation) {
	current := make([]publishedObject, len(w.result.Objects))
	for i, summary := range w.result.Objects {
		current[i] = publishedObject{summary.ID, objectDigest(summary), descriptionDigest(summary)}
		var was publishedObject
		if at := slices.IndexFunc(w.objects, func(o publishedObject) bool { return o.id == summary.ID }); at >= 0 {
			was = w.objects[at]
		}
		if was.digest != current[i].digest {
			onlyCounts := was.description != 0 && was.description == current[i].description
			e.Changes.Objects = append(e.Changes.Objects, &Object{summary, w.ID(), w.Arrived, onlyCounts})
		}
	}
	for _, was := range w.objects {
		if !slices.ContainsFunc(current, func(is publishedObject) bool { return is.id == was.id }) {
			e.Changes.GoneObjects = append(e.Changes.GoneObjects, was.id)
		}
	}
	w.objects = current
}

// descriptionDigest is zero for an object with parts that are not compared.
func descriptionDigest(o model.ObjectSummary) uint64 {
	if o.ClusterFacts != nil || o.LastFailure != nil {
		return 0
	}
	o.Counts, o.LastSeen = model.Counts{}, 0
	return objectDigest(o)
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
	if failure := o.LastFailure; failure != nil {
		digest ^= uint64(model.NewID(failure.Error+failure.Condition+failure.Warning)) + uint64(failure.At) + uint64(failure.Until) + uint64(failure.Passes)
	}
	if o.Group.Known {
		digest++
	}
	return digest
}

// publishIncidents gives each finding the id that it had before, if it had one. It works
// on the whole group, because an incident moves when its lines join another key.
func (e *Evaluator) publishIncidents(g *nameGroup) error {
	var former []publishedIncident
	digests := map[model.ID]uint64{}
	// partly has the incidents that an earlier part of an instant may have retired, and their keys.
	partly := map[model.ID]*evaluation{}
	for _, w := range g.keys {
		w.incidents = slices.DeleteFunc(w.incidents, func(was publishedIncident) bool {
			replayed := was.retired == 0 || was.retired >= w.replayedFrom
			if _, twice := digests[was.id]; replayed && twice {
				digests[was.id] = 0 // Two stored histories may share an id. Its row is then either's, so it is written again.
			} else if replayed {
				former, digests[was.id] = append(former, was), was.digest
			}
			if replayed && was.retired != 0 && was.retired < w.wholeFrom {
				partly[was.id] = w
			}
			return replayed
		})
	}
	// An id goes first to the finding that it was made from, wherever it has been since: that finding
	// would take it anyway. Then it goes to one on the same object, and only then to one on another.
	var found groupFindings
	if len(former) > 0 {
		found = g.findings()
	}
	successors := make([]*rules.Finding, len(former))
	for i, was := range former {
		if successors[i] = found.byFirstID[was.id]; successors[i] != nil {
			successors[i].ID = was.id
		}
	}
	for _, sameObject := range []bool{true, false} {
		for i, was := range former {
			if successors[i] != nil {
				continue
			}
			successors[i] = found.successor(was, sameObject, func(is *rules.Finding) bool { return is.Type == was.kind && is.ID == 0 })
			if successors[i] != nil {
				successors[i].ID = was.id
			}
		}
	}
	for _, w := range g.keys {
		if err := e.publishFindings(w, digests); err != nil {
			return err
		}
	}
	for i, was := range former {
		switch w := partly[was.id]; {
		case successors[i] != nil:
		case w != nil:
			w.incidents = append(w.incidents, was)
		default:
			e.withdraw(found, was)
		}
	}
	return nil
}

func (e *Evaluator) publishFindings(w *evaluation, digests map[model.ID]uint64) error {
	for i := range w.result.Findings {
		finding := &w.result.Findings[i]
		if finding.ID == 0 {
			finding.ID = finding.FirstID()
		}
		digest, err := incidentDigest(&finding.Incident)
		if err != nil {
			return fmt.Errorf("encode incident %s: %w", finding.ID, err)
		}
		w.incidents = append(w.incidents, publishedIncident{
			id: finding.ID, object: finding.ObjectID, kind: finding.Type,
			first: finding.FirstSeen, last: finding.LastSeen, retired: finding.Retired, digest: digest,
		})
		if digests[finding.ID] == digest {
			continue
		}
		changed, err := encode(finding, w.History)
		if err != nil {
			return fmt.Errorf("encode incident %s: %w", finding.ID, err)
		}
		e.Changes.Incidents = append(e.Changes.Incidents, changed)
	}
	return nil
}

// incidentDigest tells whether an incident has changed. Most have not, and CBOR has the same fields
// as their JSON at a fraction of the cost.
func incidentDigest(incident *model.Incident) (uint64, error) {
	digest := xxhash.New()
	err := cbor.NewEncoder(digest).Encode(incident)
	return digest.Sum64(), err
}

func encode(finding *rules.Finding, of *History) (encoded Incident, err error) {
	encoded = Incident{Finding: *finding, History: of.ID(), Arrived: of.Arrived}
	if encoded.Lines, err = json.Marshal(append([]model.Evidence{}, finding.Evidence...)); err != nil {
		return Incident{}, err
	}
	encoded.Evidence = nil
	encoded.Body, err = json.Marshal(&encoded.Incident)
	return encoded, err
}

// withdraw removes an incident, and redirects its id to the one that now covers it, if any does.
func (e *Evaluator) withdraw(found groupFindings, was publishedIncident) {
	sameType := func(is *rules.Finding) bool { return is.Type == was.kind }
	raised := func(is *rules.Finding) bool { return is.Severity > model.SeverityInfo }
	withdrawal := Withdrawal{ID: was.id}
	for _, successor := range []*rules.Finding{found.successor(was, true, sameType), found.successor(was, false, sameType), found.successor(was, true, raised)} {
		if successor != nil && withdrawal.Target == 0 {
			withdrawal.Target = successor.ID
		}
	}
	if withdrawal.Target != was.id {
		e.Changes.Withdrawn = append(e.Changes.Withdrawn, withdrawal)
	}
}

// groupFindings are the findings of all the keys of one name, which may be thousands.
type groupFindings struct {
	all []*rules.Finding
	// byObject has every object of the group, with or without findings.
	byObject  map[model.ID][]*rules.Finding
	byFirstID map[model.ID]*rules.Finding
}

func (g *nameGroup) findings() groupFindings {
	found := groupFindings{byObject: map[model.ID][]*rules.Finding{}, byFirstID: map[model.ID]*rules.Finding{}}
	for _, w := range g.keys {
		for _, o := range w.objects {
			found.byObject[o.id] = nil
		}
	}
	for _, w := range g.keys {
		for i := range w.result.Findings {
			is := &w.result.Findings[i]
			found.all, found.byObject[is.ObjectID] = append(found.all, is), append(found.byObject[is.ObjectID], is)
			if id := is.FirstID(); found.byFirstID[id] == nil {
				found.byFirstID[id] = is
			}
		}
	}
	return found
}

// successor finds a finding that covers some of a former incident's time: on the same
// object or, where that object has been merged away, on any of the group.
func (f groupFindings) successor(was publishedIncident, sameObject bool, fits func(*rules.Finding) bool) *rules.Finding {
	among, exists := f.byObject[was.object]
	if !sameObject {
		if among = f.all; exists {
			return nil
		}
	}
	for _, is := range among {
		if is.FirstSeen <= was.last && was.first <= is.LastSeen && fits(is) {
			return is
		}
	}
	return nil
}
