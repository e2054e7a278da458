package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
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

func printTable(w io.Writer, jobs []*job) {
	fmt.Fprintln(w, "| Job | Seconds (range) | Time against | Lines/s | MB/s | CPU s | Sender's CPU s | Peak MB | Postgres MB |")
	fmt.Fprintln(w, "|---|--:|---|--:|--:|--:|--:|--:|--:|")
	var delays []time.Duration
	for _, j := range jobs {
		switch {
		case len(j.samples) == 0:
			fmt.Fprintf(w, "| %s | not run: no `%s` on PATH | | | | | | | |\n", j.title, j.missing())
		case j.name == "latency":
			delays = slices.Concat(column(j.samples, func(s sample) []time.Duration { return s.delays })...)
		default:
			fmt.Fprintf(w, "| %s |\n", strings.Join(j.cells(jobs), " | "))
		}
	}
	fmt.Fprintln(w, "\nCPU includes Postgres and leaves out the sender. Peak memory leaves out both.")
	if len(delays) > 0 {
		fmt.Fprintf(w, "\nAt half of the peak rate, an incident showed after %.2f s (median of %d), and %.2f s at worst.\n",
			median(delays).Seconds(), len(delays), slices.Max(delays).Seconds())
	}
}

func (j *job) cells(jobs []*job) []string {
	m, ratio := j.median(), ""
	seconds := m.wall.Seconds()
	for _, other := range jobs {
		if other.name == j.against && len(other.samples) > 0 {
			_, name, _ := strings.Cut(other.title, ": ")
			ratio = fmt.Sprintf("%.2f × %s", seconds/other.median().wall.Seconds(), name)
		}
	}
	return []string{
		j.title, fmt.Sprintf("%.2f (%.2f–%.2f)", seconds, slices.Min(j.walls()).Seconds(), slices.Max(j.walls()).Seconds()), ratio,
		figure(float64(j.corpus.lines)/seconds, 0), figure(float64(j.corpus.bytes)/megabyte/seconds, 0),
		figure(m.cpu.Seconds(), 2), figure(m.senderCPU.Seconds(), 2),
		figure(float64(m.peak)/megabyte, 0), figure(float64(m.children)/megabyte, 0),
	}
}

// figure is blank for what was not measured.
func figure(value float64, decimals int) string {
	if value == 0 {
		return ""
	}
	return fmt.Sprintf("%.*f", decimals, value)
}
