package parse

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse/callsite"
	"github.com/loopwatch/loopwatch/internal/text/wording"
)

// A sign is a line about the process itself. Whether a line is kept as one depends on that
// line alone, since the lines that show its program to be an operator may come in any other
// request. The detector reports nothing until they have.

const (
	// shortestWait is the least throttling that is kept. client-go logs less only when verbose.
	shortestWait = time.Second
	// maxErrorsASecond bounds the wordings that are kept of one source's errors in one second.
	maxErrorsASecond = 8
)

// findSign returns what the line tells about the process, or nothing.
func (l *line) findSign() model.Sign {
	if len(l.head) == 0 || l.IsEvent || len(l.targets) > 0 || !l.Format.Known() {
		return ""
	}
	for _, opening := range signOpenings[l.head[0]] {
		if len(l.head) >= len(opening.text) && string(l.head[:len(opening.text)]) == opening.text && (!opening.everyday || l.mayBeOperator()) {
			return l.refine(opening.sign)
		}
	}
	if !l.Failed {
		return ""
	}
	watching := containsAny(l.Message, watchFailures)
	switch {
	case watching && (l.says(refusals) || bytes.HasSuffix(l.errorText(), []byte("Unauthorized"))):
		return model.SignForbidden
	case watching && l.says(unknownKinds):
		return model.SignMissingCRD
	case l.object.name != nil || !l.mayBeOperator() || l.isCancelled():
		return ""
	case string(l.value(RoleError)) == leaseLost:
		return model.SignLeaseLost
	case watching && l.isReflectors():
		return model.SignWatchError
	}
	return model.SignError
}

// isReflectors tells client-go's watch from one on a file or another store.
func (l *line) isReflectors() bool {
	return bytes.Contains(l.Caller, []byte(reflectorFile)) || l.Field("reflector") != nil || l.says(reflectorTraces)
}

// refine corrects the sign of a message's opening by the rest of the line.
func (l *line) refine(sign model.Sign) model.Sign {
	switch {
	case sign == model.SignExit && bytes.Contains(l.errorText(), []byte(leaseLost)):
		return model.SignLeaseExit
	case sign == model.SignExit && l.says(unknownKinds):
		return model.SignMissingCRDExit
	case (sign == model.SignLeaseError || sign == model.SignMissingCRD) && l.says(refusals):
		return model.SignForbidden
	case sign == model.SignMissingCRD && !l.says(unknownKinds), sign != model.SignStop && l.isCancelled():
		return ""
	case sign == model.SignThrottled && !bytes.HasPrefix(l.head, []byte(oldThrottling)) &&
		!bytes.Contains(l.Message, []byte(ownThrottling)) && !bytes.Contains(l.Field("reason"), []byte(ownThrottling)):
		return ""
	}
	return sign
}

func (l *line) says(phrases [][]byte) bool {
	return containsAny(l.Message, phrases) || containsAny(l.value(RoleError), phrases)
}

func (l *line) isCancelled() bool { return bytes.HasSuffix(l.errorText(), []byte(cancelled)) }

// mayBeOperator reports whether anything in the line points at Kubernetes or a controller.
// The errors of other programs are left to the pattern cache, and nothing is kept of them.
func (l *line) mayBeOperator() bool {
	return l.pointsAtKubernetes() || bytes.Contains(l.Message, []byte(reconcileStem))
}

func (l *line) pointsAtKubernetes() bool {
	return l.Format.IsKlog() || l.object.ofKubernetes || l.has(RoleController) || l.has(RolePassID) || string(l.Logger) == setupLogger ||
		len(l.Logger) > 0 && isLibraryLogger(l.Logger) || l.says(kubernetesTraces) || l.HasStack() && containsAny(l.Stack(), kubernetesTraces) ||
		// Web frameworks have controllers too, and write them with a capital.
		containsAny(l.Logger, operatorWords) || containsAny(l.Caller, operatorWords)
}

// wait returns how long a throttled request waited, or zero.
func (l *line) wait() time.Duration {
	for word := range bytes.FieldsSeq(slices.Concat(l.Text(l.Field("delay")), []byte(" "), l.head)) {
		if wait, err := time.ParseDuration(string(bytes.TrimRight(word, ","))); err == nil {
			return wait
		}
	}
	// zap writes a duration as a number of seconds.
	wait, _ := time.ParseDuration(string(l.Field("delay")) + "s")
	return wait
}

// observeSign adds the current line's sign to the batch.
func (p *Parser) observeSign(record *intake.Record, stream *stream, at model.Time, precision model.Precision) {
	l := &p.line
	seen := model.Observation{Time: at, Detail: &model.Detail{}}
	parts, text := signatureParts{precision: precision}, l.errorText()
	switch l.sign {
	case model.SignThrottled:
		if seen.Detail.Wait = l.wait(); seen.Detail.Wait < shortestWait {
			return
		}
		if url := l.Field("URL"); url != nil {
			text = slices.Concat([]byte("request: "), l.Text(l.Field("verb")), []byte(":"), l.Text(url))
		}
	case model.SignError, model.SignWatchError:
		// One wording counts once a second, which bounds what a flood of errors costs.
		seen.Time, seen.Detail.Echo = wholeSecond(at), l.errorWording()
		if !stream.errors.wants(at, seen.Detail.Echo) {
			return
		}
		stream.errors.add(at, seen.Detail.Echo)
		seen.Line, parts.precision, parts.controller = mix(seen.Detail.Echo, uint64(record.Source.ID())), model.PrecisionSecond, l.value(RoleController)
	default:
	}
	p.scratch = l.AppendWithoutStack(p.scratch[:0])
	seen.Text, seen.Detail.Error = excerpt(p.scratch, model.MaxText), p.errors.of(text)
	p.fileSign(l.sign, record, stream, seen, parts)
}

// isCrash reports whether a line is the first that the Go runtime prints as it ends the process.
func isCrash(text []byte) bool {
	return slices.ContainsFunc(crashOpenings, func(opening []byte) bool { return bytes.HasPrefix(text, opening) })
}

// observeCrash adds a crash to the batch. The runtime prints no time, so unless the container
// runtime gave one, the crash is dated just after the source's line before it.
func (p *Parser) observeCrash(record *intake.Record, stream *stream) {
	reason, trace, _ := bytes.Cut(record.Text, []byte("\n")) // A shipper may have joined the lines.
	seen := model.Observation{
		Time: record.Time, Text: excerpt(reason, model.MaxText),
		Detail: &model.Detail{Error: excerpt(reason, model.MaxError), Site: clean(callsite.InStack(trace), model.MaxName)},
	}
	if seen.Time == 0 && stream.latest != 0 {
		seen.Time = stream.latest + 1
	}
	parts := signatureParts{}
	if seen.Time == 0 {
		parts.precision = model.PrecisionNone
	}
	p.fileSign(model.SignCrash, record, stream, seen, parts)
	if seen.Detail.Site == "" {
		stream.awaitingSite = append(stream.awaitingSite, seen.Detail)
	}
}

func (p *Parser) fileSign(sign model.Sign, record *intake.Record, stream *stream, seen model.Observation, parts signatureParts) {
	parts.action, parts.phrase, parts.kind, parts.operator = model.ActionSign, []byte(sign), []byte(model.OperatorKind), record.Source.Operator
	seen.Signature, seen.Source, seen.Order = p.signatures.get(&parts).LineSignature, record.Source, cmp.Or(int64(record.Time), record.Number)
	if seen.Line == 0 {
		// Signs are told apart by their time, so the ranks of the line's other observations stay as they are.
		seen.Line = uint64(model.NewID(record.Source.ID().String(), seen.Text))
	}
	key := record.Source.Workload().Key()
	var namespace []byte
	if key.Namespace.Known {
		namespace = []byte(key.Namespace.Value)
	}
	p.batch.add(p.batch.entry(namespace, []byte(key.Name)), &seen)
	p.signs++
	if sign.Exits() {
		stream.reach(model.Milestone{At: int64(seen.Time), Exit: true})
	}
}

// recentErrors are the wordings of a source's errors in one second.
type recentErrors struct {
	second   model.Time
	wordings []uint64
}

// wants is false for an error with no time, since nothing could show that it lasts.
func (r *recentErrors) wants(at model.Time, said uint64) bool {
	return at != 0 && (wholeSecond(at) != r.second || len(r.wordings) < maxErrorsASecond && !slices.Contains(r.wordings, said))
}

func (r *recentErrors) add(at model.Time, said uint64) {
	if wholeSecond(at) != r.second {
		r.second, r.wordings = wholeSecond(at), r.wordings[:0]
	}
	r.wordings = append(r.wordings, said)
}

func wholeSecond(at model.Time) model.Time { return at - at%model.Time(time.Second) }

// errorWording hashes the line's error without its variable parts.
func (l *line) errorWording() uint64 {
	return uint64(model.NewID(wording.OfError(bounded(l.errorText(), model.MaxText))))
}
