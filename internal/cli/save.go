package cli

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// savedMode keeps a file of log lines from other users.
const savedMode = 0o600

// checkWritable finds a wrong path before the scan and not after it. It leaves no change behind.
func checkWritable(path string) error {
	if path == "" {
		return nil
	}
	info, err := os.Lstat(path)
	existed := !errors.Is(err, fs.ErrNotExist)
	if err == nil && info.Mode().Type() == fs.ModeNamedPipe {
		return nil // Closing it would end its reader.
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, savedMode)
	if err != nil {
		return err
	}
	if err := f.Close(); err != nil || existed {
		return err
	}
	return os.Remove(path)
}

// save writes a file, compressed if its name says so. It does nothing for an empty path.
func save(path string, content io.Reader) (err error) {
	if path == "" {
		return nil
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, savedMode)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	if !strings.HasSuffix(path, ".gz") {
		_, err = io.Copy(f, content)
		return err
	}
	packed := gzip.NewWriter(f)
	_, err = io.Copy(packed, content)
	return errors.Join(err, packed.Close())
}
