package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"

	"tagwell/client"
	"tagwell/gateway"
	"tagwell/gateway/gatewaytest"
)

func decoded[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	require.NoError(t, json.Unmarshal([]byte(text), &value))
	return value
}

func TestOperatorRunsAProductsLifeWithTheStoredToken(t *testing.T) {
	folder := t.TempDir()
	g := gatewaytest.Start(t, func(config *gateway.Config) { config.DataDir = folder })
	t.Setenv("TAGWELL_URL", g.URL())
	t.Setenv("TAGWELL_DATA", folder)
	t.Setenv("TAGWELL_MAX_LINKS", "9")
	run := func(line string) ran { return execute(t, "", strings.Fields(line)...) }

	t.Setenv("TAGWELL_KEY", run("product create photos --partitions 2").ok(t))
	run("product create photos").fails(t, "exists")
	execute(t, "item,tag\np1,a\n", "import", "-").ok(t)
	require.Equal(t,
		[]client.Product{{ID: "photos", Partitions: 2, LinkCount: 1, Quota: client.Quota{RequestsPerSecond: 10_000, MaxLinks: new(int64(9)), MaxTagsPerItem: 1000}}},
		decoded[[]client.Product](t, run("product list --json").ok(t)))
	require.Regexp(t, `photos +2 +1 +none +1000 +500\n`, run("product quota photos --requests-per-second 500 --max-links 0").ok(t))

	reader := decoded[client.NewKey](t, run("key create --product photos --scope read --origin https://example.com --json").ok(t))
	require.Regexp(t, reader.Key.ID+` .* READ +https://example.com`, run("key list").ok(t))
	run("verify --key "+reader.Secret).fails(t, "ADMIN")
	run("key revoke " + reader.Key.ID).ok(t)
	run("key revoke "+reader.Key.ID).fails(t, "tagwell key list")
	run("verify --key "+reader.Secret).fails(t, "TAGWELL_KEY")

	job := strings.TrimSpace(run("product delete photos --no-wait").ok(t))
	require.Contains(t, run("job --operator "+job).ok(t), "DONE")
	require.Equal(t, "[]\n", run("product list --json").ok(t))
}

func TestStoredTokenStaysOnThisMachine(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, gateway.OperatorTokenFile), []byte("secret"), 0o600))
	for url, want := range map[string]string{
		"http://localhost:1": "secret", "http://[::1]": "secret", "https://tags.example.com": "", "http://127.0.0.1.example.com": "",
	} {
		token, err := (&connection{url: url, folder: folder}).operatorToken()
		require.NoError(t, err)
		require.Equal(t, want, token, url)
	}
}

func TestSynonymCommandsMergeListAndRemove(t *testing.T) {
	s := newShell(t)
	s.pipe("item,tag,time\np1,JS,2024-03-04\n", "import", "-").ok(t)
	require.Equal(t, "DONE", decoded[client.Job](t, s.run("synonym", "add", "js", "javascript", "--json").ok(t)).State)
	require.Contains(t, s.exported(), `{"item":"p1","tag":"javascript","at":"2024-03-04T00:00:00.000Z"}`)
	s.run("synonym", "add", "javascript", "js").fails(t, "javascript")
	require.Equal(t, "FROM  TO\njs    javascript\n", s.run("synonym", "list").ok(t))
	s.run("synonym", "remove", "js").ok(t)
	s.run("synonym", "remove", "js").fails(t, "not a synonym")
}

func TestMistakesFailAndNameTheFix(t *testing.T) {
	for line, fix := range map[string]string{
		"import":                              "missing FILE",
		"import links.csv":                    "TAGWELL_KEY",
		"import --colour":                     "tagwell import --help",
		"product lst --json":                  "create, list, quota, delete",
		"product list --data " + t.TempDir():  "TAGWELL_OPERATOR_TOKEN",
		"export photos.jsonl":                 "tagwell export > FILE",
		"key list":                            "--product",
		"key create --key k --scopes all":     "suggest, read",
		"export --key k --format xml":         "jsonl or csv",
		"export --key k --url localhost:8080": "http://127.0.0.1:8080",
	} {
		execute(t, "", strings.Fields(line)...).fails(t, fix)
	}
	t.Setenv("TAGWELL_DRY_RUN", "perhaps")
	execute(t, "", "import", "-").fails(t, "TAGWELL_DRY_RUN")
}

func TestUnknownJobIsNotSaidToGoOn(t *testing.T) {
	got := newShell(t).run("job", "nonesuch")
	got.fails(t, "there is no job")
	require.NotContains(t, got.stderr, "goes on")
}

func TestVersionIsACommandAndAFlag(t *testing.T) {
	require.Equal(t, execute(t, "", "--version").ok(t), execute(t, "", "version").ok(t))
}

func TestStoppedServerIsReportedAtOnce(t *testing.T) {
	s := newShell(t)
	s.Stop()
	s.pipe("item,tag\np,a\n", "import", "-").fails(t, "tagwell serve")
}

func TestEveryCommandHasExamples(t *testing.T) {
	var walk func(*cobra.Command)
	walk = func(cmd *cobra.Command) {
		require.Contains(t, cmd.Example, cmd.CommandPath())
		for _, child := range cmd.Commands() {
			walk(child)
		}
	}
	walk(newRootCommand())
}

func TestShellCompletesFlagValues(t *testing.T) {
	require.Contains(t, execute(t, "", "__complete", "export", "--format", "").ok(t), "csv\n")
}

func TestTextCannotCommandTheTerminal(t *testing.T) {
	require.Equal(t, `\x1b[2J\r\n\u009b\u202e\xff`+"👩\u200d🚀 é", printable("\x1b[2J\r\n\u009b\u202e\xff👩\u200d🚀 é"))
}
