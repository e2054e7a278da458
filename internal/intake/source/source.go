// Package source works out which pod and container a line came from, given a file's path, a Fluent
// Bit tag or a shipper's metadata.
package source

import (
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

// MaxField bounds each string of a source, in bytes.
const MaxField = 512

const (
	podPattern   = `([a-z0-9][a-z0-9.-]*)`
	labelPattern = `([a-z0-9][a-z0-9-]*?)`
	// logSuffix allows for rotation and compression: ".log.1", ".log.20260102-030405.gz".
	logSuffix = `\.log(?:[.-][0-9-]+)?(?:\.gz|\.zst)?$`
)

var (
	// The kubelet links /var/log/containers/<pod>_<namespace>_<container>-<id>.log
	// to /var/log/pods/<namespace>_<pod>_<uid>/<container>/<restarts>.log.
	containerLog = regexp.MustCompile(`^` + podPattern + `_` + labelPattern + `_` + labelPattern + `(?:-[0-9a-f]{12,64})?` + logSuffix)
	podLog       = regexp.MustCompile(`(?:^|[/.])` + labelPattern + `_` + podPattern + `_[0-9a-f-]{32,36}[/.]` + labelPattern + `[/.][0-9]+` + logSuffix)
	// "oc adm must-gather" writes <namespace>/pods/<pod>/<container>/<container>/logs/current.log.
	gatheredLog = regexp.MustCompile(`(?:^|/)` + labelPattern + `/pods/` + podPattern + `/` + labelPattern + `/(?:[^/]+/)?logs/(?:rotated/)?[^/]+$`)
	// "kubectl cluster-info dump" writes <namespace>/<pod>/logs.txt.
	dumpedLog = regexp.MustCompile(`(?:^|/)` + labelPattern + `/` + podPattern + `/logs\.txt$`)

	// generatedSuffix matches the end of a Deployment's pod name. It tells a pod's folder from any
	// other that holds a logs.txt.
	generatedSuffix = regexp.MustCompile(`-` + kube.Generated + `{6,10}-` + kube.Generated + `{5}$`)
)

// New returns a source whose strings are safe to store, with its workload filled in.
func New(s model.Source) *model.Source {
	for _, field := range []*string{&s.Name, &s.Pod, &s.Namespace, &s.Container, &s.Image} {
		text := (*field)[:min(len(*field), MaxField)]
		*field = strings.Clone(strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), ""))
	}
	s.Operator = kube.WorkloadOf(s.Pod)
	return model.NewSource(s)
}

// FromPath returns the source of a log file, with its pod if the path names one. The path "-" is
// the standard input.
func FromPath(name string) *model.Source {
	if name == "-" {
		return New(model.Source{Name: "stdin"})
	}
	slashed := filepath.ToSlash(name)
	return namedSource(name, slashed, path.Base(slashed))
}

// FromTag reads a Fluent Bit tag, which holds the file's path with dots for slashes.
func FromTag(tag string) *model.Source {
	if tag == "" {
		return New(model.Source{Name: "request"})
	}
	_, base, found := strings.Cut(tag, "containers.")
	if !found {
		beforeNamespace, _, _ := strings.Cut(tag, "_")
		base = tag[strings.LastIndexByte(beforeNamespace, '.')+1:]
	}
	return namedSource(tag, tag, base)
}

func namedSource(name, fullPath, base string) *model.Source {
	source := model.Source{Name: name}
	if parts := containerLog.FindStringSubmatch(base); parts != nil && !podLog.MatchString(fullPath) {
		source.Pod, source.Namespace, source.Container = parts[1], parts[2], parts[3]
	} else if parts := podLog.FindStringSubmatch(fullPath); parts != nil {
		source.Namespace, source.Pod, source.Container = parts[1], parts[2], parts[3]
	} else if parts := gatheredLog.FindStringSubmatch(fullPath); parts != nil {
		source.Namespace, source.Pod, source.Container = parts[1], parts[2], parts[3]
	} else if parts := dumpedLog.FindStringSubmatch(fullPath); parts != nil && generatedSuffix.MatchString(parts[2]) {
		source.Namespace, source.Pod = parts[1], parts[2]
	}
	return New(source)
}
