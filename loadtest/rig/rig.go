// Package rig sets up Tagwell and its alternatives for a benchmark: throwaway
// servers on loopback, loaded with a data set, with their CPU and memory in view.
// It reads those from the kernel, so it measures on Linux only.
package rig

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"tagwell/loadtest/dataset"
	"tagwell/loadtest/process"
)

// Rig owns a temporary folder, and every process that was started in it.
type Rig struct {
	tagwell string
	server  string
	dir     string
	serial  int
	stops   []func()
	files   map[dataset.Spec][]string
}

// New returns an empty rig for the given Tagwell and Redis programs.
func New(tagwell, server string) (*Rig, error) {
	if _, err := exec.LookPath(tagwell); err != nil {
		return nil, fmt.Errorf("run make build first, or give --tagwell: %w", err)
	}
	dir, err := os.MkdirTemp("", "tagwell-bench-")
	if err != nil {
		return nil, err
	}
	// PostgreSQL may run as another user, who must reach its folder in here.
	return &Rig{tagwell: tagwell, server: server, dir: dir, files: map[dataset.Spec][]string{}}, os.Chmod(dir, 0o711)
}

// Close ends the processes, last first, and deletes the folder.
func (r *Rig) Close() {
	for _, stop := range slices.Backward(r.stops) {
		stop()
	}
	_ = os.RemoveAll(r.dir)
}

// Path returns a path in the rig's folder that nothing else uses.
func (r *Rig) Path(name string) string {
	r.serial++
	return filepath.Join(r.dir, fmt.Sprintf("%d-%s", r.serial, name))
}

// Files returns a set's CSV files: its tags, and its users if it has any.
func (r *Rig) Files(set *dataset.Set) ([]string, error) {
	if r.files[set.Spec] != nil {
		return r.files[set.Spec], nil
	}
	writers := []func(io.Writer) error{set.WriteTags}
	if set.Users > 0 {
		writers = append(writers, set.WriteUsers)
	}
	var paths []string
	for _, write := range writers {
		file, err := os.Create(r.Path("links.csv"))
		if err != nil {
			return nil, err
		}
		if err := cmp.Or(write(file), file.Close()); err != nil {
			return nil, err
		}
		paths = append(paths, file.Name())
	}
	r.files[set.Spec] = paths
	return paths, nil
}

// LogTails returns the end of each log, except those of Redis.
func (r *Rig) LogTails() string {
	var report strings.Builder
	_ = filepath.WalkDir(r.dir, func(path string, _ fs.DirEntry, _ error) error {
		if filepath.Ext(path) != ".log" || filepath.Base(path) == "redis.log" {
			return nil
		}
		if text, _ := os.ReadFile(path); len(text) > 0 {
			fmt.Fprintf(&report, "--- %s\n%s", strings.TrimPrefix(path, r.dir), text[max(0, len(text)-1000):])
		}
		return nil
	})
	return report.String()
}

// serve starts the server that command makes for a free port, and waits for the
// port to open.
func (r *Rig) serve(ctx context.Context, name string, command func(port int) *exec.Cmd) (pid, port int, err error) {
	if port, err = process.FreePort(); err != nil {
		return 0, 0, err
	}
	started, err := process.Start(command(port), r.Path(name+".log"))
	if err != nil {
		return 0, 0, fmt.Errorf("starting %s: %w", name, err)
	}
	r.stops = append(r.stops, started.Stop)
	return started.Pid(), port, started.Await(ctx, func() error {
		conn, err := net.Dial("tcp", process.Loopback(port))
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

// Output runs cmd to its end, and returns what it printed. An error carries the
// end of its standard error.
func Output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	return strings.TrimSpace(string(out)), failure(cmd, err, stderr.String())
}

func failure(cmd *exec.Cmd, err error, stderr string) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w\n%s", cmd, err, stderr[max(0, len(stderr)-2000):])
}

// feed runs cmd with a set's tag links on its standard input.
func (r *Rig) feed(cmd *exec.Cmd, set *dataset.Set) error {
	files, err := r.Files(set)
	if err != nil {
		return err
	}
	file, err := os.Open(files[0])
	if err != nil {
		return err
	}
	defer file.Close()
	cmd.Stdin = file
	_, err = Output(cmd)
	return err
}
