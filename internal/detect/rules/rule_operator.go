package rules

import (
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/explain"
	"github.com/loopwatch/loopwatch/internal/model"
)

// An operator fault is trouble with the process itself. Its object stands in for the workload.
const (
	TypeOperatorFault model.IncidentType = "operator-fault"

	CauseCrash         model.Cause = "crash"
	CauseLeaseLost     model.Cause = "lease-lost"
	CauseForbidden     model.Cause = "forbidden"
	CauseMissingCRD    model.Cause = "missing-crd"
	CauseThrottled     model.Cause = "throttled"
	CauseRepeatedError model.Cause = "repeated-error"
	CauseDown          model.Cause = "down"
)

const (
	// signsWithin is how far apart the signs of a lasting fault may be. A reflector backs off to a minute.
	signsWithin = 3 * time.Minute
	// client-go logs throttling every 10 s while it lasts.
	throttledWithin = time.Minute
	// A reflector tries again within a minute, and a try may take as long to time out.
	watchRetriesWithin = 2 * time.Minute
	// Lines within sameMoment tell of one start or one exit.
	sameMoment = 5 * time.Second
	// shutdownTakes is how long after it began a clean shutdown may give up the lease.
	shutdownTakes = time.Minute
	// restartingExits is how many exits or restarts in a row are a loop.
	restartingExits = 3
	keptRefusals    = 5
	// watchFailures is the fewest that show a reflector to be retrying.
	watchFailures = 4
)

var operatorFaultRule = Rule{
	Type: TypeOperatorFault, Noun: "operator fault",
	Causes:        []model.Cause{CauseCrash, CauseLeaseLost, CauseForbidden, CauseMissingCRD, CauseThrottled, CauseRepeatedError, CauseDown},
	repeatsWithin: 2 * time.Minute,
	suppresses:    []model.IncidentType{TypeOperatorFault},
	hooks:         operatorFaultHooks{},
}

// OperatorThresholds tell a faulty operator from one that is starting, or has had a bad moment.
type OperatorThresholds struct {
	// Restarts is how often one container must start again, if it logs no reason.
	Restarts int64 `yaml:"restarts"`
	// RefusedFor is how long a list or a watch must be forbidden, or its kind unknown.
	RefusedFor time.Duration `yaml:"refused_for"`
	// WatchFailsFor is how long lists or watches must fail for any other reason.
	WatchFailsFor time.Duration `yaml:"watch_fails_for"`
	// Throttled is waits of more than Over in the operator's own rate limiter, for For.
	Throttled struct {
		Over time.Duration `yaml:"over"`
		For  time.Duration `yaml:"for"`
	} `yaml:"throttled"`
	// RepeatedError is one error that names no object, Times times over at least For.
	RepeatedError struct {
		Times int64         `yaml:"times"`
		For   time.Duration `yaml:"for"`
	} `yaml:"repeated_error"`
	// DownFor is how long its Lease must have lapsed.
	DownFor time.Duration `yaml:"down_for"`
	// CriticalAfter is how long it must be down or keep restarting to be critical.
	CriticalAfter time.Duration `yaml:"critical_after"`
	// Quiet is how long without a sign ends the incident.
	Quiet time.Duration `yaml:"quiet"`
}

type faultState struct {
	Cause model.Cause `cbor:"Cause"`
	// Exits is nil unless the fault has ended the process.
	Exits *signTally `cbor:"Exits,omitempty"`
	// Unexplained marks restarts that no crash was logged for.
	Unexplained bool `cbor:"Unexplained,omitempty"`
	// Wording is that of a repeated error, which was last logged at WordingSeen.
	Wording     uint64     `cbor:"Wording,omitempty"`
	WordingSeen model.Time `cbor:"WordingSeen,omitempty"`
	// Watching tells that the repeated error is that of a list or a watch.
	Watching bool `cbor:"Watching,omitempty"`
	// Refused are the first resources that may not be read.
	Refused     []string      `cbor:"Refused,omitempty"`
	LongestWait time.Duration `cbor:"LongestWait,omitempty"`
	// Pod logged the latest sign.
	Pod string `cbor:"Pod,omitempty"`
	// Exit and Down are the latest that Pods and Leases have shown of the fault.
	Exit *model.ContainerExit `cbor:"Exit,omitempty"`
	Down *model.Downtime      `cbor:"Down,omitempty"`
}

type operatorFaultHooks struct{ noHooks }

func (operatorFaultHooks) setDefaults(t *Thresholds) {
	// The kubelet waits up to 5 minutes before a restart, and forgets a crash after 10.
	limits := OperatorThresholds{Restarts: restartingExits, RefusedFor: time.Minute, CriticalAfter: 10 * time.Minute, Quiet: 10 * time.Minute}
	limits.WatchFailsFor, limits.DownFor = 4*time.Minute, 2*time.Minute
	limits.Throttled.Over, limits.Throttled.For = 5*time.Second, 2*time.Minute
	limits.RepeatedError.Times, limits.RepeatedError.For = 20, 2*time.Minute
	t.OperatorFault = limits
}

func (operatorFaultHooks) requirements(t *Thresholds) []requirement {
	limits := &t.OperatorFault
	return []requirement{
		positive("operator_fault.restarts", limits.Restarts),
		positive("operator_fault.refused_for", limits.RefusedFor),
		positive("operator_fault.watch_fails_for", limits.WatchFailsFor),
		{"operator_fault.throttled.over", "must be at least 1s", limits.Throttled.Over >= time.Second},
		positive("operator_fault.throttled.for", limits.Throttled.For),
		positive("operator_fault.repeated_error.times", limits.RepeatedError.Times),
		positive("operator_fault.repeated_error.for", limits.RepeatedError.For),
		positive("operator_fault.down_for", limits.DownFor),
		positive("operator_fault.critical_after", limits.CriticalAfter),
		positive("operator_fault.quiet", limits.Quiet),
	}
}

// observeSign takes a line about the operator that the object stands in for.
func (c *Controller) observeSign(line *model.Observation) {
	if c.ignored {
		return
	}
	limits, signs := &c.thresholds.OperatorFault, &c.object.Signs
	switch sign := model.Sign(line.Signature.Phrase); sign {
	case model.SignStart, model.SignCandidacy:
		c.object.noteStart(line)
		c.observeStart(sign, line)
	case model.SignStop, model.SignLeaseError:
		signs.note(sign, line)
	case model.SignCrash:
		c.observeCrash(line)
	case model.SignExit:
		c.observeExit(line)
	case model.SignLeaseLost, model.SignLeaseExit:
		c.observeLostLease(sign, line)
	case model.SignMissingCRDExit:
		c.countExit(c.fault(CauseMissingCRD, line, nil), line)
	case model.SignMissingCRD:
		if tally := signs.count(sign, 0, line, signsWithin); tally.lasted() >= limits.RefusedFor {
			c.fault(CauseMissingCRD, line, tally)
		}
	case model.SignForbidden:
		if tally := signs.count(sign, 0, line, signsWithin); tally.lasted() >= limits.RefusedFor {
			c.fault(CauseForbidden, line, tally).Fault.addRefusal(line.Detail.Error)
		}
	case model.SignThrottled:
		if line.Detail.Wait <= limits.Throttled.Over {
			return
		}
		if tally := signs.count(sign, 0, line, throttledWithin); tally.lasted() >= limits.Throttled.For {
			if fault := c.fault(CauseThrottled, line, tally); line.Detail.Wait > fault.Fault.LongestWait {
				fault.Fault.LongestWait, fault.Error = line.Detail.Wait, line.Detail.Error
			}
		}
	case model.SignWatchError:
		c.observeWatchError(line)
	case model.SignError:
		c.observeError(line)
	case model.SignStatus:
		c.observeStatus(line)
	}
}

// openFault returns the fault that has not ended and that fits, or nil.
func (o *Object) openFault(fits func(*faultState) bool) *candidate {
	for _, c := range o.Candidates {
		if c.Fault != nil && !c.Ended && fits(c.Fault) {
			return c
		}
	}
	return nil
}

// fault adds a line to the open fault of a cause. If there is none, it opens one, which
// begins with the tally if that is not nil.
func (c *Controller) fault(cause model.Cause, line *model.Observation, tally *signTally) *candidate {
	fault := c.object.openFault(func(f *faultState) bool { return f.Cause == cause })
	if fault == nil {
		fault = c.openAt(TypeOperatorFault, line)
		fault.Fault, fault.Error, fault.Untimed = &faultState{Cause: cause}, line.Detail.Error, line.Signature.Precision == model.PrecisionNone
		if tally != nil && !tally.Reported {
			fault.First, fault.Count = tally.First, tally.Count-1
		}
	}
	if tally != nil {
		tally.Reported = true
	}
	fault.Count++
	fault.Fault.Pod, fault.Recovered = line.Source.Pod, false
	quiet, severity := c.thresholds.OperatorFault.Quiet, model.SeverityWarning
	if exits := fault.Fault.Exits; exits != nil && line.Time.Sub(exits.Last) <= quiet || fault.Fault.Exit != nil {
		severity = max(severity, fault.Current)
	}
	fault.extend(line.Time, quiet, severity)
	fault.addEvidence(line)
	return fault
}

// countExit notes that a fault has ended the process, and makes it critical if that goes on.
func (c *Controller) countExit(fault *candidate, line *model.Observation) {
	state, limits := fault.Fault, &c.thresholds.OperatorFault
	switch {
	case state.Exits == nil || line.Time.Sub(state.Exits.Last) > limits.Quiet:
		state.Exits = &signTally{First: line.Time, Last: line.Time, Count: 1}
	case line.Time.Sub(state.Exits.Last) > sameMoment:
		state.Exits.Last, state.Exits.Count = line.Time, state.Exits.Count+1
	}
	if state.Exits.Count >= restartingExits && state.Exits.lasted() >= limits.CriticalAfter {
		fault.setSeverity(model.SeverityCritical)
	}
}

func (c *Controller) observeCrash(line *model.Observation) {
	fault := c.fault(CauseCrash, line, nil)
	if fault.Fault.Unexplained || fault.Site == "" {
		fault.Fault.Unexplained, fault.Error, fault.Site = false, line.Detail.Error, line.Detail.Site
	}
	c.countExit(fault, line)
}

// observeExit takes an exit with no reason that a rule knows. A manager whose caches cannot
// fill exits so. Alone it is no fault, since a slow shutdown ends in the same way.
func (c *Controller) observeExit(line *model.Observation) {
	c.object.Signs.note(model.SignExit, line)
	if fault := c.object.openFault(func(f *faultState) bool { return f.Cause == CauseMissingCRD || f.Cause == CauseForbidden }); fault != nil {
		c.countExit(c.fault(fault.Fault.Cause, line, nil), line)
	}
}

// observeStart finds a restart loop that logs no crash, as when the container is killed.
func (c *Controller) observeStart(sign model.Sign, line *model.Observation) {
	o, limits, source := c.object, &c.thresholds.OperatorFault, uint64(line.Source.ID())
	stopped, exited := o.Signs.find(model.SignStop, source), o.Signs.find(model.SignExit, source)
	previous := o.Signs.find(sign, source)
	if previous != nil && line.Time.Sub(previous.Last) <= sameMoment {
		return // It asks for several leases.
	}
	failed := previous != nil && exited != nil && exited.Last >= previous.Last
	if previous != nil && line.Source.Pod == "" && stopped != nil && !failed {
		*previous = signTally{Sign: sign, Subject: source} // A file may hold one pod's log after another's.
	}
	o.Signs.forget(model.SignStop, source)
	starts := o.Signs.count(sign, source, line, limits.Quiet)
	// A program may ask for its lease again without a restart, so that line counts only alone.
	if starts.Count <= limits.Restarts || sign == model.SignCandidacy && o.Signs.find(model.SignStart, source) != nil {
		return
	}
	if o.openFault(func(f *faultState) bool { return !f.Unexplained && f.Exits != nil && f.Exits.Last >= starts.BeforeLast }) != nil {
		return
	}
	isNew := o.openFault(func(f *faultState) bool { return f.Cause == CauseCrash }) == nil
	fault := c.fault(CauseCrash, line, starts)
	if isNew {
		fault.Fault.Unexplained, fault.Error = true, ""
		fault.Fault.Exits = &signTally{First: starts.First, Last: starts.BeforeLast, Count: starts.Count - 2}
	}
	if failed && fault.Fault.Unexplained {
		fault.Error = exited.Error
	}
	c.countExit(fault, line)
}

func (c *Controller) observeLostLease(sign model.Sign, line *model.Observation) {
	source := uint64(line.Source.ID())
	// The manager also stops when it has lost the lease, but only then does it return that as its error.
	if stopped := c.object.Signs.find(model.SignStop, source); sign != model.SignLeaseExit && stopped != nil && line.Time.Sub(stopped.Last) <= shutdownTakes {
		return
	}
	fault := c.fault(CauseLeaseLost, line, nil)
	if failed := c.object.Signs.find(model.SignLeaseError, source); failed != nil && fault.Count == 1 && line.Time.Sub(failed.Last) <= signsWithin {
		fault.Error = failed.Error
	}
	// Its last lines come as late as its shutdown ends.
	if exits := fault.Fault.Exits; sign == model.SignLeaseExit && exits != nil && line.Time.Sub(exits.Last) <= shutdownTakes {
		exits.Last = line.Time
	}
	c.countExit(fault, line)
}

// observeError takes an error that names no object. Several such errors at once are one
// fault, which is known by the first for as long as that goes on.
func (c *Controller) observeError(line *model.Observation) {
	limits, said := &c.thresholds.OperatorFault.RepeatedError, line.Detail.Echo
	tally := c.object.Signs.count(model.SignError, said, line, signsWithin)
	if tally.Count < limits.Times || tally.lasted() < limits.For {
		return
	}
	fault := c.fault(CauseRepeatedError, line, tally)
	state := fault.Fault
	if state.Wording != said && line.Time.Sub(state.WordingSeen) > signsWithin {
		state.Wording, state.Watching, fault.Error = said, false, line.Detail.Error
	}
	if state.Wording == said {
		state.WordingSeen = line.Time
	}
}

// observeWatchError takes a failed list or watch. A reflector backs off, so these go by how long
// they last, whatever their wording. They outrank other errors, which often follow from them.
func (c *Controller) observeWatchError(line *model.Observation) {
	tally := c.object.Signs.count(model.SignWatchError, 0, line, watchRetriesWithin)
	if tally.Count < watchFailures || tally.lasted() < c.thresholds.OperatorFault.WatchFailsFor {
		return
	}
	fault := c.fault(CauseRepeatedError, line, tally)
	state := fault.Fault
	if !state.Watching {
		state.Watching, state.Wording, fault.Error = true, line.Detail.Echo, line.Detail.Error
	}
	state.WordingSeen = line.Time
}

func (f *faultState) addRefusal(text string) {
	if refused, found := explain.RefusalIn(text); found && len(f.Refused) < keptRefusals && !slices.Contains(f.Refused, refused.Resource) {
		f.Refused = append(f.Refused, refused.Resource)
	}
}

// accountsFor takes the errors around an exit: what cost an operator its lease fails its other
// requests too. A refused lease is one fault with the lease's loss.
func (operatorFaultHooks) accountsFor(_ *Object, own, other *candidate) bool {
	switch other.Fault.Cause {
	case CauseRepeatedError:
		return own.Fault.Exits != nil && other.within(own)
	case CauseDown:
		return explainsDowntime(own, other)
	case CauseLeaseLost:
		refused, found := explain.RefusalIn(other.Error)
		return found && slices.Contains(own.Fault.Refused, refused.Resource) && own.overlaps(other)
	default:
		return false
	}
}

// isUnproven keeps quiet about other programs, whose logs shippers send too.
func (operatorFaultHooks) isUnproven(o *Object, fault *candidate, lookup ClusterLookup) bool {
	return (o.Statuses == nil || o.Statuses.Proof == "") && !lookup.Conduct(fault.Workload).IsOperator
}
