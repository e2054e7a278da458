// Package callsite finds the operator's own line of code in a Go stack trace.
package callsite

import (
	"bytes"
	"slices"
)

// libraries are the paths that mark a library, anywhere in a function's name or a file's path.
var libraries = []string{
	"sigs.k8s.io/controller-runtime", "go.uber.org/zap", "github.com/go-logr/", "k8s.io/klog",
	"k8s.io/client-go", "k8s.io/apimachinery", "golang.org/", "/vendor/", "/usr/local/go/src/",
}

// standardLibrary begins the names of the Go runtime's functions and, when built with
// -trimpath, of its files.
var standardLibrary = []string{
	"runtime.", "runtime/", "panic(", "reflect.", "reflect/", "sync.", "sync/", "log.", "log/", "net/http", "vendor/",
	"internal/runtime/", "internal/sync.",
}

// libraryCallers mark a library in a caller field, which is too short to show the module.
var libraryCallers = []string{
	"controller/controller.go:", "manager/internal.go:", "recorder/recorder.go:", "record/event.go:",
	"leaderelection/", "cache/reflector.go:", "rest/", "wait/", "zapr", "zap@", "logr@", "klog", "v2@",
	"event.go:", "leaderelection.go:", "reflector.go:", "runtime.go:", "panic.go:", // klog gives no folder
}

var traceOpenings = []string{"panic: ", "[signal ", "goroutine ", "runtime stack:"}

// sourceRoots are the folders that a Go project's packages usually sit in.
var sourceRoots = []string{"internal", "pkg", "controllers", "cmd", "api", "apis"}

// Finder reads a stack trace line by line. The zero Finder is ready for a new trace.
type Finder struct {
	// inLibrary is true if the previous line named a library's function. Its file comes next.
	inLibrary bool
}

// Next takes one line of a trace, and returns the site if that line is a position in
// the operator's own code. The site points into line.
func (f *Finder) Next(line []byte) []byte {
	line = bytes.TrimSpace(line)
	position := positionIn(line)
	if position == nil {
		f.inLibrary = isLibrary(bytes.TrimPrefix(line, []byte("created by ")))
		return nil
	}
	inLibrary := f.inLibrary
	f.inLibrary = false
	if inLibrary || isLibrary(position) {
		return nil
	}
	return shorten(position)
}

// OpensTrace reports whether line is one that the Go runtime prints before a panic's frames.
func OpensTrace(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) == 0 || hasAnyPrefix(line, traceOpenings)
}

// InStack returns the first site in a whole trace, or nil.
func InStack(stack []byte) []byte {
	var finder Finder
	for line := range bytes.Lines(stack) {
		if site := finder.Next(line); site != nil {
			return site
		}
	}
	return nil
}

// OfCaller returns the site that a line's caller field gives, or nil if it is a library's.
func OfCaller(caller []byte) []byte {
	position := positionIn(caller)
	if position == nil || isLibrary(position) || hasAnyPrefix(position, libraryCallers) {
		return nil
	}
	return shorten(position)
}

// positionIn returns line up to the end of its "file.go:12", or nil.
func positionIn(line []byte) []byte {
	_, after, found := bytes.Cut(line, []byte(".go:"))
	rest := bytes.TrimLeft(after, "0123456789")
	if !found || len(rest) == len(after) {
		return nil
	}
	return line[:len(line)-len(rest)]
}

func isLibrary(text []byte) bool {
	return hasAnyPrefix(text, standardLibrary) ||
		slices.ContainsFunc(libraries, func(library string) bool { return bytes.Contains(text, []byte(library)) })
}

// shorten drops the part of a path that depends on where and how the program was built,
// so that one line of code is one site in every image.
func shorten(path []byte) []byte {
	if _, versioned, found := bytes.Cut(path, []byte("@v")); found {
		if _, inModule, found := bytes.Cut(versioned, []byte("/")); found {
			path = inModule
		}
	}
	for rest := bytes.TrimPrefix(path, []byte("/workspace/")); ; {
		folder, inside, found := bytes.Cut(rest, []byte("/"))
		if !found {
			return rest
		}
		if bytes.IndexByte(inside, '/') < 0 || slices.Contains(sourceRoots, string(folder)) {
			return rest
		}
		rest = inside
	}
}

func hasAnyPrefix(text []byte, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return bytes.HasPrefix(text, []byte(prefix)) })
}
