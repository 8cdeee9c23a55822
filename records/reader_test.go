package records_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"tagwell/records"
	"tagwell/transfer/wire"
)

// outcome is all that a file gave.
type outcome struct {
	records  []wire.Record
	lines    []int
	refused  []string
	warnings []string
	err      error
}

func (o *outcome) Record(line int, r *wire.Record) error {
	o.records, o.lines = append(o.records, *r), append(o.lines, line)
	return nil
}

func (o *outcome) Refuse(line int, _ wire.Kind, cause error) error {
	o.refused = append(o.refused, fmt.Sprintf("line %d: %v", line, cause))
	return nil
}

func readFrom(input io.Reader, content records.Content, options records.Options) *outcome {
	o := new(outcome)
	var reader *records.Reader
	if reader, o.err = records.Open(input, content, options); o.err == nil {
		o.err = reader.Read(o)
		o.warnings = reader.Warnings
	}
	return o
}

func readLinks(file string, options records.Options) *outcome {
	return readFrom(strings.NewReader(file), records.Links, options)
}

func (o *outcome) requireExactly(t *testing.T, want ...wire.Record) {
	t.Helper()
	require.NoError(t, o.err)
	require.Empty(t, o.refused)
	require.Equal(t, want, o.records)
}

func (o *outcome) requireOneRefusal(t *testing.T, parts ...string) {
	t.Helper()
	require.NoError(t, o.err)
	require.Len(t, o.refused, 1)
	for _, part := range parts {
		require.Contains(t, o.refused[0], part)
	}
}

func tag(item, name string) wire.Record  { return wire.Record{Kind: wire.Tag, Item: item, Name: name} }
func user(item, name string) wire.Record { return wire.Record{Kind: wire.User, Item: item, Name: name} }

func at(r wire.Record, ms int64) wire.Record {
	r.At, r.Timed = ms, true
	return r
}

func column(role records.Role, header string) records.Options {
	return records.Options{Columns: map[records.Role]string{role: header}}
}

func gzipped(t *testing.T, text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, text)
	require.NoError(t, errors.Join(err, w.Close()))
	return packed.String()
}

const (
	march4 = 1709510400000
	plain  = "item,tag,date\n007,café,2024-03-04\n7,\"Paris, Texas\",2024-03-04\n"
)

func TestEveryWayOfSavingGivesTheSameLinks(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	require.NoError(t, err)
	for name, file := range map[string]string{
		"plain":             plain,
		"gzip":              gzipped(t, plain),
		"UTF-16":            utf16,
		"BOM and CRLF":      "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR":                strings.ReplaceAll(plain, "\n", "\r"),
		"no last line end":  strings.TrimSpace(plain),
		"semicolons":        "sep=;\nItem ID;Tag Name;Tagged At\n007;café;04.03.2024\n7;Paris, Texas;4.3.2024\n",
		"tabs":              "timestamp\tNAME\ttaggable_id\n1709510400\tcafé\t007\n1709510400000\tParis, Texas\t7\n",
		"title":             "Tags\nItems, tags\n,,\n" + plain,
		"empty rows":        "\n\nitem,tag,date,\n\n007,café,2024-03-04,\n , ,\n7,\"Paris, Texas\",2024-03-04\n,,,\n",
		"spaces":            "postId , tag , creationDate\n 007 , café , 2024-03-04\n7, \"Paris, Texas\", 2024-03-04\n",
		"joined files":      "item,tag,date\n007,café,2024-03-04\n\ufeffitem,tag,date\n7,\"Paris, Texas\",2024-03-04\n",
		"psql":              " id | photo_id | tag | created_at\n----+----\n 1 | 007 | café | 2024-03-04 01:00:00+01\n 2 | 7 | Paris, Texas | 2024-03-04 00:00:00+00\n(2 rows)\n",
		"mysql":             "+---+\n| item | tag | date |\n+---+\n| 007 | café | 2024-03-04 |\n| 7 | Paris, Texas | 2024-03-04 |\n+---+\n2 rows in set (0.00 sec)\n",
		"Markdown":          "| item | tag | date |\n|:--|---|--:|\n| 007 | café | 2024-03-04 |\n| 7 | Paris, Texas | 2024-03-04 |\n",
		"fenced JSON Lines": "```jsonl\n// two links\n" + `{"item":"007","tag":"café","at":"2024-03-04"}` + "\n # next\n" + `{"item":7,"tag":"Paris, Texas","at":"2024-03-04"}` + "\n```\n",
		"text formula":      "item,tag,date\n=\"007\",café,2024-03-04\n7,\"Paris, Texas\",2024-03-04\n",
		"long other cell":   "item,body,tag,date\n007,\"one,\n\ntwo \"\"2\"\"\",café,2024-03-04\n7,,\"Paris, Texas\",2024-03-04\n",
		"JSON Lines":        `{"itemId":"007","tag":"caf\u00e9","at":"2024-03-04","x":{"tag":1}}` + "\n\n" + `{"AT":1709510400,"Tags":["Paris, Texas"],"item_id":7}`,
	} {
		t.Run(name, func(t *testing.T) {
			for _, input := range []io.Reader{strings.NewReader(file), iotest.OneByteReader(strings.NewReader(file))} {
				readFrom(input, records.Links, records.Options{}).requireExactly(t, at(tag("007", "café"), march4), at(tag("7", "Paris, Texas"), march4))
			}
		})
	}
}

func TestBadRowIsRefusedWithItsLineAndTheRestIsRead(t *testing.T) {
	for row, cause := range map[string]string{
		"p2,Paris, Texas,2024-03-04": "double quotes",
		`p2,"never closed,`:          "quoted cell",
		"p2,caf\xe9,":                "--encoding",
		"p2,b,03/04/2024":            "--time-format day-first",
		"p2,b,yesterday":             "is not a time",
		"p2,,":                       "no tag",
		",b,":                        "no item id",
		"1.23457E+15,b,":             "rounded by a spreadsheet",
	} {
		t.Run(row, func(t *testing.T) {
			got := readLinks("item,tag,time\r\n\r\np1,a,\r\n"+row+"\r\np3,c,\r\np4,\"d\",\r\n", records.Options{})
			got.requireOneRefusal(t, "line 4: ", cause)
			require.Equal(t, []wire.Record{tag("p1", "a"), tag("p3", "c"), tag("p4", "d")}, got.records)
			require.Equal(t, []int{3, 5, 6}, got.lines)
		})
	}
}

func TestTwoStrayQuotesDoNotSwallowTheRowsBetweenThem(t *testing.T) {
	got := readLinks("item,tag\np1,\"a\np2,b\np3,12\"\n", records.Options{})
	got.requireOneRefusal(t, "line 2: ")
	require.Equal(t, []wire.Record{tag("p2", "b"), tag("p3", `12"`)}, got.records)
}

func TestQuotesInUnquotedCellsAreText(t *testing.T) {
	readLinks("item\ttag\np1\t\"the\" end\np2\t12\" vinyl\n", records.Options{}).requireExactly(t, tag("p1", `"the" end`), tag("p2", `12" vinyl`))
}

func TestEncodingFlagReadsOtherEncodings(t *testing.T) {
	readLinks("item,tag\np1,caf\xe9\n", records.Options{Encoding: "windows-1252"}).requireExactly(t, tag("p1", "café"))
	readLinks("item,tag\np1,caf\xe9\n", records.Options{Encoding: "utf-8"}).requireOneRefusal(t, "not UTF-8")
}

func TestUnusableFileIsRefusedWithTheFix(t *testing.T) {
	for file, fix := range map[string]string{
		"\n \n":                            "empty",
		"PK\x03\x04...":                    "CSV UTF-8",
		"[\n{\"item\":1}]":                 "jq -c",
		"{\n\"item\": 1\n}":                "one whole {...} on each line",
		"i\x00t\x00":                       "--encoding utf-16le",
		"p1,sunset\n":                      "--no-header",
		"tag_id,tag_name\n1,a\n":           "--item-column",
		"id,shop_id,tag\n1,2,a\n":          "choose one with --item-column",
		"item,tag,date,time\n":             "choose one with --time-column",
		"item,tag,tag\np1,a,b\n":           "choose one with --tag-column",
		"Id,SourceTagName,TargetTagName\n": "tagwell synonym import",
		"Date\tQuery\n":                    "tagwell query import",
		"item,user,Stichwort\n":            "--tag-column none",
		"item,colour\np1,yellow\n":         "--tag-column",
	} {
		got := readLinks(file, records.Options{})
		require.ErrorContains(t, got.err, fix, "%q", file)
		require.Empty(t, got.records)
	}
	require.ErrorContains(t, readLinks(plain, column(records.Time, "wen")).err, `--time-column "wen" is not among "item", "tag", "date"`)
}

func TestCutGzipFailsWithoutGivingHalfARow(t *testing.T) {
	var file strings.Builder
	file.WriteString("item,tag\n")
	for i := range 20000 {
		fmt.Fprintf(&file, "p%d,whole\n", i*7919)
	}
	packed := gzipped(t, file.String())
	for cut := len(packed) / 2; cut < len(packed)/2+10; cut++ {
		got := readLinks(packed[:cut], records.Options{})
		require.ErrorContains(t, got.err, "cut short")
		require.Empty(t, got.refused)
		require.Equal(t, "whole", got.records[len(got.records)-1].Name)
	}
}

func TestColumnsCanBeChosenByHeaderOrPosition(t *testing.T) {
	options := records.Options{Columns: map[records.Role]string{records.Item: "Nr.", records.Tag: "3", records.User: records.None}}
	readLinks("nr,owner,Stichwort\np1,ana,a\n", options).requireExactly(t, tag("p1", "a"))
	readLinks("p1;a;2024-03-04\n", records.Options{NoHeader: true}).requireExactly(t, at(tag("p1", "a"), march4))
	options = records.Options{NoHeader: true, Delimiter: " ", Columns: map[records.Role]string{records.Item: "2", records.User: "1"}}
	readLinks("ana p1\n", options).requireExactly(t, user("p1", "ana"))
}

func TestPositionsAloneDoNotTurnTheFirstRowIntoAHeader(t *testing.T) {
	options := records.Options{Columns: map[records.Role]string{records.Item: "1", records.Tag: "2"}}
	require.ErrorContains(t, readLinks("p1,a\np2,b\n", options).err, "line 1: this may be a header or the first row; if it is a row, add --no-header")
	readLinks("nr,tag\np1,a\n", options).requireExactly(t, tag("p1", "a"))
}

func TestFileWithNoHeaderKeepsItsOrderBesideAColumnThatIsOff(t *testing.T) {
	options := column(records.Time, records.None)
	options.NoHeader = true
	readLinks("{6B29FC40},a,soon\n", options).requireExactly(t, tag("{6B29FC40}", "a"))
}

func TestLinesAboveTheHeaderAreOwnedUpTo(t *testing.T) {
	reader, err := records.Open(strings.NewReader("flu\napple pie\nsearch\nkiwi\n"), records.Searches, records.Options{})
	require.NoError(t, err)
	require.Contains(t, reader.Describe(), "leaving out what is above the header on line 3")
}

func TestDashesAreANameBelowTheFirstRow(t *testing.T) {
	readLinks("#,item,tag\n{1},p1,---\n-,--,---\n", records.Options{}).requireExactly(t, tag("p1", "---"), tag("--", "---"))
}

func TestUserRepeatedBesideEachTagIsReadOnce(t *testing.T) {
	readLinks("postId,tag,ownerUserId\n1,a,8\n1,b,8\n2,null,NULL\n3,\\N,8\n", records.Options{}).
		requireExactly(t, tag("1", "a"), user("1", "8"), tag("1", "b"), tag("2", "null"), user("3", "8"))
}

func TestItemsOfTwoTypesAreNotMixed(t *testing.T) {
	const file = "taggable_id,taggable_type,name\n7,Post,a\n7,Photo,b\n"
	readLinks(file, records.Options{}).requireOneRefusal(t, "line 3: ", `--item-type-column "taggable_type"`)
	readLinks(file, column(records.ItemType, "taggable_type")).requireExactly(t, tag("Post:7", "a"), tag("Photo:7", "b"))
}

func TestCellOfSeveralTags(t *testing.T) {
	for cell, separator := range map[string]string{
		`a | b, c |`:      "|",
		`a, "b, c"`:       ",",
		`a::b, c`:         "::",
		`["a","b, c"]`:    records.Array,
		`['a', 'b, c']`:   records.Array,
		`{a,NULL,"b, c"}`: records.Array,
		`<a><b, c>`:       records.Array,
	} {
		file := "id\ttags\np0\t\np1\t" + cell + "\n"
		readLinks(file, records.Options{TagSeparator: separator}).requireExactly(t, tag("p1", "a"), tag("p1", "b, c"))
		readLinks(file, records.Options{TagSeparator: records.None}).requireExactly(t, tag("p1", cell))
		readLinks(file, records.Options{}).requireOneRefusal(t, "line 3: ", "--tag-separator")
	}
}

func TestJSONKeepsIdsAsWrittenAndFindsLateKeys(t *testing.T) {
	got := readLinks(strings.Repeat(`{"id":12345678901234567890,"tags":[]}`+"\n", 60)+`{"id":12345678901234567891,"tags":["a",2024],"owner":" ana"}`, records.Options{})
	got.requireExactly(t, tag("12345678901234567891", "a"), tag("12345678901234567891", "2024"), user("12345678901234567891", " ana"))
}

func TestBadJSONLineIsRefused(t *testing.T) {
	for line, cause := range map[string]string{
		`{"item":"p","tag":"a"`:             "does not end",
		`{"item":"p","tag":"a"},`:           "follows",
		`{"item":"p","tag":"a","tag":"b"}`:  "twice",
		`{"item":{"$oid":"p"},"tag":"a"}`:   "as a string",
		`{"item":"p","tag":"\ud83d"}`:       "surrogate",
		"{\"item\":\"p\",\"tag\":\"\xe9\"}": "--encoding",
		`"p"`:                               "not a JSON object",
	} {
		readLinks(`{"item":"p","tag":"a"}`+"\n"+line, records.Options{}).requireOneRefusal(t, "line 2: ", cause)
	}
}

func TestOnlyApprovedSynonymsAreRead(t *testing.T) {
	const file = "Id,SourceTagName,TargetTagName,ApprovedByUserId,ApprovalDate\n1,js,javascript,,2010-07-14\n2,roo,spring-roo,,\n"
	js, roo := wire.Record{Kind: wire.Synonym, Name: "js", To: "javascript"}, wire.Record{Kind: wire.Synonym, Name: "roo", To: "spring-roo"}
	read := func(file string, options records.Options) *outcome {
		return readFrom(strings.NewReader(file), records.Synonyms, options)
	}
	read(file, records.Options{}).requireExactly(t, js)
	read(file, column(records.Approved, records.None)).requireExactly(t, js, roo)
	read("tag,synonym\njavascript,js\n", records.Options{}).requireExactly(t, js)
	read("tag,canonical\njs,javascript\n", records.Options{}).requireExactly(t, js)
}

func TestSearchCounts(t *testing.T) {
	read := func(file string) *outcome {
		return readFrom(strings.NewReader(file), records.Searches, records.Options{})
	}
	search := func(text string, n int64) wire.Record { return wire.Record{Kind: wire.Search, Name: text, Count: n} }
	read("Date\tQuery\tPopularityScore\n2020-01-01\tflu\t15\n").requireExactly(t, search("flu", 1))
	read("query\nparis, texas\n").requireExactly(t, search("paris, texas", 1))
	for _, count := range []string{"1234", "1,234", "1.234", "1\u00a0234", "1234.0", "1.234E+03"} {
		read("query;count\nflu;"+count).requireExactly(t, search("flu", 1234))
	}
	for _, count := range []string{"", "-1", "1.5", "NaN", "1e30"} {
		read("query;count\nflu;"+count).requireOneRefusal(t, "whole number")
	}
}

func TestLikelyMistakesGetAWarning(t *testing.T) {
	got := readLinks("item,tag,user\np1,a,8.0\np2,a,9.0\nTotal,2,\n", records.Options{})
	got.requireExactly(t, tag("p1", "a"), user("p1", "8.0"), tag("p2", "a"), user("p2", "9.0"), tag("Total", "2"))
	require.Len(t, got.warnings, 2)
	require.Contains(t, got.warnings[0], `line 2: ids are text, so "8.0"`)

	require.Contains(t, readLinks("item\ttag\np1\t[\"a\",\"b\"]\n", records.Options{}).warnings[0], "--tag-separator array")

	got = readFrom(strings.NewReader("query,count\ntotal,3\nflu,4\nTotal,7\n"), records.Searches, records.Options{})
	require.Equal(t, []int{2, 3}, got.lines)
	require.Len(t, got.warnings, 1)
}

func FuzzReaderGivesValidRecordsInLineOrder(f *testing.F) {
	f.Add(plain, "")
	f.Add("id,tags\n1,\"a\n2,\"{\"\"b\"\"}\"\n", records.Array)
	f.Add(`{"item":1,"tags":["a"],"at":"1/2/24"}`, ",")
	f.Fuzz(func(t *testing.T, file, separator string) {
		got := readLinks(file, records.Options{TagSeparator: strings.ToValidUTF8(separator, "")})
		for i, r := range got.records {
			var back wire.Record
			require.NoError(t, new(wire.Decoder).Decode(r.AppendCompact(nil), &back))
			require.Equal(t, r, back)
			require.GreaterOrEqual(t, got.lines[i], got.lines[max(i-1, 0)])
		}
	})
}

type encodingSink struct{ line []byte }

func (s *encodingSink) Record(_ int, r *wire.Record) error {
	s.line = r.AppendCompact(s.line[:0])
	return nil
}

func (*encodingSink) Refuse(_ int, _ wire.Kind, cause error) error { return cause }

// BenchmarkReadLinks is the client's work for one link.
func BenchmarkReadLinks(b *testing.B) {
	for name, layout := range map[string]string{
		"csv":    "item%07d,tag-%d,2024-03-04T10:%02d:00Z\n",
		"sql":    "item%07d,tag-%d,2024-03-04 10:%02d:00.123\n",
		"quoted": "\"item%07d\",\"tag-%d\",\"17095104%02d\"\n",
		"jsonl":  `{"item":"item%07d","tag":"tag-%d","at":"2024-03-04T10:%02d:00Z"}` + "\n",
	} {
		b.Run(name, func(b *testing.B) {
			var file bytes.Buffer
			if name != "jsonl" {
				file.WriteString("item,tag,at\n")
			}
			for i := range b.N {
				fmt.Fprintf(&file, layout, i/5, i%20000, i%60)
			}
			b.ReportAllocs()
			b.ResetTimer()
			reader, err := records.Open(&file, records.Links, records.Options{})
			require.NoError(b, err)
			require.NoError(b, reader.Read(new(encodingSink)))
		})
	}
}
