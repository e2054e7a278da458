package main

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
)

type runner func(context.Context, *corpus) (sample, error)

// job is one row of a table.
type job struct {
	table       table
	name, title string
	against     string                  // The jobs that this one is compared with, with commas.
	needs       []string                // Programs on PATH.
	input       func() (*corpus, error) // Nil if the job writes its own lines.
	run         runner

	corpus  *corpus
	samples []sample
	err     error
}

func (j *job) missing() string {
	for _, program := range j.needs {
		if _, err := exec.LookPath(program); err != nil {
			return program
		}
	}
	return ""
}

// log generates a corpus when a job first asks for it.
func (b *bench) log(e encoding, scale int) func() (*corpus, error) {
	return sync.OnceValues(func() (*corpus, error) {
		s := b.shape
		s.lines, s.objects = s.lines*scale, s.objects*scale
		c, err := generateCorpus(b.dir, e, s)
		if err == nil {
			c.onDisk = scale > 1
		}
		return c, err
	})
}

func (b *bench) fleetJobs() []*job {
	shipped, bare := b.log(jsonLines(), 1), b.log(bareLines(), 1)
	pipeline := []string{"rg", "mawk"}
	jobs := []*job{
		{name: "server", title: "Server: loopwatch", against: "victorialogs", input: shipped, run: b.server},
		{name: "msgpack", title: "Server: loopwatch, msgpack", against: "victorialogs", input: b.log(msgpack(), 1), run: b.server},
		{name: "gzip", title: "Server: loopwatch, gzip", against: "victorialogs", input: b.log(gzipLines(), 1), run: b.server},
		{name: "victorialogs", title: "Server: VictoriaLogs", needs: []string{"victoria-logs"}, input: shipped, run: b.victoriaLogs},
		{name: "discard", title: "Server: read and discard", against: "victorialogs", input: shipped, run: discard},
		{name: "file", title: "File: loopwatch", against: "ripgrep,ripgrep-ids", input: bare, run: b.ingest},
		{name: "ripgrep", title: "File: ripgrep and mawk, by start lines", needs: pipeline, input: bare, run: b.ripgrepAndMawk("Reconciling ", countStarts)},
		{name: "ripgrep-ids", title: "File: ripgrep and mawk, by pass ids", needs: pipeline, input: bare, run: b.ripgrepAndMawk("reconcileID", countIDs)},
		{name: "mtail", title: "File: mtail", against: "ripgrep", needs: []string{"mtail"}, input: bare, run: b.mtail},
		{name: "count", title: "File: `rg -c`", against: "ripgrep", needs: []string{"rg"}, input: bare, run: b.countLines},
	}
	if b.scale > 1 {
		size := fmt.Sprintf("loopwatch, %d times the log", b.scale)
		jobs = append(jobs,
			&job{name: "server-scaled", title: "Server: " + size, against: "server", input: b.log(jsonLines(), b.scale), run: b.server},
			&job{name: "file-scaled", title: "File: " + size, against: "file", input: b.log(bareLines(), b.scale), run: b.ingest})
	}
	return jobs
}

func (b *bench) recordingJobs(paths []string) (jobs []*job) {
	for _, path := range paths {
		input := sync.OnceValues(func() (*corpus, error) { return recordedCorpus(b.dir, path) })
		// The original is read, because its name may give the pod.
		ingest := func(ctx context.Context, _ *corpus) (sample, error) { return b.ingest(ctx, &corpus{path: path}) }
		jobs = append(jobs,
			&job{name: "server", title: "Server: " + path, input: input, run: b.serverOnRecording},
			&job{name: "file", title: "File: " + path, input: input, run: ingest})
	}
	return jobs
}

func jobNames(jobs []*job) (names []string) {
	for _, j := range jobs {
		names = append(names, j.name)
	}
	return names
}

// choose keeps the jobs in a comma-separated list, and what they build on. An empty list keeps all.
func choose(jobs []*job, list string) ([]*job, error) {
	if list == "" {
		return jobs, nil
	}
	known, names := jobNames(jobs), strings.Split(list, ",")
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("no job %q: choose from %s", name, strings.Join(known, ", "))
		}
		if plain, scaled := strings.CutSuffix(name, "-scaled"); scaled {
			names = append(names, plain)
		} else if name == "old-incidents" {
			names = append(names, "no-old-incidents")
		}
	}
	return slices.DeleteFunc(jobs, func(j *job) bool { return !slices.Contains(names, j.name) }), nil
}
