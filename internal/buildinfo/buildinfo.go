// Package buildinfo tells which build of loopwatch is running.
package buildinfo

import "runtime/debug"

// version is set for a release:
//
//	go build -ldflags "-X github.com/loopwatch/loopwatch/internal/buildinfo.version=v1.2.3"
var version string

// Version is the release given to the linker, else the module version that the Go
// tool recorded, else "devel".
func Version() string {
	info, _ := debug.ReadBuildInfo()
	return choose(version, info)
}

func choose(linked string, info *debug.BuildInfo) string {
	switch {
	case linked != "":
		return linked
	case info == nil || info.Main.Version == "" || info.Main.Version == "(devel)":
		return "devel"
	default:
		return info.Main.Version
	}
}
