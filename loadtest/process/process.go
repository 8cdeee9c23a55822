// Package process runs the programs that load and fault tests need, on loopback.
package process

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// Process is a started program.
type Process struct {
	cmd   *exec.Cmd
	log   string
	ended chan struct{}
}

// Start runs cmd, and appends its output to logFile.
func Start(cmd *exec.Cmd, logFile string) (*Process, error) {
	log, err := os.OpenFile(logFile, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, log: logFile, ended: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(p.ended)
	}()
	return p, nil
}

// Pid returns the process id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Freeze stops the process with SIGSTOP.
func (p *Process) Freeze() { _ = p.cmd.Process.Signal(syscall.SIGSTOP) }

// Thaw lets a frozen process go on.
func (p *Process) Thaw() { _ = p.cmd.Process.Signal(syscall.SIGCONT) }

// Kill is kill -9. It returns when the process is gone.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.ended
}

// Stop sends SIGTERM, and kills a process that is still there after 15 seconds.
func (p *Process) Stop() {
	p.Thaw()
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	select {
	case <-p.ended:
	case <-time.After(15 * time.Second):
		p.Kill()
	}
}

// Await is Poll, but gives up with the end of the log if the process ends.
func (p *Process) Await(ctx context.Context, ready func() error) error {
	var died error
	err := Poll(ctx, func() error {
		select {
		case <-p.ended:
			log, _ := os.ReadFile(p.log)
			died = fmt.Errorf("%s ended (%s):\n%s", p.cmd.Path, p.cmd.ProcessState, log[max(0, len(log)-2000):])
			return nil
		default:
			return ready()
		}
	})
	if died != nil {
		return died
	}
	return err
}

// Poll calls ready until it returns nil. After a minute, or when ctx ends, it
// returns ready's last error.
func Poll(ctx context.Context, ready func() error) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for {
		err := ready()
		if err == nil {
			return nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting: %w", err)
		}
	}
}

var portsGiven sync.Map

// FreePort returns a free loopback port. It lies below the ports of outgoing
// connections, so that a process can be restarted on it.
func FreePort() (int, error) {
	var err error
	for range 100 {
		port := 20000 + rand.IntN(12000)
		if _, given := portsGiven.LoadOrStore(port, true); given {
			continue
		}
		var listener net.Listener
		if listener, err = net.Listen("tcp", Loopback(port)); err == nil {
			return port, listener.Close()
		}
	}
	return 0, fmt.Errorf("finding a free port: %w", err)
}

// Loopback returns the address of a port on this machine.
func Loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
