// Command bench times loopwatch and its peers on one log, checks their answers
// and prints Markdown tables. docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

type bench struct {
	shape       shape
	runs, scale int
	bin, dir    string
	jobs        string
	loadSize    float64
	steady      time.Duration
	recordings  bool
}

func main() {
	b := &bench{shape: shape{end: time.Now()}}
	flag.IntVar(&b.shape.lines, "lines", 1_000_000, "lines in the log")
	flag.IntVar(&b.shape.objects, "objects", 10_000, "objects in the fleet")
	flag.Uint64Var(&b.shape.seed, "seed", 1, "seed of the log")
	flag.IntVar(&b.runs, "runs", 3, "runs of each burst and file job, of which the median is shown")
	flag.DurationVar(&b.steady, "steady", time.Minute, "how long steady traffic lasts")
	flag.IntVar(&b.scale, "scale", 1, "also run loopwatch on this many times the lines and objects, as the jobs server-scaled and file-scaled, and run steady-aged")
	flag.Float64Var(&b.loadSize, "load-size", 1, "size of the loads that could stall the server: 0.1 is a tenth")
	flag.StringVar(&b.jobs, "jobs", "", "jobs to run, with commas (default all): "+strings.Join(jobNames(b.jobList()), ", "))
	flag.StringVar(&b.bin, "bin", "bin", "folder of loopwatch-server and loopwatch-ingest")
	flag.BoolVar(&b.recordings, "file", false, "time loopwatch on the files or folders of logs named after the flags instead")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx, flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) jobList() []*job { return slices.Concat(b.steadyJobs(), b.fleetJobs(), b.loadJobs()) }

func (b *bench) run(ctx context.Context, paths []string) error {
	switch {
	case runtime.GOOS != "linux":
		return errors.New("CPU time and memory are read from /proc, which needs Linux")
	case min(b.shape.lines, b.shape.objects, b.runs, b.scale) < 1:
		return errors.New("-lines, -objects, -runs and -scale must be at least 1")
	case b.steady < time.Second || b.loadSize <= 0:
		return errors.New("-steady must be at least 1s, and -load-size above 0")
	case b.recordings != (len(paths) > 0):
		return errors.New("name recordings last, as -file PATH [PATH...]")
	}
	jobs := b.jobList()
	if b.recordings {
		jobs = b.recordingJobs(paths)
	}
	jobs, err := choose(jobs, b.jobs)
	if err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp("", "loopwatch-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	// Under root, Postgres runs as another user.
	if err := os.Chmod(b.dir, 0o711); err != nil {
		return err
	}
	var failures error
	for run := range b.runs {
		for _, j := range jobs {
			if j.missing() != "" || j.err != nil || run > 0 && j.table != speedTable {
				continue
			}
			fmt.Fprintf(os.Stderr, "run %d of %d: %s\n", run+1, b.runs, j.name)
			// One job's failure must not cost the others' results.
			if j.err = j.runOnce(ctx); j.err != nil {
				failures = errors.Join(failures, fmt.Errorf("%s: %w", j.name, j.err))
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
		}
	}
	fmt.Printf("\nCores: %d (%s). Runs of each burst and file job: %d.\n", runtime.NumCPU(), runtime.GOARCH, b.runs)
	if !b.recordings {
		fmt.Printf("%d objects, seed %d. %d lines in a burst or a file, and %d a second for %s in steady traffic.\n",
			b.shape.objects, b.shape.seed, b.shape.lines, steadyRate, b.steady)
	}
	printTables(os.Stdout, jobs)
	return failures
}

func (j *job) runOnce(ctx context.Context) (err error) {
	// A server that has stalled answers 429 for ever.
	ctx, cancel := context.WithTimeout(ctx, 15*time.Minute)
	defer cancel()
	if j.input != nil {
		if j.corpus, err = j.input(); err != nil {
			return err
		}
	}
	s, err := j.run(ctx, j.corpus)
	j.samples = append(j.samples, s)
	return err
}
