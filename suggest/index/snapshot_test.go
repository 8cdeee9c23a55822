package index

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/cespare/xxhash/v2"
	"github.com/stretchr/testify/require"
)

var sampleTerms = []Term{term("javascript", 300, "js"), term("café au lait", 5)}

func sealed(body []byte) []byte {
	out := append([]byte(snapshotMagic), body...)
	return binary.LittleEndian.AppendUint64(out, xxhash.Sum64(out))
}

func TestStoredSnapshotStillOpens(t *testing.T) {
	stored := sealed([]byte("\x02\xac\x02\x0ajavascript\x01\x02js\x05\x0dcafé au lait\x00"))
	terms, err := Decode(stored)
	require.NoError(t, err)
	require.Equal(t, sampleTerms, terms)
	require.Equal(t, stored, Encode(terms))
}

func TestAnyCutOrChangedByteIsDamage(t *testing.T) {
	whole := Encode(sampleTerms)
	for i := range whole {
		_, err := Decode(whole[:i])
		require.ErrorIs(t, err, ErrDamaged)
		changed := slices.Clone(whole)
		changed[i] ^= 4
		_, err = Decode(changed)
		require.ErrorIs(t, err, ErrDamaged)
	}
}

var malformedBodies = map[string]string{
	"nothing":           "",
	"too many terms":    "\xff\xff\xff\xff\x0f",
	"too many synonyms": "\x01\x01\x01a\xff\xff\xff\x7f",
	"text past the end": "\x01\x01\x09ab",
	"empty text":        "\x01\x01\x00\x00\x00",
	"NUL in text":       "\x01\x01\x02a\x00\x00",
	"not UTF-8":         "\x01\x01\x01\xff\x00",
	"negative count":    "\x01\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x01a\x00",
	"out of order":      "\x02\x01\x01a\x00\x02\x01b\x00",
	"repeated term":     "\x02\x01\x01a\x00\x01\x01a\x00",
	"bytes left over":   "\x01\x01\x01a\x00\x00",
}

func TestMalformedSnapshotWithARightChecksumIsDamage(t *testing.T) {
	for name, body := range malformedBodies {
		_, err := Decode(sealed([]byte(body)))
		require.ErrorIs(t, err, ErrDamaged, name)
	}
}

// The input is sealed here, or hardly any would get past the checksum.
func FuzzSnapshot(f *testing.F) {
	for _, body := range malformedBodies {
		f.Add([]byte(body))
	}
	for _, terms := range [][]Term{sampleTerms, pastSearches(2 * leafSize)} {
		whole := Encode(terms)
		f.Add(whole[len(snapshotMagic) : len(whole)-checksumSize])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		terms, err := Decode(sealed(body))
		if err != nil {
			require.ErrorIs(t, err, ErrDamaged)
			return
		}
		again, err := Decode(Encode(terms))
		require.NoError(t, err)
		require.Equal(t, terms, again)

		x := Build(terms)
		for _, term := range terms[:min(len(terms), 5)] {
			require.NotEmpty(t, x.Search(nil, term.Text, MaxMatches))
			x.Without([]string{term.Text}).Search(nil, term.Text, MaxMatches)
		}
	})
}
