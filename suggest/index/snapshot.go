package index

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"tagwell/names"
)

// A snapshot holds ranked terms and nothing of the trie, so it is small, and
// the trie can change without a new format:
//
//	snapshotMagic
//	the number of terms
//	for each: count, text, number of synonyms, synonyms
//	8 bytes: the XXH64 of all before
//
// Numbers are unsigned varints, and a text follows its length.
const (
	snapshotMagic = "tagwell suggestions 1\n"
	checksumSize  = 8
	minTermSize   = 4
)

// ErrDamaged marks a snapshot that must not be served.
var ErrDamaged = errors.New("damaged snapshot")

// Encode returns the snapshot of terms, which come from Ranking.Terms.
func Encode(terms []Term) []byte {
	out := binary.AppendUvarint([]byte(snapshotMagic), uint64(len(terms)))
	for _, t := range terms {
		out = binary.AppendUvarint(out, uint64(t.Count))
		out = appendText(out, t.Text)
		out = binary.AppendUvarint(out, uint64(len(t.Synonyms)))
		for _, synonym := range t.Synonyms {
			out = appendText(out, synonym)
		}
	}
	return binary.LittleEndian.AppendUint64(out, xxhash.Sum64(out))
}

func appendText(out []byte, text string) []byte {
	return append(binary.AppendUvarint(out, uint64(len(text))), text...)
}

// Checksum returns the checksum that a snapshot claims; Decode checks it.
func Checksum(snapshot []byte) uint64 {
	if len(snapshot) < checksumSize {
		return 0
	}
	return binary.LittleEndian.Uint64(snapshot[len(snapshot)-checksumSize:])
}

// Decode returns terms that are safe to Build, or ErrDamaged.
func Decode(snapshot []byte) ([]Term, error) {
	end := len(snapshot) - checksumSize
	if end < 0 || !bytes.HasPrefix(snapshot[:end], []byte(snapshotMagic)) {
		return nil, fmt.Errorf("%w: unknown format", ErrDamaged)
	}
	if xxhash.Sum64(snapshot[:end]) != Checksum(snapshot) {
		return nil, fmt.Errorf("%w: wrong checksum", ErrDamaged)
	}
	body := snapshot[len(snapshotMagic):end]
	d := decoder{body: body, texts: string(body)}
	terms := make([]Term, d.number(min(MaxTerms, uint64(len(body)/minTermSize))))
	size := 0
	for i := range terms {
		t := &terms[i]
		t.Count, t.Text = int64(d.number(math.MaxInt64)), d.text()
		for n := d.number(MaxTextBytes); n > 0 && !d.failed; n-- {
			t.Synonyms = append(t.Synonyms, d.text())
		}
		size += t.textBytes()
		if d.failed || size > MaxTextBytes || i > 0 && byRank(terms[i-1], *t) >= 0 {
			return nil, fmt.Errorf("%w: term %d is malformed or out of order", ErrDamaged, i)
		}
	}
	if d.failed || d.at != len(body) {
		return nil, fmt.Errorf("%w: wrong number of terms", ErrDamaged)
	}
	return terms, nil
}

type decoder struct {
	body   []byte
	texts  string // body again, for every text to share
	at     int
	failed bool
}

func (d *decoder) number(most uint64) uint64 {
	n, width := binary.Uvarint(d.body[d.at:])
	if width <= 0 || n > most {
		d.failed = true
		return 0
	}
	d.at += width
	return n
}

func (d *decoder) text() string {
	size := int(d.number(names.MaxNameLength * utf8.UTFMax))
	text := d.texts[d.at:min(d.at+size, len(d.texts))]
	if size == 0 || len(text) < size || !utf8.ValidString(text) || strings.IndexByte(text, 0) >= 0 {
		d.failed = true
	}
	d.at += len(text)
	return text
}
