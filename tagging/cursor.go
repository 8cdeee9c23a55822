package tagging

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"

	"tagwell/problem"
)

// cursorKind is a cursor's first byte: the sort of list that it came from. A new
// layout needs new values.
type cursorKind byte

const (
	newestCursor cursorKind = iota + 1
	oldestCursor
	findCursor
	tagsCursor
	synonymsCursor
)

// cursor is a place in a list: the last row's sort key, and nothing that names
// a product or a key in the store.
type cursor struct {
	kind   cursorKind
	pin    uint64 // for findItems: which filter, and which of its lists drives
	number int64  // a time or a count
	text   string // an item id or a name
}

const (
	checksumBytes = 3
	longestCursor = 1200 // a name of 200 four-byte characters fits
)

var (
	cursorEncoding = base64.RawURLEncoding.Strict()

	errBadCursor     = problem.New(problem.BadInput, "the cursor is damaged, or is not one of ours; pass one back exactly as it was given")
	errForeignCursor = problem.New(problem.BadInput, "the cursor belongs to another list, order or filter; start again without it")
)

func (c cursor) String() string {
	raw := append(make([]byte, 0, 64), byte(c.kind))
	raw = binary.AppendUvarint(raw, c.pin)
	raw = binary.AppendUvarint(raw, uint64(c.number))
	raw = append(raw, c.text...)
	return cursorEncoding.EncodeToString(appendChecksum(raw))
}

// appendChecksum makes a cut or mistyped cursor an error, not another place.
func appendChecksum(raw []byte) []byte {
	return binary.LittleEndian.AppendUint32(raw, crc32.ChecksumIEEE(raw))[:len(raw)+checksumBytes]
}

// parseCursor returns nil for "", the start of a list.
func parseCursor(text string, kind cursorKind) (*cursor, error) {
	if text == "" {
		return nil, nil
	}
	if len(text) > longestCursor {
		return nil, errBadCursor
	}
	raw, err := cursorEncoding.DecodeString(text)
	if err != nil || len(raw) <= checksumBytes {
		return nil, errBadCursor
	}
	body := raw[1 : len(raw)-checksumBytes]
	pin, pinBytes := binary.Uvarint(body)
	if pinBytes <= 0 {
		return nil, errBadCursor
	}
	number, numberBytes := binary.Uvarint(body[pinBytes:])
	if numberBytes <= 0 || number > lastMillisecond {
		return nil, errBadCursor
	}
	c := &cursor{cursorKind(raw[0]), pin, int64(number), string(body[pinBytes+numberBytes:])}
	if c.text == "" || c.String() != text {
		return nil, errBadCursor
	}
	if c.kind != kind {
		return nil, errForeignCursor
	}
	return c, nil
}
