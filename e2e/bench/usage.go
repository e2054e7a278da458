package main

import (
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// sample is what one run of one job cost.
type sample struct {
	wall      time.Duration
	cpu       time.Duration // Of the program and its children.
	senderCPU time.Duration
	peak      uint64          // The program's own resident bytes.
	children  uint64          // Its children's proportional share of memory, at the end.
	wal       uint64          // Bytes that Postgres added to its write-ahead log.
	delays    []time.Duration // From each probe to its incident.
}

// clockTick is the unit of CPU time in /proc.
const clockTick = 10 * time.Millisecond

// treeUsage reads a running process and its descendants. Their CPU time includes children that have ended.
func treeUsage(root int) (sample, error) {
	all, err := procfs.AllProcs()
	if err != nil {
		return sample{}, err
	}
	children, ticks := map[int][]procfs.Proc{}, map[int]int{}
	for _, p := range all {
		if stat, err := p.Stat(); err == nil {
			children[stat.PPID] = append(children[stat.PPID], p)
			ticks[p.PID] = int(stat.UTime+stat.STime) + stat.CUTime + stat.CSTime
		}
	}
	s := sample{peak: peakMemory(root), cpu: time.Duration(ticks[root]) * clockTick}
	for queue := children[root]; len(queue) > 0; queue = append(queue[1:], children[queue[0].PID]...) {
		s.cpu += time.Duration(ticks[queue[0].PID]) * clockTick
		if memory, err := queue[0].ProcSMapsRollup(); err == nil {
			s.children += memory.Pss
		}
	}
	return s, nil
}

// peakMemory is zero once the process has ended. The figure from wait4 is no
// substitute: it starts at the size of the parent, which may hold a whole log.
func peakMemory(pid int) uint64 {
	p, err := procfs.NewProc(pid)
	if err != nil {
		return 0
	}
	status, err := p.NewStatus()
	if err != nil {
		return 0
	}
	return status.VmHWM
}

func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // Fails only on bad arguments.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
