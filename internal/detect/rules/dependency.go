package rules

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/loopwatch/loopwatch/internal/detect/explain"
	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

// CauseMissingDependency is an error that names another object that does not exist.
const CauseMissingDependency model.Cause = "missing-dependency"

const notFound = `(?i:not ?found|does not exist|doesn't exist|no longer exists|is missing)`

// notFoundPatterns are the ways in which an error names an object that does not exist. Each
// captures its type, and then its name, which may be empty.
var notFoundPatterns = []*regexp.Regexp{
	// The API server's: Secret "tls" not found, issuers.example.com "ca" not found.
	regexp.MustCompile(`([A-Za-z][\w.-]*) \\*["']([\w.:/-]+)\\*["'] (?:is |was )?` + notFound),
	regexp.MustCompile(`\b([A-Z][A-Za-z]+|(?i:secret|configmap)) (?:resource |object )?(?:with name |named )([\w./-]+) (?:is |was )?` + notFound),
	regexp.MustCompile(`\b((?i:secret|configmap|serviceaccount)|[A-Z][a-z]+[A-Z]\w+) ([a-z0-9][\w./-]*) (?:is |was )?` + notFound),
	regexp.MustCompile(`\b((?i:secret|configmap|serviceaccount)) ?(?:is |was )?` + notFound + `()`),
	regexp.MustCompile(`(?i:missing|no such|could not find|cannot find|unable to find) ((?i:secret|configmap|serviceaccount))\b(?: \\*["']([\w./-]+))?`),
}

// notFoundIn returns the object that an error says does not exist. Its name may be empty.
func (o *Object) notFoundIn(text string) (model.Object, bool) {
	for _, pattern := range notFoundPatterns {
		match := pattern.FindStringSubmatch(text)
		if match == nil {
			continue
		}
		missing := model.Object{Cluster: o.identity.Cluster, Type: kube.ParseType(match[1]), Key: model.Key{Namespace: o.identity.Namespace, Name: match[2]}}
		if match[2] == "is" || match[2] == "was" {
			missing.Name = ""
		}
		if namespace, name, found := strings.Cut(missing.Name, "/"); found {
			missing.Key = model.Key{Namespace: model.Stated(namespace), Name: name}
		}
		if builtin, found := kube.BuiltinOf(missing.Type); found && builtin.ClusterScoped {
			missing.Namespace = model.Stated("")
		}
		return missing, true
	}
	return model.Object{}, false
}

// isOwnDeletion reports whether an error only says that the object itself no longer exists.
func (o *Object) isOwnDeletion(text string) bool {
	missing, found := o.notFoundIn(text)
	if !found || missing.Name != o.identity.Name {
		return false
	}
	if o.identity.Named() {
		return kube.SameType(missing.Type, o.identity.Type)
	}
	_, builtin := kube.BuiltinOf(missing.Type)
	return !builtin
}

// dependency is an object that another waits for.
type dependency struct {
	model.Object
	// facts is nil unless the object is known to exist after the failure.
	facts *model.ClusterFacts
}

func (d *dependency) label() string {
	if d.Name == "" {
		return "the " + d.Label()
	}
	return d.String()
}

// explainDependency takes a missing dependency as the cause if an error names one, and
// returns it, or nil. The spec's references may give the name that the error leaves out.
func (r report) explainDependency(text string, failedAt model.Time, refs []model.SecretRef) *dependency {
	object, found := r.object.notFoundIn(text)
	if !found || r.object.isOwnDeletion(text) {
		return nil
	}
	missing := &dependency{Object: object}
	if missing.Name == "" && missing.Kind == "Secret" && len(refs) == 1 {
		if missing.Name = refs[0].Name; refs[0].Namespace != "" {
			missing.Namespace = model.Stated(refs[0].Namespace)
		}
	}
	r.Cause = CauseMissingDependency
	if missing.Name != "" {
		r.Related = &missing.Object
		for _, other := range r.lookup.Named(missing.Key) {
			if other.ClusterFacts != nil && other.ClusterFacts.Exists >= failedAt && kube.SameType(other.Type, missing.Type) {
				missing.facts = other.ClusterFacts
			}
		}
	}
	switch {
	case missing.facts == nil:
		r.finding.Provisional = missing.Name != ""
		r.Need(fmt.Sprintf("The API server's audit log would show whether %s exists by now.", missing.label()))
	case missing.facts.Created != 0:
		r.Observe("%s was created%s.", missing.label(), explain.At(missing.facts.Created))
	default:
		r.Observe("%s exists by now.", missing.label())
	}
	return missing
}
