package acceptance

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

func skipUnlessInstalling(t *testing.T) {
	t.Helper()
	if os.Getenv("TAGWELL_TEST_INSTALL") == "" {
		t.Skip("builds from scratch: set TAGWELL_TEST_INSTALL=1")
	}
}

// freshClone has only what is committed.
func freshClone(t *testing.T) string {
	t.Helper()
	clone := filepath.Join(t.TempDir(), "tagwell")
	output(t, command("", nil, "git", "clone", "--quiet", "file://"+checkout, clone))
	return clone
}

func TestProgramFromAnArchiveRunsItsMainJob(t *testing.T) {
	skipUnlessInstalling(t)
	dist := t.TempDir()
	settings := []string{"VERSION=v1.2.3", "DIST=" + dist, "PLATFORMS=" + runtime.GOOS + "/" + runtime.GOARCH}
	output(t, command(checkout, settings, "make", "dist"))

	name := "tagwell_v1.2.3_" + runtime.GOOS + "_" + runtime.GOARCH
	require.Equal(t, name+".tar.gz: OK", output(t, command(dist, nil, "shasum", "-a", "256", "-c", "SHA256SUMS")))
	output(t, command(dist, nil, "tar", "-xzf", name+".tar.gz"))
	program := filepath.Join(dist, name, "tagwell")
	require.Contains(t, output(t, command(dist, nil, program, "--version")), "v1.2.3")
	t.Chdir(t.TempDir())
	checkMainJob(t, program)
}

func TestProgramInstalledFromACloneRunsItsMainJob(t *testing.T) {
	skipUnlessInstalling(t)
	clone, bin := freshClone(t), t.TempDir()
	output(t, command(clone, []string{"GOBIN=" + bin}, "go", "install", "./cmd/tagwell"))
	require.NoError(t, os.RemoveAll(clone))
	t.Chdir(t.TempDir())
	checkMainJob(t, filepath.Join(bin, "tagwell"))
}

func checkMainJob(t *testing.T, program string) {
	s := serve(t, program)
	key := s.tagwell(t, "", "product", "create", "photos")
	links := "item,tag,tagged_at\np1,Sunset,2024-01-05\np1,Beach,2024-01-05\np2,sunset,2024-03-09\n"
	require.NoError(t, os.WriteFile(filepath.Join(s.dir, "links.csv"), []byte(links), 0o600))
	s.tagwell(t, key, "import", "links.csv")

	s.Stop()
	require.NoError(t, s.Restart(t.Context()))
	require.JSONEq(t, `{
		"item": {"tags": [{"name": "beach"}, {"name": "sunset"}]},
		"tag": {"itemCount": 2, "items": {"nodes": [{"id": "p2"}, {"id": "p1"}]}}
	}`, string(s.query(t, key, `{ item(id: "p1") { tags { name } } tag(name: "SUNSET") { itemCount items { nodes { id } } } }`)))
	require.Contains(t, s.tagwell(t, key, "export"), `"beach"`)
	require.Contains(t, s.tagwell(t, key, "completion", "bash"), "__start_tagwell")
}
