package acceptance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"tagwell/loadtest/process"
)

const operatorToken = "a-token-that-only-these-tests-use"

// checkout and binDir are absolute.
var checkout, binDir string

func TestMain(m *testing.M) {
	var err error
	if checkout, err = filepath.Abs(".."); err != nil {
		panic(err)
	}
	if binDir, err = os.MkdirTemp("", "tagwell-acceptance"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binDir)
	m.Run()
}

var buildOnce = sync.OnceValue(func() error {
	// go test's cache watches the folders that a test lists, but not what a child process reads.
	err := filepath.WalkDir(checkout, func(_ string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() && (entry.Name() == "node_modules" || entry.Name() == ".git" || entry.Name() == ".cluster") {
			return fs.SkipDir
		}
		return nil
	})
	if err != nil {
		return err
	}
	build := command(checkout, []string{"CGO_ENABLED=0"}, "go", "build", "-o", binDir, "./cmd/tagwell")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
})

func builtProgram(t *testing.T) string {
	t.Helper()
	require.NoError(t, buildOnce())
	return filepath.Join(binDir, "tagwell")
}

// command inherits no TAGWELL_ variable but those in env.
func command(dir string, env []string, program string, args ...string) *exec.Cmd {
	cmd := process.Tagwell(program, args...)
	cmd.Dir, cmd.Env = dir, append(cmd.Env, env...)
	return cmd
}

// output runs a command that must succeed.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	require.NoError(t, err, "%s\n%s\n%s", cmd, stdout, &stderr)
	return strings.TrimSpace(string(stdout))
}

// server is a running `tagwell serve`, with its files in dir.
type server struct {
	*process.Gateway
	program, dir string
}

func serve(t *testing.T, program string, flags ...string) server {
	t.Helper()
	dir := t.TempDir()
	gateway, err := process.StartGateway(t.Context(), program, dir, append(flags, "--operator-token", operatorToken)...)
	require.NoError(t, err)
	t.Cleanup(func() { gateway.Kill() })
	return server{gateway, program, dir}
}

func (s server) env(key string) []string {
	return []string{"TAGWELL_URL=" + s.URL, "TAGWELL_KEY=" + key, "TAGWELL_OPERATOR_TOKEN=" + operatorToken}
}

// tagwell runs a client command, and returns its standard output.
func (s server) tagwell(t *testing.T, key string, args ...string) string {
	t.Helper()
	return output(t, command(s.dir, s.env(key), s.program, args...))
}

type graphQLReply struct {
	Data   json.RawMessage
	Errors []struct{ Message string }
}

func (s server) post(key, query string, variables json.RawMessage) (reply graphQLReply, err error) {
	body, err := json.Marshal(struct {
		Query     string          `json:"query"`
		Variables json.RawMessage `json:"variables,omitempty"`
	}{query, variables})
	if err != nil {
		return reply, err
	}
	request, err := http.NewRequest(http.MethodPost, s.URL+"/graphql", bytes.NewReader(body))
	if err != nil {
		return reply, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+key)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&reply)
	return reply, err
}

// query returns the data of an operation that must succeed.
func (s server) query(t *testing.T, key, query string) json.RawMessage {
	t.Helper()
	reply, err := s.post(key, query, nil)
	require.NoError(t, err)
	require.Empty(t, reply.Errors, query)
	return reply.Data
}
