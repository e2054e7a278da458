package detect

import (
	"cmp"
	"maps"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/loopwatch/loopwatch/internal/detect/identity"
	"github.com/loopwatch/loopwatch/internal/detect/limit"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
)

// Analyse evaluates complete evidence, as of its last line. It overwrites the batches.
func Analyse(cluster string, batches []model.Batch, config *rules.Config) model.Findings {
	return AnalyseAt(cluster, batches, config, LastLineTime(batches))
}

// AnalyseAt evaluates complete evidence, as of now. It overwrites the batches.
func AnalyseAt(cluster string, batches []model.Batch, config *rules.Config, now model.Time) model.Findings {
	for _, batch := range batches {
		batch.DateSnapshots(now + 1)
	}
	keys := groupByKey(batches)
	joinNamespaces(keys)
	scan := lastScan(batches)
	written := mostWritten(cluster, keys, scan, now)
	evaluateUnder := func(config *rules.Config, key model.Key, lookup rules.ClusterLookup) Result {
		evidence := keys[key]
		evidence.observations = Normalise(evidence.observations)
		machine := NewMachine(cluster, key, identity.Resolve(evidence.signatures, evidence.namespaces), config, lookup)
		machine.SetWindow(math.MinInt64, now)
		machine.Feed(evidence.observations)
		result := machine.Conclude(now, 0)
		result.Limits.Add(evidence.reached)
		return result
	}
	evaluate := func(key model.Key, lookup rules.ClusterLookup) Result { return evaluateUnder(config, key, lookup) }
	// What the cluster showed of one object may explain another's trouble, so those keys go first.
	lookup := newMemoryLookup(batches)
	for key, evidence := range keys {
		if evidence.signatures.HasClusterEvidence() {
			lookup.add(evaluate(key, rules.NoLookup{}).Objects)
		}
	}
	// A loop in the logs alone matters to other objects only if it rewrites one.
	if len(lookup.rewritten) > 0 {
		for key, evidence := range keys {
			if !evidence.signatures.HasClusterEvidence() {
				lookup.add(evaluate(key, rules.NoLookup{}).Objects)
			}
		}
	}
	// Objects may be waiting on a faulty operator, or have crashed it.
	for key, evidence := range keys {
		if slices.ContainsFunc(evidence.signatures, func(s *model.LineSignature) bool { return s.Action == model.ActionSign }) {
			lookup.addFaults(key, evaluate(key, lookup).Findings)
		}
	}
	results := onAllCores(slices.Collect(maps.Keys(keys)), func(key model.Key) Result { return evaluate(key, lookup) })
	findings := combine(results)
	findings.MostWritten, findings.ConfigWarnings = written, unmatchedControllers(config, results)
	if len(config.Ignore) > 0 {
		// The rules skip what is ignored, so only a second run can tell what that was.
		all := &rules.Config{Thresholds: config.Thresholds, Controllers: config.Controllers}
		findings.Ignored = ignoredIn(config, onAllCores(slices.Collect(maps.Keys(keys)), func(key model.Key) Result { return evaluateUnder(all, key, lookup) }))
	}
	if scan != nil {
		findings.Busy = busyObjects(keys, results, config, scan.At)
	}
	return findings
}

// combine joins the keys' results, gives the incidents their ids and problems, and orders all by harm.
func combine(results []Result) model.Findings {
	result := model.Findings{Objects: make([]model.ObjectSummary, 0, len(results))}
	var findings []*rules.Finding
	var limits limit.Hits
	runs := newImageRuns()
	for _, ofKey := range results {
		result.Objects = append(result.Objects, ofKey.Objects...)
		for i := range ofKey.Findings {
			findings = append(findings, &ofKey.Findings[i])
		}
		runs.add(ofKey.Images)
		limits.Count(ofKey.Limits)
	}
	for _, o := range result.Objects {
		if o.LastFailure != nil {
			result.InDoubt = append(result.InDoubt, o)
		}
	}
	slices.SortFunc(result.InDoubt, func(a, b model.ObjectSummary) int { return cmp.Compare(a.ID, b.ID) })
	result.Objects = slices.DeleteFunc(result.Objects, func(o model.ObjectSummary) bool { return o.Counts == model.Counts{} })
	for i := range findings {
		findings[i].ID = findings[i].FirstID()
	}
	slices.SortFunc(findings, func(a, b *rules.Finding) int { return model.ByHarm(a.Incident, b.Incident) })
	result.Problems, result.LimitHits = groupProblems(findings), limits
	runs.placeProblems(result.Problems, findings)
	result.Incidents = make([]model.Incident, len(findings))
	for i, finding := range findings {
		result.Incidents[i] = finding.Incident
	}
	slices.SortFunc(result.Objects, func(a, b model.ObjectSummary) int {
		return cmp.Or(cmp.Compare(b.Reconciles+b.Conflicts, a.Reconciles+a.Conflicts), cmp.Compare(a.ID, b.ID))
	})
	return result
}

func onAllCores(keys []model.Key, evaluate func(model.Key) Result) []Result {
	results := make([]Result, len(keys))
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := taken.Add(1) - 1; i < int64(len(keys)); i = taken.Add(1) - 1 {
				results[i] = evaluate(keys[i])
			}
		})
	}
	workers.Wait()
	return results
}

// keyEvidence is all that is known about one key.
type keyEvidence struct {
	signatures   identity.SignatureSet
	namespaces   identity.ResolvedNamespaces
	observations []model.Observation
	reached      limit.Set
}

func (e *keyEvidence) add(observations []model.Observation) {
	useful := e.signatures.Admit(observations, &e.reached)
	if e.observations == nil {
		e.observations = useful
	} else {
		e.observations = append(e.observations, useful...)
	}
}

func groupByKey(batches []model.Batch) map[model.Key]*keyEvidence {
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

// joinNamespaces files the lines that state no namespace under the object that they must mean.
func joinNamespaces(keys map[model.Key]*keyEvidence) {
	candidates := map[string]identity.NamespaceCandidates{}
	for key, evidence := range keys {
		if bare := keys[model.Key{Name: key.Name}]; bare != nil && key.Namespace.Known {
			known := candidates[key.Name]
			known.Learn(key.Namespace.Value, evidence.signatures, &bare.reached)
			candidates[key.Name] = known
		}
	}
	for name, known := range candidates {
		bare := keys[model.Key{Name: name}]
		bare.namespaces = known.Resolve(bare.signatures)
		for namespace, joined := range bare.namespaces.Join(bare.observations) {
			keys[model.Key{Namespace: model.Stated(namespace), Name: name}].add(joined)
		}
	}
}
