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
func pipeline(ctx context.Context, commands ...[]string) (s sample, output []byte, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var out bytes.Buffer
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
	cmds[len(cmds)-1].Stdout = &out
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
	return s, out.Bytes(), err
}

func watchMemory(ctx context.Context, pid int) (peak uint64) {
	for pause(ctx, memoryInterval) == nil {
		peak = max(peak, peakMemory(pid))
	}
	return peak
}

// ingest times the text report, and checks the counts in a second run that prints JSON.
func (b *bench) ingest(ctx context.Context, c *corpus) (sample, error) {
	program := filepath.Join(b.bin, "loopwatch-ingest")
	s, _, err := pipeline(ctx, []string{program, c.path})
	if err != nil || c.truth == nil {
		return s, err
	}
	_, output, err := pipeline(ctx, []string{program, "--output", "json", c.path})
	if err != nil {
		return s, err
	}
	var report struct{ Objects []item }
	if err := json.Unmarshal(output, &report); err != nil {
		return s, err
	}
	return s, c.truth.checkItems(report.Objects)
}

func ripgrepAndMawk(ctx context.Context, c *corpus) (sample, error) {
	// Cutting out the fields with rg's capture groups is slower than leaving that to mawk.
	s, output, err := pipeline(ctx,
		[]string{"rg", "--no-unicode", "-oN", `"namespace": ?"[^"]*", ?"name": ?"[^"]*", ?"reconcileID": ?"[^"]*"`, c.path},
		[]string{"mawk", `-F"`, `$0 != last { last = $0; if (!seen[$12]++) passes[$4 " " $8]++ } END { for (o in passes) print o, passes[o] }`})
	if err != nil {
		return s, err
	}
	return s, c.truth.checkPeer(output, `(?P<ns>\S+) (?P<name>\S+) (?P<passes>\d+)`)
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
	s, output, err := pipeline(ctx, []string{
		"mtail", "-one_shot", "-one_shot_format=prometheus", "-logtostderr", "-address=127.0.0.1", "-port=0", "-progs", program, "-logs", c.path,
	})
	if err != nil {
		return s, err
	}
	return s, c.truth.checkPeer(output, `passes\{name="(?P<name>[^"]+)",ns="(?P<ns>[^"]+)"[^}]*\} (?P<passes>\d+)`)
}

func countLines(ctx context.Context, c *corpus) (sample, error) {
	s, output, err := pipeline(ctx, []string{"rg", "-c", "Reconciling ", c.path})
	if want := strconv.Itoa(c.truth.passes()) + "\n"; err == nil && string(output) != want {
		err = fmt.Errorf("wrong answer: %q start lines, want %q", output, want)
	}
	return s, err
}
