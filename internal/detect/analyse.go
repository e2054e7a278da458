package detect

import (
	"cmp"
	"maps"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/loopwatch/loopwatch/internal/model"
)

// Analyse judges all of some logs at once, as of their last line. It reuses the batches.
func Analyse(cluster string, batches []model.Batch, rules *Rules) model.Findings {
	return AnalyseAt(cluster, batches, rules, endOf(batches))
}

// endOf is the time of the last line. With snapshots alone it is the last time that they state.
func endOf(batches []model.Batch) model.Time {
	if lastLine := lastSaneLine(batches); lastLine != 0 {
		return lastLine
	}
	var lastStated model.Time
	for _, batch := range batches {
		lastStated = max(lastStated, batch.LatestInSnapshots())
	}
	return lastStated
}

// AnalyseAt judges all of some logs at once, as of now. It reuses the batches.
func AnalyseAt(cluster string, batches []model.Batch, rules *Rules, now model.Time) model.Findings {
	for _, batch := range batches {
		batch.DateSnapshots(now + 1)
	}
	keys := gather(batches)
	joinLoose(keys)
	judge := func(key model.Key, around ClusterLookup) Verdict {
		evidence := keys[key]
		evidence.observations = Normalise(evidence.observations)
		machine := NewMachine(cluster, key, Resolve(evidence.cast, evidence.homes), rules, around)
		machine.SetWindow(math.MinInt64, now)
		machine.Feed(evidence.observations)
		return machine.Conclude(now, 0)
	}
	// What the cluster showed of one object may explain another's trouble, so it is found first.
	surroundings := newMemory(batches)
	for key, evidence := range keys {
		if evidence.cast.fromCluster() {
			surroundings.learn(judge(key, NoLookup{}).Objects)
		}
	}
	result := model.Findings{Objects: []model.ObjectSummary{}, Incidents: []model.Incident{}}
	var findings []Finding
	runs := imageRuns{}
	for _, verdict := range onAllCores(slices.Collect(maps.Keys(keys)), func(key model.Key) Verdict { return judge(key, surroundings) }) {
		result.Objects = append(result.Objects, verdict.Objects...)
		findings = append(findings, verdict.Findings...)
		runs.add(verdict.Images)
	}
	result.Objects = slices.DeleteFunc(result.Objects, func(o model.ObjectSummary) bool { return o.Counts == model.Counts{} })
	for i := range findings {
		findings[i].ID = findings[i].FirstID()
	}
	slices.SortFunc(findings, func(a, b Finding) int { return model.ByHarm(a.Incident, b.Incident) })
	result.Problems = groupProblems(findings)
	for i := range result.Problems {
		result.Problems[i].TellImages(runs[result.Problems[i].Runner()])
	}
	for _, finding := range findings {
		result.Incidents = append(result.Incidents, finding.Incident)
	}
	slices.SortFunc(result.Objects, func(a, b model.ObjectSummary) int {
		return cmp.Or(cmp.Compare(b.Reconciles+b.Conflicts, a.Reconciles+a.Conflicts), cmp.Compare(a.ID, b.ID))
	})
	return result
}

func onAllCores(keys []model.Key, judge func(model.Key) Verdict) []Verdict {
	verdicts := make([]Verdict, len(keys))
	var taken atomic.Int64
	var judges sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		judges.Go(func() {
			for i := taken.Add(1) - 1; i < int64(len(keys)); i = taken.Add(1) - 1 {
				verdicts[i] = judge(keys[i])
			}
		})
	}
	judges.Wait()
	return verdicts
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
