package wire_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"tagwell/problem"
	"tagwell/transfer/wire"
)

func TestEveryKindSurvivesBothEncodings(t *testing.T) {
	var decoder wire.Decoder
	for _, want := range []wire.Record{
		{Kind: wire.Tag, Item: "007", Name: "12\" \\ \n👩\u200d🚀", At: 1709510400007, Timed: true},
		{Kind: wire.Tag, Item: "p", Name: "a", Timed: true},
		{Kind: wire.User, Item: "p", Name: "ana"},
		{Kind: wire.Synonym, Name: "js", To: "javascript"},
		{Kind: wire.Search, Name: "apple pie", Count: 3, By: "ana", At: 5, Timed: true},
		{Kind: wire.History, Search: `{"text":"a"}`},
		{Kind: wire.Blocked, Name: "a"},
		{Kind: wire.Header, Version: wire.Version},
		{Kind: wire.End, Count: 8},
		{Kind: wire.Failure, Failure: problem.New(problem.Unavailable, "away")},
	} {
		for _, line := range [][]byte{want.Append(nil), want.AppendCompact(nil)} {
			var got wire.Record
			require.NoError(t, decoder.Decode(line, &got))
			require.Equal(t, want, got)
		}
	}
}

func TestDoubtfulLineIsRefusedWithItsCause(t *testing.T) {
	var decoder wire.Decoder
	for line, cause := range map[string]string{
		`{"item":"p","tag":"a","time":1}`:     `unknown field "time"`,
		`{"item":"p","tag":"a","user":"ana"}`: "a line of its own",
		`{"item":"p"}`:                        `"item" and "tag"`,
		`{"item":"p","tag":"a","tag":"b"}`:    "twice",
		`{"item":"p","tag":"a","at":"today"}`: "RFC 3339",
		`{"item":"p","tag":null}`:             "strings",
		`{"type":"note"}`:                     `type "note" is unknown`,
		`{"item":"p","tag":"a",}`:             "bad JSON at byte",
	} {
		err := decoder.Decode([]byte(line), new(wire.Record))
		require.ErrorContains(t, err, cause)
		require.Equal(t, problem.BadInput, problem.CodeOf(err))
	}
}

// BenchmarkDecodeLink is the gateway's work for one link, before it is cleaned.
func BenchmarkDecodeLink(b *testing.B) {
	line := (&wire.Record{Kind: wire.Tag, Item: "item0012345", Name: "golden hour", At: 1709510400007, Timed: true}).AppendCompact(nil)
	var decoder wire.Decoder
	var r wire.Record
	b.ReportAllocs()
	for b.Loop() {
		if err := decoder.Decode(line, &r); err != nil {
			b.Fatal(err)
		}
	}
}
