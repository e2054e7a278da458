package detect

import (
	"regexp"
	"strings"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

const absent = `(?i:not ?found|does not exist|doesn't exist|no longer exists|is missing)`

// The ways in which an error names an object that is not there. Each gives its type, and
// perhaps its name.
var absences = []*regexp.Regexp{
	// The API server's: Secret "tls" not found, issuers.example.com "ca" not found.
	regexp.MustCompile(`([A-Za-z][\w.-]*) \\*["']([\w.:/-]+)\\*["'] (?:is |was )?` + absent),
	regexp.MustCompile(`\b([A-Z][A-Za-z]+|(?i:secret|configmap)) (?:resource |object )?(?:with name |named )([\w./-]+) (?:is |was )?` + absent),
	regexp.MustCompile(`\b((?i:secret|configmap|serviceaccount)|[A-Z][a-z]+[A-Z]\w+) ([a-z0-9][\w./-]*) (?:is |was )?` + absent),
	regexp.MustCompile(`\b((?i:secret|configmap|serviceaccount)) ?(?:is |was )?` + absent + `()`),
	regexp.MustCompile(`(?i:missing|no such|could not find|cannot find|unable to find) ((?i:secret|configmap|serviceaccount))\b(?: \\*["']([\w./-]+))?`),
}

// absentObject returns the object that an error says is not there. Its name may be empty.
func (o *object) absentObject(text string) (model.Object, bool) {
	for _, absence := range absences {
		match := absence.FindStringSubmatch(text)
		if match == nil {
			continue
		}
		missing := model.Object{Cluster: o.identity.Cluster, Type: typeNamed(match[1]), Key: model.Key{Namespace: o.identity.Namespace, Name: match[2]}}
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

// typeNamed reads "Secret", "secrets", "Issuer.example.com" or "issuers.example.com".
func typeNamed(text string) model.Type {
	name, group, grouped := strings.Cut(text, ".")
	if builtin, found := kube.BuiltinNamed(name); found && (!grouped || group == builtin.Group) {
		return model.Type{Group: model.Stated(builtin.Group), Kind: model.OrNull(builtin.Kind), Resource: model.OrNull(builtin.Resource)}
	}
	t := model.Type{Group: model.Part{Value: group, Known: grouped}}
	if name == strings.ToLower(name) && strings.HasSuffix(name, "s") {
		t.Resource = model.OrNull(name)
	} else {
		t.Kind = model.OrNull(name)
	}
	return t
}

// isGone reports whether an error only says that the object itself has been deleted.
func (o *object) isGone(text string) bool {
	missing, found := o.absentObject(text)
	if !found || missing.Name != o.identity.Name {
		return false
	}
	if o.identity.Named() {
		return sameType(missing.Type, o.identity.Type)
	}
	_, builtin := kube.BuiltinOf(missing.Type)
	return !builtin
}

// dependency is an object that another waits for.
type dependency struct {
	model.Object
	// trace is nil unless the object is known to exist after the failure.
	trace *model.ClusterFacts
}

// missingDependency returns what an episode's error says is missing, or nil.
func (o *object) missingDependency(e *episode, around ClusterLookup) *dependency {
	text, failed := e.Error, e.Last
	var refs []model.SecretRef
	if s := e.Stalled; s != nil {
		failed, refs = max(e.First, s.GaveUp), s.SecretRefs
		if s.Condition != nil {
			text += "; " + s.Condition.Message + "; " + s.Condition.Reason
		}
	}
	missing, found := o.absentObject(text)
	if !found || o.isGone(text) {
		return nil
	}
	if missing.Name == "" && missing.Kind == "Secret" && len(refs) == 1 {
		if missing.Name = refs[0].Name; refs[0].Namespace != "" {
			missing.Namespace = model.Stated(refs[0].Namespace)
		}
	}
	wanted := &dependency{Object: missing}
	if missing.Name == "" {
		return wanted
	}
	for _, other := range around.Named(missing.Key) {
		if other.ClusterFacts != nil && other.ClusterFacts.Exists >= failed && sameType(other.Type, missing.Type) {
			wanted.trace = other.ClusterFacts
		}
	}
	return wanted
}
