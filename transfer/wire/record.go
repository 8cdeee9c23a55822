// Package wire is the JSON Lines format of exports and of the bulk routes.
//
// An export is a Header, any number of records, and an End that counts them:
//
//	{"type":"tagwell-export","version":1}
//	{"type":"synonym","from":"js","to":"javascript"}
//	{"item":"p1","tag":"javascript","at":"2024-03-04T10:00:00.000Z"}
//	{"type":"end","records":2}
package wire

import (
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"tagwell/problem"
)

// Version is the newest export format that this program writes and reads.
const Version = 1

// Kind says what a line holds.
type Kind string

// The kinds of data.
const (
	Tag     Kind = "tag"
	User    Kind = "user"
	Synonym Kind = "synonym"
	Search  Kind = "search"
	Blocked Kind = "blocked"
	// History is all that is kept of one search, as only an export has it.
	History Kind = "history"
)

// DataKinds lists them in the order of a summary.
var DataKinds = []Kind{Tag, User, Synonym, Search, History, Blocked}

// The kinds that frame a stream.
const (
	Header  Kind = "tagwell-export"
	End     Kind = "end"
	Failure Kind = "error"
)

// Record is one line. Its strings are valid UTF-8.
type Record struct {
	Kind Kind
	Item string
	// Name is the tag, user id, search, blocked text, or a synonym's old name.
	Name string
	To   string
	// By is who made a search, if that is known.
	By string
	// At is the time in Unix milliseconds, if Timed.
	At    int64
	Timed bool
	// Count is how often a search was made, or how many records an End follows.
	Count int64
	// Search is the content of a History, as a JSON object.
	Search  string
	Version int64
	Failure *problem.Error
}

// Append adds r to buf as a line of an export.
func (r *Record) Append(buf []byte) []byte { return r.append(buf, true) }

// AppendCompact is Append with times as numbers, which are quicker to read.
func (r *Record) AppendCompact(buf []byte) []byte { return r.append(buf, false) }

func (r *Record) append(buf []byte, readable bool) []byte {
	switch r.Kind {
	case Tag:
		buf = r.appendLink(buf, `,"tag":`, readable)
	case User:
		buf = r.appendLink(buf, `,"user":`, readable)
	case Synonym:
		buf = appendText(buf, `{"type":"synonym","from":`, r.Name)
		buf = appendText(buf, `,"to":`, r.To)
	case Search:
		buf = appendText(buf, `{"type":"search","query":`, r.Name)
		buf = appendNumber(buf, `,"count":`, r.Count)
		if r.By != "" {
			buf = appendText(buf, `,"user":`, r.By)
		}
		buf = r.appendAt(buf, readable)
	case History:
		buf = append(append(buf, `{"type":"history","search":`...), r.Search...)
	case Blocked:
		buf = appendText(buf, `{"type":"blocked","text":`, r.Name)
	case Header:
		buf = appendNumber(buf, `{"type":"tagwell-export","version":`, r.Version)
	case End:
		buf = appendNumber(buf, `{"type":"end","records":`, r.Count)
	case Failure:
		buf = appendText(buf, `{"type":"error","code":`, string(r.Failure.Code))
		buf = appendText(buf, `,"message":`, r.Failure.Message)
	}
	return append(buf, "}\n"...)
}

func (r *Record) appendLink(buf []byte, nameKey string, readable bool) []byte {
	return r.appendAt(appendText(appendText(buf, `{"item":`, r.Item), nameKey, r.Name), readable)
}

func (r *Record) appendAt(buf []byte, readable bool) []byte {
	switch {
	case !r.Timed:
		return buf
	case readable:
		return append(AppendTime(append(buf, `,"at":"`...), r.At), '"')
	default:
		return appendNumber(buf, `,"at":`, r.At)
	}
}

// AppendTime adds Unix milliseconds as RFC 3339, at a fixed width so that
// times sort as text.
func AppendTime(buf []byte, at int64) []byte {
	t := time.UnixMilli(at).UTC()
	buf = t.AppendFormat(buf, time.RFC3339) // the one layout with a fast path
	ms := t.Nanosecond() / 1e6
	return append(buf[:len(buf)-1], '.', byte('0'+ms/100), byte('0'+ms/10%10), byte('0'+ms%10), 'Z')
}

func appendText(buf []byte, key, text string) []byte {
	buf, _ = jsontext.AppendQuote(append(buf, key...), text) // fails only on invalid UTF-8
	return buf
}

func appendNumber(buf []byte, key string, n int64) []byte {
	return strconv.AppendInt(append(buf, key...), n, 10)
}

// OrTag is the kind under which a refused line is counted: its own, or Tag when
// that is no kind of data.
func (k Kind) OrTag() Kind {
	if slices.Contains(DataKinds, k) {
		return k
	}
	return Tag
}
