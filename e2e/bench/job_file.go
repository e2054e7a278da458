package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"
)

const memoryInterval = 5 * time.Millisecond

// pipeline runs commands, each reading the one before, and returns what the last printed.
// That goes to a file, so that reading it takes nothing from the timed programs.
func (b *bench) pipeline(ctx context.Context, commands ...[]string) (s sample, output []byte, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	out, err := os.CreateTemp(b.dir, "output-")
	if err != nil {
		return s, nil, err
	}
	defer os.Remove(out.Name())
	defer out.Close()
	cmds, logs := make([]*exec.Cmd, len(commands)), make([]bytes.Buffer, len(commands))
	start := time.Now()
	for i, args := range commands {
		cmds[i] = newCommand(ctx, args)
		cmds[i].Stderr = &logs[i]
		if i > 0 {
			if cmds[i].Stdin, err = cmds[i-1].StdoutPipe(); err != nil {
				return s, nil, err
			}
		}
	}
	cmds[len(cmds)-1].Stdout = out
	peaks := make(chan uint64, len(cmds))
	for _, cmd := range cmds {
		if err := cmd.Start(); err != nil {
			return s, nil, err
		}
		go func() { peaks <- watchMemory(ctx, cmd.Process.Pid) }()
	}
	for i, cmd := range cmds {
		if waitErr := cmd.Wait(); waitErr != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w: %.2000s", cmd.Path, waitErr, logs[i].Bytes()))
			continue
		}
		s.cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	s.wall = time.Since(start)
	cancel()
	for range cmds {
		s.peak += <-peaks
	}
	output, readErr := os.ReadFile(out.Name())
	return s, output, errors.Join(err, readErr)
}

func watchMemory(ctx context.Context, pid int) (peak uint64) {
	for pause(ctx, memoryInterval) == nil {
		peak = max(peak, peakMemory(pid))
	}
	return peak
}

func (b *bench) ingest(ctx context.Context, c *corpus) (sample, error) {
	s, output, err := b.pipeline(ctx, []string{filepath.Join(b.bin, "loopwatch-ingest"), "--output", "json", c.path})
	if err != nil || c.truth == nil {
		return s, err
	}
	var report struct{ Objects []item }
	if err := json.Unmarshal(output, &report); err != nil {
		return s, err
	}
	return s, c.truth.checkItems(report.Objects)
}

// Both scripts take what stands between "}," and the pass id, the namespace and name, as one key.
// Regular expressions and field splitting, in rg or in mawk, are slower.
const (
	// countStarts is the fastest way found, but needs the operator to log one known line in each pass.
	countStarts = `{ rest = substr($0, index($0, "},")); passes[substr(rest, 1, index(rest, "ID\":"))]++ }`
	// countIDs counts as loopwatch does, by the pass id on any line.
	countIDs = `{ at = index($0, "reconcileID"); id = substr($0, at + 13, 38) }
id != last { last = id; if (!(id in seen)) { seen[id]; from = index($0, "},"); passes[substr($0, from, at - from)]++ } }`

	printPasses = ` END { for (object in passes) print object, passes[object] }`
	mawkRow     = `namespace\W+(?P<ns>[\w-]+)\W+name\W+(?P<name>[\w-]+).* (?P<passes>\d+)`
)

// ripgrepAndMawk runs a script on the lines that hold text.
func (b *bench) ripgrepAndMawk(text, script string) runner {
	return func(ctx context.Context, c *corpus) (sample, error) {
		s, output, err := b.pipeline(ctx, []string{"rg", "--no-mmap", "-aF", text, c.path}, []string{"mawk", script + printPasses})
		if err != nil {
			return s, err
		}
		return s, c.truth.checkPeer(output, mawkRow)
	}
}

// mtailProgram counts start lines, which spares mtail a set of pass ids.
const mtailProgram = `counter passes by ns, name
/Reconciling / {
  /"namespace": ?"(?P<ns>[^"]+)", ?"name": ?"(?P<name>[^"]+)"/ {
    passes[$ns][$name]++
  }
}
`

func (b *bench) mtail(ctx context.Context, c *corpus) (sample, error) {
	program := filepath.Join(b.dir, "passes.mtail")
	if err := os.WriteFile(program, []byte(mtailProgram), 0o600); err != nil {
		return sample{}, err
	}
	s, output, err := b.pipeline(ctx, []string{
		"mtail", "-one_shot", "-one_shot_format=prometheus", "-logtostderr", "-address=127.0.0.1", "-port=0", "-progs", program, "-logs", c.path,
	})
	if err != nil {
		return s, err
	}
	return s, c.truth.checkPeer(output, `passes\{name="(?P<name>[^"]+)",ns="(?P<ns>[^"]+)"[^}]*\} (?P<passes>\d+)`)
}

func (b *bench) countLines(ctx context.Context, c *corpus) (sample, error) {
	s, output, err := b.pipeline(ctx, []string{"rg", "-c", "Reconciling ", c.path})
	if want := strconv.Itoa(c.truth.passes()) + "\n"; err == nil && string(output) != want {
		err = fmt.Errorf("wrong answer: %q start lines, want %q", output, want)
	}
	return s, err
}
