package rig

import (
	"context"
	"os/exec"
	"path/filepath"

	"tagwell/loadtest/dataset"
	"tagwell/loadtest/process"
)

// textbookProgram builds the textbook server, which is a module of its own.
func (r *Rig) textbookProgram(ctx context.Context) (string, error) {
	program := filepath.Join(r.dir, "textbook")
	if _, err := exec.LookPath(program); err == nil {
		return program, nil
	}
	if _, err := Output(exec.CommandContext(ctx, "go", "-C", "loadtest/textbook", "generate")); err != nil {
		return "", err
	}
	_, err := Output(exec.CommandContext(ctx, "go", "-C", "loadtest/textbook", "build", "-o", program))
	return program, err
}

// Textbook starts the textbook gqlgen server on a Redis of its own, and returns
// the bytes that the links take there, without its suggestions.
func (r *Rig) Textbook(ctx context.Context, set *dataset.Set) (Server, int64, error) {
	program, err := r.textbookProgram(ctx)
	if err != nil {
		return Server{}, 0, err
	}
	redis, err := r.Redis(ctx, 1)
	if err != nil {
		return Server{}, 0, err
	}
	bytes, err := redis.GrowthDuring(ctx, func() error { return r.feed(exec.CommandContext(ctx, program, "links", redis.URL()), set) })
	if err != nil {
		return Server{}, 0, err
	}
	if _, err := Output(exec.CommandContext(ctx, program, "prefixes", redis.URL())); err != nil {
		return Server{}, 0, err
	}
	pid, port, err := r.serve(ctx, "textbook", func(port int) *exec.Cmd {
		return exec.Command(program, "serve", process.Loopback(port), redis.URL())
	})
	return Server{URL: "http://" + process.Loopback(port), pid: pid, database: redis.pids()}, bytes, err
}

// Bare starts a net/http handler with a fixed reply.
func (r *Rig) Bare(ctx context.Context) (Server, error) {
	program, err := r.textbookProgram(ctx)
	if err != nil {
		return Server{}, err
	}
	pid, port, err := r.serve(ctx, "bare", func(port int) *exec.Cmd { return exec.Command(program, "bare", process.Loopback(port)) })
	return Server{URL: "http://" + process.Loopback(port), pid: pid}, err
}
