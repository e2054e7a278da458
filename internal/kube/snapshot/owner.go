package snapshot

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

// maxChildren bounds the children that one Event names.
const maxChildren = 64

const (
	writeVerb = `(?i:created|updated|configured|patched|applied|scaled)`
	// childRef matches `Deployment web`, `deployment "shop/web"` and `Deployment/shop/web`.
	childRef = `([A-Za-z]+):?[ /]"?(?:([a-z0-9-]+)/)?([a-z0-9](?:[a-z0-9.-]*[a-z0-9])?)"?`
)

var (
	tellsOfWrite = regexp.MustCompile(writeVerb)
	writtenChild = []*regexp.Regexp{
		regexp.MustCompile(`\b` + writeVerb + ` ` + childRef),
		regexp.MustCompile(`\b` + childRef + ` ` + writeVerb + `\b`),
	}
)

// Child names an object as an Event does, with no API group.
type Child struct {
	// Kind is in lower case.
	Kind, Namespace, Name string
}

// AsChild is the name by which an Event about its owner would call the record's object.
func (r Record) AsChild() Child {
	return Child{strings.ToLower(string(r.Type.Kind)), r.Key.Namespace.Value, r.Key.Name}
}

// owner returns the controlling owner, or else the only one, or nil.
func (m *manifest) owner() *model.Owner {
	for _, owner := range m.Metadata.OwnerReferences {
		if owner.Controller || len(m.Metadata.OwnerReferences) == 1 {
			return &model.Owner{Type: typeOf(owner.APIVersion, owner.Kind), Namespace: m.Metadata.Namespace, Name: owner.Name}
		}
	}
	return nil
}

// ChildrenInEvent returns the objects that a Normal Event says were written for a custom resource,
// and that resource. It serves for children with no owner reference, as those of GitOps tools.
func ChildrenInEvent(object []byte) (owner *model.Owner, children []Child) {
	var m eventManifest
	if decodeLeniently(object, &m) != nil || m.Type != "Normal" {
		return nil, nil
	}
	about, message := cmp.Or(m.InvolvedObject, m.Regarding), cmp.Or(m.Message, m.Note)
	owner = &model.Owner{Type: typeOf(about.APIVersion, about.Kind), Namespace: about.Namespace, Name: about.Name, ByEvent: true}
	if _, builtin := kube.BuiltinOf(owner.Type); builtin || about.Kind == "" || about.Name == "" || !tellsOfWrite.MatchString(m.Reason+" "+message) {
		return nil, nil
	}
	sanitiseOwner(owner)
	add := func(kind, namespace, name string) {
		if builtin, _ := kube.BuiltinNamed(kind); !builtin.ClusterScoped {
			namespace = cmp.Or(namespace, about.Namespace)
		}
		if name != "" && !strings.EqualFold(kind, about.Kind) {
			children = append(children, Child{strings.ToLower(kind), strings.Clone(namespace), strings.Clone(name)})
		}
	}
	add(m.Related.Kind, m.Related.Namespace, m.Related.Name)
	for _, pattern := range writtenChild {
		for _, match := range pattern.FindAllStringSubmatch(message, maxChildren) {
			add(strings.Clone(match[1]), match[2], match[3])
		}
	}
	return owner, children
}

func sanitiseOwner(o *model.Owner) {
	sanitiseText(model.MaxName, &o.Namespace, &o.Name, &o.Type.Group.Value, (*string)(&o.Type.Kind), (*string)(&o.Type.Resource))
}
