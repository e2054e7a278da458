package detect

import (
	"cmp"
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

// Analyse evaluates complete evidence, as of its last line.
func Analyse(cluster string, batches []model.Batch, config *rules.Config) model.Findings {
	return AnalyseAt(cluster, batches, config, EvidenceOf(batches...).LastLineTime())
}

// AnalyseAt evaluates complete evidence, as of now.
func AnalyseAt(cluster string, batches []model.Batch, config *rules.Config, now model.Time) model.Findings {
	evidence := EvidenceOf(batches...)
	evidence.SnapshotTime = now + 1
	return evidence.Analyse(cluster, config, now)
}

// Analyse evaluates the evidence as of now.
func (e Evidence) Analyse(cluster string, config *rules.Config, now model.Time) model.Findings {
	a := e.evaluateKeys(cluster, config, now)
	findings, scan := combine(a.results), lastScan(e.Sources)
	findings.MostWritten, findings.ConfigWarnings = mostWritten(cluster, a.keys, scan, now), unmatchedControllers(config, a.results)
	if scan != nil {
		findings.Busy = busyObjects(a.keys, a.results, config, scan.At)
	}
	if len(config.Ignore) > 0 {
		// The rules skip what is ignored, so only a second run can tell what that was.
		all := &rules.Config{Thresholds: config.Thresholds, Controllers: config.Controllers}
		onAllCores(len(a.keys), func(i int, buf *buffer) { a.results[i] = a.evaluate(i, all, a.lookup, buf) })
		findings.Ignored = ignoredIn(config, a.results)
	}
	return findings
}

// analysis is one evaluation of all the keys. Its slices are parallel.
type analysis struct {
	cluster string
	config  *rules.Config
	now     model.Time
	lookup  *memoryLookup
	keys    []*keyEvidence
	results []Result
	// final marks the results that were reached without asking about other keys.
	final []bool
}

func (e Evidence) evaluateKeys(cluster string, config *rules.Config, now model.Time) *analysis {
	a := &analysis{cluster: cluster, config: config, now: now, keys: surveyKeys(e), lookup: newMemoryLookup(e.Sources)}
	a.results, a.final = make([]Result, len(a.keys)), make([]bool, len(a.keys))
	// What the cluster showed of one object may explain another's trouble, so those keys go first.
	a.learnObjects(identity.SignatureSet.HasClusterEvidence)
	// A loop in the logs alone matters to other objects only if it rewrites one.
	if len(a.lookup.rewritten) > 0 {
		a.learnObjects(func(s identity.SignatureSet) bool { return !s.HasClusterEvidence() })
	}
	a.learnFaults()
	onAllCores(len(a.keys), func(i int, buf *buffer) {
		if !a.final[i] {
			a.results[i] = a.evaluate(i, config, a.lookup, buf)
		}
	})
	return a
}

func (a *analysis) evaluate(i int, config *rules.Config, lookup rules.ClusterLookup, buf *buffer) Result {
	e := a.keys[i]
	machine := NewMachine(a.cluster, e.key, identity.Resolve(e.signatures, e.namespaces), config, lookup)
	machine.SetWindow(math.MinInt64, a.now)
	e.inOrder(buf, machine.Feed)
	result := machine.Conclude(a.now, 0)
	result.Limits.Add(e.reached)
	return result
}

// learnObjects tells the lookup what the wanted keys show by themselves.
func (a *analysis) learnObjects(wanted func(identity.SignatureSet) bool) {
	onAllCores(len(a.keys), func(i int, buf *buffer) {
		if wanted(a.keys[i].signatures) {
			var lookup emptyLookup
			a.results[i] = a.evaluate(i, a.config, &lookup, buf)
			a.final[i] = !lookup.asked
		}
	})
	for i, e := range a.keys {
		if wanted(e.signatures) {
			a.lookup.add(a.results[i].Objects)
		}
	}
}

// learnFaults tells the lookup of faulty operators. Objects may be waiting on one, or have crashed it.
func (a *analysis) learnFaults() {
	var buf buffer
	for i, e := range a.keys {
		if slices.ContainsFunc(e.signatures, func(s *model.LineSignature) bool { return s.Action == model.ActionSign }) {
			a.lookup.addFaults(e.key, a.evaluate(i, a.config, a.lookup, &buf).Findings)
		}
	}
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

// onAllCores calls do for each number below n.
func onAllCores(n int, do func(int, *buffer)) {
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			var buf buffer
			for i := taken.Add(1) - 1; i < int64(n); i = taken.Add(1) - 1 {
				do(int(i), &buf)
			}
		})
	}
	workers.Wait()
}
