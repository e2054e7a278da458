package source

import (
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

const (
	maxCachedBytes = 2 << 20
	entryOverhead  = 256
	// hintBytes is enough of a block to include the pod's name, which shippers write first.
	hintBytes = 96
)

// Form is a kind of value in which a record names its source.
type Form uint8

// The forms.
const (
	KubernetesBlock Form = iota // the "kubernetes" object of Fluent Bit and Vector
	PackedBlock                 // the same in msgpack
	ForwardedBlock              // the object that loopwatch's command line sends
	PathValue                   // a string with a file's path or a Fluent Bit tag
	sourceForms
)

// Cache finds a source by the bytes that name it, which every record of a pod repeats. It
// empties itself when it is full. The zero value is ready to use.
type Cache struct {
	byRaw [sourceForms]map[string]*cachedSource
	// hints finds a block by a hash of its first bytes, which saves scanning for its end.
	hints [1024]*cachedSource
	size  int
}

type cachedSource struct {
	raw    string
	form   Form
	depth  int           // raw is known to nest no deeper than this
	source *model.Source // nil if raw names none
}

// Scan reads the JSON value at pos, and returns its source and where it ends. The source is nil if
// the value names none.
func (c *Cache) Scan(form Form, data []byte, pos, depth int) (*model.Source, int, jsonscan.Result) {
	if source, size := c.Recall(form, data[pos:], depth); size > 0 {
		return source, pos + size, jsonscan.Complete
	}
	end, result := jsonscan.ScanValue(data, pos, depth)
	if result != jsonscan.Complete {
		return nil, end, result
	}
	return c.Remember(form, data[pos:], end-pos, depth, data[pos:end]), end, jsonscan.Complete
}

// Recall returns the source and size of the block that data begins with, if the block is known to
// nest no deeper than depth. Otherwise the size is zero.
func (c *Cache) Recall(form Form, data []byte, depth int) (_ *model.Source, size int) {
	if known := *c.hint(data); known != nil && known.form == form && known.depth <= depth &&
		len(data) >= len(known.raw) && string(data[:len(known.raw)]) == known.raw {
		return known.source, len(known.raw)
	}
	return nil, 0
}

// Remember returns the source of the block in data's first size bytes, and keeps it for Recall.
// The block nests no deeper than depth.
func (c *Cache) Remember(form Form, data []byte, size, depth int, asJSON []byte) *model.Source {
	entry := c.entry(form, data[:size], asJSON)
	entry.depth, *c.hint(data) = depth, entry
	return entry.source
}

func (c *Cache) hint(data []byte) **cachedSource {
	return &c.hints[xxhash.Sum64(data[:min(len(data), hintBytes)])%uint64(len(c.hints))]
}

// Lookup returns the source that a whole JSON value names, or nil. It is never nil for a
// [PathValue].
func (c *Cache) Lookup(form Form, raw []byte) *model.Source {
	return c.entry(form, raw, raw).source
}

func (c *Cache) entry(form Form, raw, asJSON []byte) *cachedSource {
	if entry := c.byRaw[form][string(raw)]; entry != nil {
		return entry
	}
	if c.size > maxCachedBytes {
		*c = Cache{}
	}
	if c.byRaw[form] == nil {
		c.byRaw[form] = make(map[string]*cachedSource)
	}
	entry := &cachedSource{raw: string(raw), form: form, source: readSource(form, asJSON)}
	c.byRaw[form][entry.raw] = entry
	c.size += len(raw) + entryOverhead
	return entry
}

func readSource(form Form, raw []byte) *model.Source {
	if form == PathValue {
		return pathSource(stringValue(raw))
	}
	var s model.Source
	fields := map[string]*string{
		"pod_name": &s.Pod, "namespace_name": &s.Namespace, "container_name": &s.Container, "container_image": &s.Image,
		"pod_namespace": &s.Namespace, // Vector's name for it
	}
	if form == ForwardedBlock {
		fields = map[string]*string{
			"name": &s.Name, "pod": &s.Pod, "namespace": &s.Namespace, "container": &s.Container, "image": &s.Image,
		}
	}
	for members := jsonscan.Object(raw); members.Next(); {
		if field := fields[string(members.Key)]; field != nil {
			*field = stringValue(members.Value)
		} else if key := string(members.Key); key == "labels" || key == "pod_labels" { // The second is Vector's.
			s.Labels = podLabels(members.Value)
		}
	}
	if s.Pod == "" && s.Name == "" {
		return nil
	}
	return New(s)
}

func podLabels(raw []byte) model.PodLabels {
	if raw[0] != '{' {
		return ""
	}
	labels := map[string]string{}
	for members := jsonscan.Object(raw); members.Next(); {
		labels[string(jsonscan.AppendUnescaped(nil, members.Key))] = stringValue(members.Value)
	}
	return model.NewPodLabels(labels)
}

// pathSource reads a member that holds a log file's path, or a tag made of one.
func pathSource(value string) *model.Source {
	if strings.Contains(value, "/") {
		return FromPath(value)
	}
	return FromTag(value)
}

func stringValue(value []byte) string {
	if value[0] != '"' {
		return ""
	}
	return string(jsonscan.AppendUnescaped(nil, jsonscan.Bare(value)))
}
