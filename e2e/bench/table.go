package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
)

const megabyte = 1e6

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

func column[T any](samples []sample, field func(sample) T) (values []T) {
	for _, s := range samples {
		values = append(values, field(s))
	}
	return values
}

func (j *job) walls() []time.Duration {
	return column(j.samples, func(s sample) time.Duration { return s.wall })
}

// median has the median of each time, and the most memory of any run.
func (j *job) median() sample {
	return sample{
		wall:      median(j.walls()),
		cpu:       median(column(j.samples, func(s sample) time.Duration { return s.cpu })),
		senderCPU: median(column(j.samples, func(s sample) time.Duration { return s.senderCPU })),
		peak:      slices.Max(column(j.samples, func(s sample) uint64 { return s.peak })),
		children:  slices.Max(column(j.samples, func(s sample) uint64 { return s.children })),
	}
}

// table is a kind of job. Only the jobs of speedTable are short enough to run several times.
type table int

const (
	speedTable table = iota
	steadyTable
	evidenceTable
	loadTable
)

func printTables(w io.Writer, jobs []*job) {
	for _, t := range []struct {
		table   table
		columns string
		cells   func(j *job, peers []*job) []string
	}{
		{steadyTable, "Steady traffic | CPU s | CPU against | Seconds | Peak MB | Postgres MB", steadyCells},
		{evidenceTable, "From a line to its incident | Median s | Worst s | Probes", evidenceCells},
		{speedTable, "Job | Seconds (range) | Time against | Lines/s | MB/s | CPU s | Sender's CPU s | Peak MB | Postgres MB", speedCells},
		{loadTable, "Load | Seconds | CPU s | CPU against | Peak MB | WAL MB", loadCells},
	} {
		var rows []string
		for _, j := range jobs {
			if j.table != t.table {
				continue
			}
			var cells []string
			switch {
			case j.err != nil:
				cells = []string{"failed"}
			case len(j.samples) == 0:
				cells = []string{fmt.Sprintf("not run: no `%s` on PATH", j.missing())}
			default:
				cells = t.cells(j, j.peers(jobs))
			}
			rows = append(rows, fmt.Sprintf("| %s | %s |\n", j.title, strings.Join(cells, " | ")))
		}
		if len(rows) > 0 {
			fmt.Fprintf(w, "\n| %s |\n|---|%s\n%s", t.columns, strings.Repeat("--:|", strings.Count(t.columns, "|")), strings.Join(rows, ""))
		}
	}
	fmt.Fprintln(w, "\nCPU includes Postgres and leaves out the sender. Peak memory leaves out both.")
}

// peers are the jobs that j is compared with, and that have a result.
func (j *job) peers(jobs []*job) []*job {
	return slices.DeleteFunc(slices.Clone(jobs), func(other *job) bool {
		return !slices.Contains(strings.Split(j.against, ","), other.name) || other.err != nil || len(other.samples) == 0
	})
}

func ratios(j *job, peers []*job, field func(sample) time.Duration) string {
	var all []string
	for _, peer := range peers {
		_, name, _ := strings.Cut(peer.title, ": ")
		all = append(all, fmt.Sprintf("%.2f × %s", field(j.median()).Seconds()/field(peer.median()).Seconds(), name))
	}
	return strings.Join(all, "; ")
}

func speedCells(j *job, peers []*job) []string {
	m := j.median()
	seconds := m.wall.Seconds()
	return []string{
		fmt.Sprintf("%.2f (%.2f–%.2f)", seconds, slices.Min(j.walls()).Seconds(), slices.Max(j.walls()).Seconds()),
		ratios(j, peers, func(s sample) time.Duration { return s.wall }),
		figure(float64(j.corpus.lines)/seconds, 0), figure(float64(j.corpus.bytes)/megabyte/seconds, 0),
		figure(m.cpu.Seconds(), 2), figure(m.senderCPU.Seconds(), 2), megabytes(m.peak), megabytes(m.children),
	}
}

func steadyCells(j *job, peers []*job) []string {
	m := j.median()
	return []string{
		figure(m.cpu.Seconds(), 2), ratios(j, peers, func(s sample) time.Duration { return s.cpu }),
		figure(m.wall.Seconds(), 1), megabytes(m.peak), megabytes(m.children),
	}
}

func loadCells(j *job, peers []*job) []string {
	s := j.samples[0]
	return []string{
		figure(s.wall.Seconds(), 1), figure(s.cpu.Seconds(), 2), ratios(j, peers, func(s sample) time.Duration { return s.cpu }),
		megabytes(s.peak), figure(float64(s.wal)/megabyte, 2),
	}
}

func evidenceCells(j *job, _ []*job) []string {
	delays := j.samples[0].delays
	return []string{figure(median(delays).Seconds(), 2), figure(slices.Max(delays).Seconds(), 2), strconv.Itoa(len(delays))}
}

func megabytes(bytes uint64) string { return figure(float64(bytes)/megabyte, 0) }

// figure is blank for what was not measured.
func figure(value float64, decimals int) string {
	if value == 0 {
		return ""
	}
	return fmt.Sprintf("%.*f", decimals, value)
}
