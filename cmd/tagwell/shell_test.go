package main

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"tagwell/gateway/gatewaytest"
)

// shell runs commands against one server, as a user with that key would.
type shell struct {
	t *testing.T
	*gatewaytest.Gateway
	key string
}

type ran struct {
	stdout, stderr string
	status         int
}

func newShell(t *testing.T) shell {
	t.Parallel()
	g := gatewaytest.Start(t)
	return shell{t, g, g.NewProduct(t).Key}
}

func execute(t *testing.T, stdin string, args ...string) ran {
	var stdout, stderr bytes.Buffer
	root := newRootCommand()
	root.SetArgs(args)
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	status := 0
	if err := root.ExecuteContext(t.Context()); err != nil {
		status = reportFailure(&stderr, err)
	}
	return ran{stdout.String(), stderr.String(), status}
}

func (s shell) pipe(stdin string, args ...string) ran {
	return execute(s.t, stdin, append(args, "--url", s.URL(), "--key", s.key)...)
}

func (s shell) run(args ...string) ran { return s.pipe("", args...) }

// ok returns the output of a command that must succeed.
func (r ran) ok(t *testing.T) string {
	t.Helper()
	require.Zero(t, r.status, r.stderr)
	return r.stdout
}

func (r ran) fails(t *testing.T, saying string) {
	t.Helper()
	require.Equal(t, 1, r.status)
	require.Contains(t, r.stderr, saying)
}

// exported returns the lines of an export, sorted.
func (s shell) exported(flags ...string) []string {
	s.t.Helper()
	lines := strings.Split(s.run(append([]string{"export"}, flags...)...).ok(s.t), "\n")
	slices.Sort(lines)
	return lines
}

func (s shell) withNewProduct(partitions int) shell {
	s.key = s.NewPartitionedProduct(s.t, partitions).Key
	return s
}
