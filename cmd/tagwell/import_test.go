package main

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"tagwell/client"
	"tagwell/gateway/gatewaytest"
	"tagwell/names"
	"tagwell/storage/storetest"
	"tagwell/suggest"
	"tagwell/transfer/wire"
)

func TestBadRowsAreReportedAndTheRestLoadsOnce(t *testing.T) {
	s := newShell(t)
	const file = "Item ID;Tag;Tagged At\np1;Sunset;04.03.2024\np2;\x1b[2J;\np3;beach;03/04/2024\np1;sunset;01.01.2020\n"
	dry := s.pipe(file, "import", "-", "--dry-run")
	dry.fails(t, "line 3: ")
	require.Contains(t, dry.stdout, "2 valid, 2 refused")

	got := s.pipe(file, "import", "-")
	got.fails(t, "refused 2 records")
	require.Equal(t, "tag links: 1 added, 1 already there, 2 refused\n", got.stdout)
	require.Regexp(t, `line 3: .*control.*\n.*line 4: .*--time-format`, got.stderr)
	require.NotContains(t, got.stderr, "\x1b")

	require.Equal(t, "tag links: 1 added, 2 already there, 1 refused\n", s.pipe(file, "import", "-", "--time-format", "day-first").stdout)
	require.Equal(t, []string{"", "p1,sunset,,2024-03-04T00:00:00.000Z", "p3,beach,,2024-04-03T00:00:00.000Z", "\ufeffitem,tag,user,tagged_at"}, s.exported("--format", "csv"))
}

func TestInterruptEndsAnImportThatWaitsForInput(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	stdin, typed := io.Pipe()
	defer typed.Close()
	go func() {
		defer interrupt()
		_, _ = io.WriteString(typed, "item,tag\n") // returns once the import is reading
	}()
	root := newRootCommand()
	root.SetArgs([]string{"import", "-", "--key", "k", "--url", newShell(t).URL()})
	root.SetIn(stdin)
	require.Equal(t, 130, reportFailure(io.Discard, root.ExecuteContext(ctx)))
}

var awkwardNames = []string{
	"street art", "crème", "カメラ", "ılık", "κοσμος", "maße", "☕", "👩\u200d🚀", "کتاب\u200cها", "f#", "g++", ".net", "null", "nan",
	"ac/dc", "paris, texas", `12" vinyl`, "5%", "5%25", "{a}", "a:2024-01", "=1+1", "-", "@ana", "'90s", "'=", `\n`, "a;b", "tag",
}

// fill gives the product some of everything, with lists long enough to be sharded.
func (s shell) fill() {
	t, random := s.t, rand.New(rand.NewPCG(7, 7))
	var file []byte
	ids := []string{"007", "7", " padded ", "NULL", "=A1", "1.5E+10", "item"}
	for i := range 600 {
		link := wire.Record{Kind: wire.Tag, Item: fmt.Sprint("p", i), Name: "big", At: 1.7e12 + random.Int64N(1e10), Timed: true}
		file = link.Append(file)
		link.Item, link.Name = ids[i%len(ids)], awkwardNames[i%len(awkwardNames)]
		file = link.Append(file)
		link.Kind, link.Name = wire.User, ids[random.IntN(len(ids))]
		file = link.Append(file)
	}
	file = (&wire.Record{Kind: wire.Blocked, Name: "quokka"}).Append(file)
	require.Equal(t, http.StatusOK, s.Do(t, s.key, http.MethodPost, wire.ImportPath, string(file)).Status)
	s.pipe("from,to\nlarge,big\nnan,null pointer\n", "synonym", "import", "-").ok(t)
	s.pipe("query,count\napple pie,40\nrare,2\n", "query", "import", "-").ok(t)
	require.Equal(t, http.StatusAccepted, s.Do(t, s.key, http.MethodPost, "/api/v1/queries", `{"query":"apple tart","user":"u1"}`).Status)
}

func requireMoveChangesNothing(t *testing.T, from, to shell) {
	t.Helper()
	to.pipe(from.run("export").ok(t), "import", "-").ok(t)
	require.Equal(t, from.exported(), to.exported())
	require.Contains(t, to.run("verify").ok(t), "0 problems")
}

func TestExportThenImportChangesNothing(t *testing.T) {
	s := newShell(t)
	s.fill()
	export := s.run("export").ok(t)
	for _, name := range append(slices.Clone(awkwardNames), "apple tart", "quokka", "large", " padded ") {
		require.Contains(t, export, `"`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name)+`"`)
	}
	t.Run("to more partitions", func(t *testing.T) { requireMoveChangesNothing(t, s, s.withNewProduct(5)) })
	t.Run("to a cluster and back", func(t *testing.T) {
		cluster := shell{t: t, Gateway: gatewaytest.Start(t, gatewaytest.OnRedis(storetest.ClusterURL(t)))}.withNewProduct(4)
		requireMoveChangesNothing(t, s, cluster)
		requireMoveChangesNothing(t, cluster, s.withNewProduct(1))
	})
	t.Run("as CSV", func(t *testing.T) {
		to := s.withNewProduct(1)
		to.pipe(s.run("export", "--format", "csv").ok(t), "import", "-").ok(t)
		notLink := func(line string) bool { return !strings.HasPrefix(line, `{"item"`) }
		require.Equal(t, slices.DeleteFunc(s.exported(), notLink), slices.DeleteFunc(to.exported(), notLink))
	})
	t.Run("cut short", func(t *testing.T) { s.pipe(export[:len(export)/2], "import", "-").fails(t, "cut short") })
}

func sharedFile(t *testing.T, name string) string {
	path := filepath.Join("..", "..", "..", "shared", "data", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("needs %s", path)
	}
	return path
}

func sharedRows(t *testing.T, name string, delimiter rune) [][]string {
	file, err := os.Open(sharedFile(t, name))
	require.NoError(t, err)
	defer file.Close()
	table := csv.NewReader(file)
	table.Comma = delimiter
	rows, err := table.ReadAll()
	require.NoError(t, err)
	return rows[1:]
}

func (s shell) client() *client.Client {
	api, err := client.New(s.URL(), s.key)
	require.NoError(s.t, err)
	s.t.Cleanup(api.Close)
	return api
}

func TestRealApprovedSynonymsLoadAndResolve(t *testing.T) {
	rows, s := sharedRows(t, "so-tag-synonyms.csv", ','), newShell(t)
	product := s.NewProduct(t)
	s.key = product.Key
	require.Contains(t, s.run("synonym", "import", sharedFile(t, "so-tag-synonyms.csv"), "--no-wait").ok(t), "4,503 added, 0 already there, 0 refused")
	for _, row := range rows {
		if from, to, approved := row[1], row[2], row[9] != ""; approved {
			resolved, err := s.Tagging.Resolve(t.Context(), product.ID, from)
			require.NoError(t, err)
			require.Equal(t, to, resolved)
		}
	}
	require.Len(t, decoded[[]client.Synonym](t, s.run("synonym", "list", "--json").ok(t)), 4503)
}

func TestRealSearchesCountAsTheirRowsHoweverOftenImported(t *testing.T) {
	rows, s := sharedRows(t, "bing-queries.tsv", '\t'), newShell(t)
	want, tooLong := map[string]int{}, int64(0)
	for _, row := range rows {
		if text, err := names.Query(row[1]); err == nil {
			want[text]++
		} else {
			tooLong++
		}
	}
	for range 2 {
		require.Equal(t, tooLong, decoded[loaded](t, s.run("query", "import", sharedFile(t, "bing-queries.tsv"), "--json").stdout).Refused)
	}
	got := map[string]int{}
	require.NoError(t, s.client().Export(t.Context(), false, func(_ []byte, r *wire.Record) error {
		if r.Kind == wire.History {
			search := decoded[suggest.Search](t, r.Search)
			for _, hour := range search.Imported {
				got[search.Text] += int(hour.Count)
			}
		}
		return nil
	}))
	require.Equal(t, want, got)
}

func TestRealNamesSurviveExportAndImport(t *testing.T) {
	// The plain names add nothing but time; the others are those that can break.
	odd := regexp.MustCompile(`[^a-z0-9-]|^-`)
	var file strings.Builder
	table := csv.NewWriter(&file)
	rows := slices.DeleteFunc(sharedRows(t, "goodbooks-tags.csv", ','), func(row []string) bool { return !odd.MatchString(row[1]) })
	require.NoError(t, table.WriteAll(append([][]string{{"item", "tag"}}, rows...)))

	s := newShell(t)
	s.pipe(file.String(), "import", "-").ok(t)
	links := s.run("export").ok(t)
	for _, row := range rows {
		name, err := names.Tag(row[1])
		require.NoError(t, err)
		require.True(t, strings.Contains(links, `"item":"`+row[0]+`","tag":"`+name+`"`), name)
	}
	for _, format := range []string{"jsonl", "csv"} {
		to := s.withNewProduct(1)
		to.pipe(s.run("export", "--format", format).ok(t), "import", "-").ok(t)
		require.Equal(t, s.exported(), to.exported())
	}
}
