package rig

import (
	"cmp"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// Server is an HTTP server, and the processes that work for it.
type Server struct {
	URL      string
	pid      int
	database []int
}

// CPU is processor time, user and system together.
type CPU struct {
	Own   time.Duration // the server's
	Total time.Duration // with its database's
}

// CPUDuring returns what the server used while fn ran.
func (s Server) CPUDuring(fn func() error) (CPU, error) {
	before, err := s.cpu()
	if err != nil {
		return CPU{}, err
	}
	if err := fn(); err != nil {
		return CPU{}, err
	}
	after, err := s.cpu()
	return CPU{Own: after.Own - before.Own, Total: after.Total - before.Total}, err
}

// cpu counts each process with its children, such as PostgreSQL's backends and
// Node's workers, whether they still run or not.
func (s Server) cpu() (CPU, error) {
	all, err := procfs.AllProcs()
	var used CPU
	for _, proc := range all {
		stat, err := proc.Stat()
		if err != nil {
			continue // it has ended
		}
		own := stat.PID == s.pid || stat.PPID == s.pid
		if !own && !slices.Contains(s.database, stat.PID) && !slices.Contains(s.database, stat.PPID) {
			continue
		}
		const tick = 10 * time.Millisecond
		spent := cpuClock(stat.PID) + time.Duration(stat.CUTime+stat.CSTime)*tick
		used.Total += spent
		if own {
			used.Own += spent
		}
	}
	return used, err
}

// cpuClock reads the clock of clock_getcpuclockid(3). The ticks in /proc are
// too coarse for runs of a fraction of a second.
func cpuClock(pid int) time.Duration {
	var spent unix.Timespec
	_ = unix.ClockGettime(int32(^pid<<3|2), &spent) // 0 for a process that has just ended
	return time.Duration(spent.Nano())
}

// PeakMemory returns the most resident memory that the server has had, in bytes.
func (s Server) PeakMemory() (int64, error) { return peakMemory(s.pid) }

func peakMemory(pid int) (int64, error) {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return 0, err
	}
	status, err := proc.NewStatus()
	return int64(status.VmHWM), err
}

// Usage is what a command took.
type Usage struct {
	Elapsed, CPU time.Duration
	PeakMemory   int64
}

// Watch runs cmd to its end. It samples the peak memory, as the figure that
// wait(2) reports starts from the parent's.
func Watch(cmd *exec.Cmd) (Usage, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return Usage{}, err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	var used Usage
	for {
		select {
		case <-time.After(20 * time.Millisecond):
			peak, _ := peakMemory(cmd.Process.Pid)
			used.PeakMemory = cmp.Or(peak, used.PeakMemory)
		case err := <-ended:
			used.Elapsed, used.CPU = time.Since(start), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
			return used, failure(cmd, err, stderr.String())
		}
	}
}
