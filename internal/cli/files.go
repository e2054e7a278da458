package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/kube/snapshot"
)

const stdinPath = "-"

// file is one input, under the path by which it was found. A symbolic link is not resolved, because
// its name may give the pod where its target's does not.
type file struct {
	path string
	size int64
	// stream marks standard input and pipes, which have no size and may block for ever.
	stream bool
}

func (f file) String() string {
	if f.path == stdinPath {
		return "standard input"
	}
	return f.path
}

// finder collects files. A file with several names is collected once.
type finder struct {
	files []file
	seen  map[string]bool
	skip  func(error)
}

// findFiles lists the files that paths name, in order, with each folder's files sorted by name. It
// calls skip for a broken link in a folder, such as a deleted pod leaves.
func findFiles(paths []string, skip func(error)) ([]file, error) {
	f := &finder{seen: map[string]bool{}, skip: skip}
	for _, path := range paths {
		if err := f.addNamed(path); err != nil {
			return nil, err
		}
	}
	return f.files, nil
}

func (f *finder) addNamed(path string) error {
	if path == stdinPath {
		if f.first(path) {
			f.files = append(f.files, file{path: path, stream: true})
		}
		return nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return readError(path, err)
	}
	return f.add(path, info)
}

func (f *finder) add(path string, info fs.FileInfo) error {
	switch {
	case !f.first(realPath(path)):
	case info.IsDir():
		return f.addFolder(path)
	default:
		f.files = append(f.files, file{path: filepath.Clean(path), size: info.Size(), stream: !info.Mode().IsRegular()})
	}
	return nil
}

// addFolder leaves out hidden entries, pipes, sockets, devices, and files that hold no logs or objects.
func (f *finder) addFolder(folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return readError(folder, err)
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		switch info, err := os.Stat(path); {
		case errors.Is(err, fs.ErrNotExist):
			f.skip(fmt.Errorf("%s: it leads to no file", path))
		case err != nil:
			return readError(path, err)
		case info.IsDir() || info.Mode().IsRegular() && f.isWanted(path):
			if err := f.add(path, info); err != nil {
				return err
			}
		}
	}
	return nil
}

// isWanted reports whether a file in a folder holds logs or objects. A dump of a cluster has many
// that do not.
func (f *finder) isWanted(path string) bool {
	switch filepath.Ext(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(path), ".gz"), ".zst")) {
	case ".yaml", ".yml":
		found, err := holdsObjects(path)
		if _, broken := errors.AsType[*intake.DecodeError](err); broken {
			f.skip(fmt.Errorf("%s: %w", path, err))
			return false
		}
		return found || err != nil // Reading it will report the error.
	case ".html":
		return false
	case ".log":
		return true // A damaged log must be reported, not skipped.
	}
	opened, err := os.Open(path)
	if err != nil {
		return true // Reading it will report the error.
	}
	defer opened.Close()
	return !intake.IsBinary(opened)
}

// holdsObjects reports whether a YAML file holds a Kubernetes object, unlike a chart's values for
// example. It stops reading at the first one.
func holdsObjects(path string) (bool, error) {
	opened, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer opened.Close()
	var sink objectFinder
	err = intake.ReadFile(readerFunc(func(p []byte) (int, error) {
		if sink.found {
			return 0, io.EOF
		}
		return opened.Read(p)
	}), path, intake.DefaultLimits(), &sink)
	if sink.found {
		return true, nil
	}
	return false, err
}

type objectFinder struct{ found bool }

func (o *objectFinder) Record(record *intake.Record) {
	o.found = o.found || snapshot.IsLine(record.Text)
}

func (*objectFinder) Skip(intake.Fault) {}

func (f *finder) first(identity string) bool {
	seen := f.seen[identity]
	f.seen[identity] = true
	return !seen
}

// realPath resolves symbolic links where it can. A shell's /dev/fd/63, for example, cannot be
// resolved.
func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	return path
}

// readError names the file once, and leaves out the system call.
func readError(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot read %s: %w", name, err)
}
