package acceptance

// The manual's examples are tests. A word after a code block's language says how:
//
//	graphql           runs with the demo key, and gives no errors; a json block right after it holds its variables
//	graphql operator  the same with the operator's token
//	graphql fails     runs, and gives errors
//	graphql norun     is only validated against the schema
//	graphql fragment  is not checked
//	sh                in the README, runs in a fresh clone; elsewhere, is not checked
//	sh serve          in the README, starts the server for the blocks that follow
//	sh norun          is not checked
//	sh run            outside the README, runs in an empty folder against the demo product

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"

	"tagwell/loadtest/process"
)

type block struct {
	place     string // page:line
	kind      string // all that follows the opening fence
	text      string
	variables json.RawMessage
}

var fence = regexp.MustCompile("(?ms)^ *```([^\n]*)\n(.*?)^ *```")

func blocksOf(t *testing.T, path string) []block {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	page := string(content)
	var blocks []block
	lastEnd := 0
	for _, at := range fence.FindAllStringSubmatchIndex(page, -1) {
		b := block{
			place: fmt.Sprintf("%s:%d", filepath.Base(path), 1+strings.Count(page[:at[0]], "\n")),
			kind:  strings.TrimSpace(page[at[2]:at[3]]), text: page[at[4]:at[5]],
		}
		if lastEnd > 0 && strings.TrimSpace(page[lastEnd:at[0]]) == "" && b.kind == "json" && !isReply(b.text) {
			blocks[len(blocks)-1].variables = json.RawMessage(b.text)
		}
		blocks, lastEnd = append(blocks, b), at[1]
	}
	return blocks
}

func isReply(text string) bool {
	var reply graphQLReply
	return json.Unmarshal([]byte(text), &reply) != nil || reply.Data != nil || reply.Errors != nil
}

func loadSchema(t *testing.T) *ast.Schema {
	paths, err := filepath.Glob(filepath.Join(checkout, "graph", "*.graphqls"))
	require.NoError(t, err)
	var sources []*ast.Source
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		sources = append(sources, &ast.Source{Name: path, Input: string(text)})
	}
	return gqlparser.MustLoadSchema(sources...)
}

func TestExamplesInTheManualWork(t *testing.T) {
	pages, err := filepath.Glob(filepath.Join(checkout, "docs", "*.md"))
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	schema := loadSchema(t)
	for _, page := range append(pages, filepath.Join(checkout, "README.md")) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			var demo *demoSession
			for _, b := range blocksOf(t, page) {
				switch b.kind {
				case "graphql", "graphql operator", "graphql fails", "sh run":
					if demo == nil {
						demo = startDemo(t)
					}
					demo.run(t, b)
				case "graphql norun":
					_, problems := gqlparser.LoadQueryWithRules(schema, b.text, nil)
					require.Empty(t, problems, b.place)
				case "graphql fragment", "sh norun", "sh serve":
				default:
					require.NotRegexp(t, "^(graphql|sh) ", b.kind, "%s has an unknown mark", b.place)
				}
			}
		})
	}
}

type demoSession struct {
	server
	key string
	*shell
}

func startDemo(t *testing.T) *demoSession {
	s := serve(t, builtProgram(t), "--demo")
	var key string
	require.NoError(t, s.Await(t.Context(), func() (err error) {
		key, err = printedKey(filepath.Join(s.dir, "gateway.log"))
		return err
	}))
	return &demoSession{s, key, newShell(t.TempDir(), binDir, s.URL, s.env(key))}
}

func (d *demoSession) run(t *testing.T, b block) {
	key := d.key
	switch b.kind {
	case "sh run":
		d.shell.run(t, b)
		return
	case "graphql operator":
		key = operatorToken
	}
	reply, err := d.post(key, b.text, b.variables)
	require.NoError(t, err, b.place)
	require.Equal(t, b.kind == "graphql fails", len(reply.Errors) > 0, "%s: errors: %v", b.place, reply.Errors)
}

var keyInLink = regexp.MustCompile(`#key=([\w.-]+)\s`)

func printedKey(logFile string) (string, error) {
	log, err := os.ReadFile(logFile)
	if found := keyInLink.FindSubmatch(log); found != nil {
		return string(found[1]), nil
	}
	return "", errors.Join(err, errors.New("the server has printed no link with a key"))
}

func TestCommandsInTheReadmeWorkInAFreshClone(t *testing.T) {
	skipUnlessInstalling(t)
	clone := freshClone(t)
	port, err := process.FreePort()
	require.NoError(t, err)
	url := "http://" + process.Loopback(port)
	sh := newShell(clone, filepath.Join(clone, "bin"), url, []string{"TAGWELL_LISTEN=" + process.Loopback(port), "TAGWELL_URL=" + url})
	served := false
	for _, b := range blocksOf(t, filepath.Join(clone, "README.md")) {
		switch b.kind {
		case "sh":
			sh.run(t, b)
		case "sh serve":
			sh.serve(t, b)
			served = true
		}
	}
	require.True(t, served, "the README has no block marked `sh serve`")
}

// shell runs blocks as a reader would paste them: what one exports, the next one sees.
type shell struct {
	dir       string
	env       []string
	addresses *strings.Replacer
}

func newShell(dir, bin, url string, env []string) *shell {
	address := strings.TrimPrefix(url, "http://")
	return &shell{
		dir: dir, env: append(env, "PATH="+bin+":"+os.Getenv("PATH")),
		addresses: strings.NewReplacer("127.0.0.1:8080", address, "localhost:8080", address),
	}
}

func (sh *shell) command(script string) *exec.Cmd {
	return command(sh.dir, sh.env, "bash", "-e", "-c", sh.addresses.Replace(script))
}

func (sh *shell) run(t *testing.T, b block) {
	exported := filepath.Join(t.TempDir(), "env")
	printed := output(t, sh.command(fmt.Sprintf("# %s\n%s\nenv -0 > '%s'", b.place, b.text, exported)))
	// curl succeeds whatever the server says.
	require.NotRegexp(t, `"errors": ?\[|"code": ?"[A-Z_]+"`, printed, b.place)
	env, err := os.ReadFile(exported)
	require.NoError(t, err)
	sh.env = strings.Split(strings.TrimSuffix(string(env), "\x00"), "\x00")
}

func (sh *shell) serve(t *testing.T, b block) {
	cmd, log := sh.command(b.text), filepath.Join(t.TempDir(), "serve.log")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	started, err := process.Start(cmd, log)
	require.NoError(t, err)
	t.Cleanup(func() {
		_ = syscall.Kill(-started.Pid(), syscall.SIGKILL) // make and all that it started
		started.Kill()
	})
	var key string
	for range 5 { // each wait is a minute, and the block may have to build
		if err = started.Await(t.Context(), func() (err error) { key, err = printedKey(log); return err }); err == nil {
			break
		}
	}
	require.NoError(t, err, b.place)
	sh.env = append(sh.env, "TAGWELL_KEY="+key)
}
