package wire

import "fmt"

// Version is a blob's first byte, and names its layout. A [Writer] writes the [Current]
// one, and a [Reader] reads them all.
//
// To change the layout, add a version and make it current. Where the layouts differ, the
// reading code asks [Reader.Version]. Add a migration too, even one that changes no table:
// it stops older replicas before they meet a blob that they cannot read.
type Version uint8

// The versions.
const (
	// V1 was released in v0.1.0.
	V1 Version = 1
	// V2 adds detailExtras to each detail, and its conduct to each source's counts.
	V2 Version = 2
	// V3 adds its heartbeat to each source's counts.
	V3 Version = 3
	// V4 adds its picked pod labels to each source's counts.
	V4 Version = 4
	// V5 adds their parts to segments, and outdated checkpoints and objects' descriptions to histories.
	V5 Version = 5

	Current = V5
)

// Version returns the version of the blob being read.
func (r *Reader) Version() Version { return r.version }

// setVersion reports whether this program can read a version.
func (r *Reader) setVersion(version Version) bool {
	if version < V1 || version > Current {
		r.err = fmt.Errorf("stored evidence has version %d, and this program reads up to %d: upgrade it", version, Current)
		return false
	}
	if version != r.version {
		// Values are shared by their bytes, which another version may read differently.
		clear(r.sharedSignatures)
		clear(r.sharedSources)
	}
	r.version = version
	return true
}
