package embedded

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

// effects is a run of encoded changes. The journal holds what scripts did, not
// the scripts, so that old data opens under new code.
//
// Each effect is one of these bytes and its fields. Counts are varints, a text
// has its length in front, and a score is a little-endian float64.
type effects []byte

const (
	scoresEffect  = 'Z' // key, count, then a score and a member for each
	removeEffect  = 'R' // key, member
	deleteEffect  = 'D' // key
	commandEffect = 'C' // count, then the words of a command that depends on no clock or chance
)

func (e *effects) count(n int) { *e = binary.AppendUvarint(*e, uint64(n)) }

func (e *effects) text(s string) {
	e.count(len(s))
	*e = append(*e, s...)
}

func (e *effects) setScores(key string, entries []entry) {
	*e = append(*e, scoresEffect)
	e.text(key)
	e.count(len(entries))
	for _, one := range entries {
		*e = binary.LittleEndian.AppendUint64(*e, math.Float64bits(one.score))
		e.text(one.member)
	}
}

func (e *effects) removeMember(key, member string) {
	*e = append(*e, removeEffect)
	e.text(key)
	e.text(member)
}

func (e *effects) deleteKey(key string) {
	*e = append(*e, deleteEffect)
	e.text(key)
}

func (e *effects) command(args ...string) {
	*e = append(*e, commandEffect)
	e.count(len(args))
	for _, arg := range args {
		e.text(arg)
	}
}

var errBadEffect = errors.New("a change cannot be decoded")

// replay applies the effects of one record.
func (k *keyspace) replay(record []byte) error {
	in := effectReader{bytes: record, texts: string(record)}
	var entries []entry
	for in.at < len(record) && !in.bad {
		kind := record[in.at]
		in.at++
		switch kind {
		case scoresEffect:
			key := in.text()
			entries = entries[:0]
			for range in.count() {
				entries = append(entries, entry{in.score(), in.text()})
			}
			k.setScores(key, entries)
		case removeEffect:
			k.removeMember(in.text(), in.text())
		case deleteEffect:
			k.deleteKey(in.text())
		case commandEffect:
			args := make([]string, in.count())
			for i := range args {
				args[i] = in.text()
			}
			if in.bad || len(args) == 0 {
				return errBadEffect
			}
			if err, failed := k.change(args).(error); failed {
				return fmt.Errorf("repeating %s: %w", args[0], err)
			}
		default:
			return errBadEffect
		}
	}
	if in.bad {
		return errBadEffect
	}
	return nil
}

// effectReader gives zero values, and sets bad, once a field runs past the end.
type effectReader struct {
	bytes []byte
	texts string // the same again, so that a text costs no allocation
	at    int
	bad   bool
}

// count also checks that the rest is long enough to hold so many of anything.
func (r *effectReader) count() int {
	n, size := binary.Uvarint(r.bytes[r.at:])
	if size <= 0 || n > uint64(len(r.bytes)-r.at-size) {
		r.bad = true
		return 0
	}
	r.at += size
	return int(n)
}

func (r *effectReader) text() string {
	n := r.count()
	r.at += n
	return r.texts[r.at-n : r.at]
}

func (r *effectReader) score() float64 {
	if len(r.bytes)-r.at < 8 {
		r.bad = true
		return 0
	}
	r.at += 8
	return math.Float64frombits(binary.LittleEndian.Uint64(r.bytes[r.at-8:]))
}
