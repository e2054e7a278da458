package detect

import (
	"cmp"
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
)

// Analyse judges all of some logs at once, as of their last line. It reuses the batches.
func Analyse(cluster string, batches []model.Batch, rules *Rules) model.Findings {
	return AnalyseAt(cluster, batches, rules, lastLine(batches))
}

// AnalyseAt judges all of some logs at once, as of now. It reuses the batches.
func AnalyseAt(cluster string, batches []model.Batch, rules *Rules, now model.Time) model.Findings {
	keys := gather(batches)
	joinLoose(keys)
	surroundings := lastLinesOf(batches)
	result := model.Findings{Objects: []model.ObjectSummary{}, Incidents: []model.Incident{}}
	var findings []Finding
	for key, evidence := range keys {
		machine := NewMachine(cluster, key, Resolve(evidence.cast, evidence.homes), rules, surroundings)
		machine.Feed(Normalise(evidence.observations))
		verdict := machine.Conclude(now)
		result.Objects = append(result.Objects, verdict.Objects...)
		findings = append(findings, verdict.Findings...)
	}
	for i := range findings {
		findings[i].ID = findings[i].FirstID()
	}
	slices.SortFunc(findings, func(a, b Finding) int { return model.ByHarm(a.Incident, b.Incident) })
	result.Problems = groupProblems(findings)
	for _, finding := range findings {
		result.Incidents = append(result.Incidents, finding.Incident)
	}
	slices.SortFunc(result.Objects, func(a, b model.ObjectSummary) int {
		return cmp.Or(cmp.Compare(b.Reconciles+b.Conflicts, a.Reconciles+a.Conflicts), cmp.Compare(a.ID, b.ID))
	})
	return result
}

// keyEvidence is all that is known about one key.
type keyEvidence struct {
	cast         Cast
	homes        Homes
	observations []model.Observation
}

func (e *keyEvidence) add(observations []model.Observation) {
	useful := e.cast.Admit(observations)
	if e.observations == nil {
		e.observations = useful
	} else {
		e.observations = append(e.observations, useful...)
	}
}

func gather(batches []model.Batch) map[model.Key]*keyEvidence {
	keys := map[model.Key]*keyEvidence{}
	for _, batch := range batches {
		for _, entry := range batch.Entries {
			if keys[entry.Key] == nil {
				keys[entry.Key] = &keyEvidence{}
			}
			keys[entry.Key].add(entry.Observations)
		}
	}
	return keys
}

// joinLoose files the lines that state no namespace under the object that they must mean.
func joinLoose(keys map[model.Key]*keyEvidence) {
	namesakes := map[string]Namesakes{}
	for key, evidence := range keys {
		if key.Namespace.Known && keys[model.Key{Name: key.Name}] != nil {
			known := namesakes[key.Name]
			known.Learn(key.Namespace.Value, evidence.cast)
			namesakes[key.Name] = known
		}
	}
	for name, known := range namesakes {
		loose := keys[model.Key{Name: name}]
		loose.homes = known.Homes(loose.cast)
		for home, joined := range loose.homes.Join(loose.observations) {
			keys[model.Key{Namespace: model.Stated(home), Name: name}].add(joined)
		}
	}
}

// LastLines is [Surroundings] held in memory.
type LastLines map[model.Workload]model.Time

// LastLine implements [Surroundings].
func (l LastLines) LastLine(workload model.Workload) model.Time { return l[workload] }

func lastLinesOf(batches []model.Batch) LastLines {
	lines := LastLines{}
	for _, batch := range batches {
		for _, stats := range batch.Sources {
			workload := stats.Source.Workload()
			lines[workload] = max(lines[workload], stats.LastLine)
		}
	}
	return lines
}

func lastLine(batches []model.Batch) (last model.Time) {
	for _, at := range lastLinesOf(batches) {
		last = max(last, at)
	}
	return last
}
