package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
)

type span struct{ offset, size int64 }

// corpus is a log in a file, cut into request bodies.
type corpus struct {
	encoding
	path   string
	bodies []span
	lines  int
	bytes  int64         // Before compression.
	truth  answer        // Nil for a recording.
	onDisk bool          // Too large to send from memory.
	over   time.Duration // How long sending it takes. Zero is a burst.
	flush  time.Duration // If set, the bodies of each such interval are sent together.
}

// writeCorpus stores the records that fill adds.
func writeCorpus(dir string, e encoding, fill func(add func(record)) error) (*corpus, error) {
	file, err := os.CreateTemp(dir, e.name+"-*.log")
	if err != nil {
		return nil, err
	}
	c := &corpus{encoding: e, path: file.Name()}
	var body []byte
	var offset int64
	var writeErr error
	flush := func() {
		if len(body) > 0 && writeErr == nil {
			var size int
			size, writeErr = writeBody(file, body, e.gzip)
			c.bodies = append(c.bodies, span{offset, int64(size)})
			offset += int64(size)
		}
		c.bytes += int64(len(body))
		body = body[:0]
	}
	err = fill(func(r record) {
		c.lines++
		if body = e.append(body, r); len(body) >= e.bodyBytes {
			flush()
		}
	})
	flush()
	// Unwritten pages would slow the first job's fsync.
	return c, errors.Join(err, writeErr, file.Sync(), file.Close())
}

func writeBody(w io.Writer, body []byte, compress bool) (int, error) {
	if !compress {
		return w.Write(body)
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := packer.Write(body)
	if err := errors.Join(err, packer.Close()); err != nil {
		return 0, err
	}
	return w.Write(packed.Bytes())
}

func generateCorpus(dir string, e encoding, s shape) (*corpus, error) {
	var truth answer
	c, err := writeCorpus(dir, e, func(add func(record)) error {
		truth = generate(s, add)
		return nil
	})
	if err != nil {
		return nil, err
	}
	c.truth = truth
	return c, nil
}

// recordedCorpus cuts a file of lines, or all the files under a folder, into bodies.
func recordedCorpus(dir, root string) (*corpus, error) {
	return writeCorpus(dir, bareLines(), func(add func(record)) error {
		return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				err = readLines(path, add)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			return nil
		})
	})
}

// readLines unpacks a file whose name ends in .gz.
func readLines(path string, add func(record)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var text io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		if text, err = gzip.NewReader(file); err != nil {
			return err
		}
	}
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		add(record{text: lines.Text()})
	}
	return lines.Err()
}
