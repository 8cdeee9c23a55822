package records_test

import (
	"bytes"
	"encoding/csv"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"tagwell/records"
	"tagwell/transfer/wire"
)

const export = `{"type":"tagwell-export","version":1}
{"type":"synonym","from":"js","to":"javascript"}
{"item":"p1","tag":"javascript","at":"1970-01-01T00:00:00.001Z"}
{"type":"end","records":2}
`

func TestExportIsReadWhole(t *testing.T) {
	synonym, link := wire.Record{Kind: wire.Synonym, Name: "js", To: "javascript"}, at(tag("p1", "javascript"), 1)
	readLinks(export+export, records.Options{}).requireExactly(t, synonym, link, synonym, link)
}

func TestStoredExportOfVersion1IsRead(t *testing.T) {
	stored, err := os.ReadFile("../transfer/testdata/export-v1.jsonl")
	require.NoError(t, err)
	got := readLinks(string(stored), records.Options{})
	require.NoError(t, got.err)
	var again []byte
	for _, r := range got.records {
		again = r.Append(again)
	}
	require.Equal(t, strings.Join(strings.SplitAfter(string(stored), "\n")[1:9], ""), string(again))
}

func TestExportCutAnywhereIsNoticed(t *testing.T) {
	for cut := range len(export) - 1 {
		require.Error(t, readLinks(export[:cut], records.Options{}).err, "%q", export[:cut])
	}
	lines := strings.SplitAfter(export, "\n")
	require.ErrorContains(t, readLinks(lines[0]+lines[1]+lines[2], records.Options{}).err, "cut short")
	require.ErrorContains(t, readLinks(lines[0]+lines[1]+lines[3], records.Options{}).err, "counts 2")
}

func TestNewerExportIsRefusedBeforeAnyRecord(t *testing.T) {
	got := readLinks(strings.Replace(export, `"version":1`, `"novelty":true,"version":2`, 1), records.Options{})
	require.ErrorContains(t, got.err, "upgrade Tagwell")
	require.Empty(t, got.records)
}

func TestCSVExportHasNoFormulaAndReadsBackTheSame(t *testing.T) {
	pieces := []string{"=", "+", "-", "@", "＝", "'", `"`, ",", ";", " ", "\u00a0", "a", "007", "NULL", `\N`, "1.5E+10", `="1"`, "{a}", "|", "é"}
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string {
		var s string
		for range 1 + random.IntN(3) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	var file bytes.Buffer
	var want []wire.Record
	w := records.NewLinkWriter(&file)
	for i := range 5000 {
		link := at([]func(string, string) wire.Record{tag, user}[i%2](text(), text()), random.Int64N(march4))
		want = append(want, link)
		require.NoError(t, w.Write(&link))
	}
	require.NoError(t, w.Flush())

	readLinks(file.String(), records.Options{}).requireExactly(t, want...)
	rows, err := csv.NewReader(&file).ReadAll()
	require.NoError(t, err)
	for _, row := range rows {
		for _, cell := range row {
			require.False(t, strings.IndexAny(strings.TrimSpace(cell), "=+-@＝") == 0, "%q", cell)
		}
	}
}

func TestApostrophesInOtherFilesAreText(t *testing.T) {
	readLinks("item,tag\np1,'-'\n", records.Options{}).requireExactly(t, tag("p1", "'-'"))
}
