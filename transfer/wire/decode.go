package wire

import (
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"tagwell/names"
	"tagwell/problem"
)

// Decoder reads records. The zero value is ready.
type Decoder struct{ objects Objects }

// fields is a set of a line's keys.
type fields uint16

const (
	hasType fields = 1 << iota
	hasItem
	hasTag
	hasUser
	hasAt
	hasFrom
	hasTo
	hasQuery
	hasCount
	hasSearch
	hasText
	hasVersion
	hasRecords
	hasCode
	hasMessage
	hasUnknown
)

// Decode fills r from one line. It refuses fields that it does not know, so
// that a misspelt one is never dropped in silence. After an error, r.Kind is
// still set if the line showed it.
func (d *Decoder) Decode(line []byte, r *Record) error {
	*r = Record{}
	var seen fields
	var stranger, code, message string
	err := d.objects.Each(line, func(key []byte, value jsontext.Value) error {
		field, ok := hasUnknown, true
		switch string(key) {
		case "item":
			field = hasItem
			r.Item, ok = Text(value)
		case "tag":
			field = hasTag
			r.Name, ok = Text(value)
		case "user":
			field = hasUser
			r.By, ok = Text(value)
		case "at":
			field = hasAt
			r.Timed = value.Kind() != 'n'
			if r.Timed {
				r.At, ok = milliseconds(value)
			}
		case "type":
			var kind string
			kind, ok = Text(value)
			field, r.Kind = hasType, Kind(kind)
		case "from":
			field = hasFrom
			r.Name, ok = Text(value)
		case "to":
			field = hasTo
			r.To, ok = Text(value)
		case "query":
			field = hasQuery
			r.Name, ok = Text(value)
		case "text":
			field = hasText
			r.Name, ok = Text(value)
		case "count":
			field = hasCount
			r.Count, ok = integer(value)
		case "records":
			field = hasRecords
			r.Count, ok = integer(value)
		case "search":
			field = hasSearch
			r.Search, ok = string(value), value.Kind() == '{'
		case "version":
			field = hasVersion
			r.Version, ok = integer(value)
		case "code":
			field = hasCode
			code, ok = Text(value)
		case "message":
			field = hasMessage
			message, ok = Text(value)
		default:
			stranger = string(key)
		}
		if !ok {
			return problem.New(problem.BadInput, "%s cannot be %s; ids and names are strings, counts are whole numbers, and times are RFC 3339 or Unix milliseconds",
				names.Quote(string(key)), names.Quote(string(value)))
		}
		if seen&field&^hasUnknown != 0 {
			return problem.New(problem.BadInput, "the line has %s twice", names.Quote(string(key)))
		}
		seen |= field
		return nil
	})
	if r.Kind == "" {
		r.Kind = Tag
		if seen&hasUser != 0 {
			r.Kind = User
		}
	}
	switch {
	case r.Kind == Header && r.Version > Version:
		return problem.New(problem.BadInput, "this export has format version %d, and this Tagwell reads up to version %d; upgrade Tagwell to import it", r.Version, Version)
	case err != nil:
		return err
	case seen&hasUnknown != 0:
		return problem.New(problem.BadInput, "the line has the unknown field %s", names.Quote(stranger))
	case r.Kind == User:
		r.Name, r.By = r.By, ""
	case r.Kind == Failure:
		r.Failure = &problem.Error{Code: problem.Code(code), Message: message}
	}
	return checkFields(r.Kind, seen)
}

func checkFields(kind Kind, seen fields) error {
	var required, optional fields
	var usage string
	switch kind {
	case Tag:
		required, optional, usage = hasItem|hasTag, hasAt, `"item" and "tag", and may have "at"`
	case User:
		required, optional, usage = hasItem|hasUser, hasAt, `"item" and "user", and may have "at"; a tag takes a line of its own`
	case Synonym:
		required, usage = hasFrom|hasTo, `"from" and "to"`
	case Search:
		required, optional, usage = hasQuery|hasCount, hasUser|hasAt, `"query" and "count", and may have "user" and "at"`
	case History:
		required, usage = hasSearch, `"search"`
	case Blocked:
		required, usage = hasText, `"text"`
	case Header:
		required, usage = hasVersion, `"version"`
	case End:
		required, usage = hasRecords, `"records"`
	case Failure:
		required, usage = hasCode|hasMessage, `"code" and "message"`
	default:
		return problem.New(problem.BadInput, "the type %s is unknown; use tag, user, synonym, search, history or blocked", names.Quote(string(kind)))
	}
	if seen&^(optional|hasType) != required {
		return problem.New(problem.BadInput, "a line of type %s has just %s", kind, usage)
	}
	return nil
}

func integer(value jsontext.Value) (int64, bool) {
	n, err := strconv.ParseInt(string(value), 10, 64)
	return n, err == nil
}

func milliseconds(value jsontext.Value) (int64, bool) {
	if value.Kind() != '"' {
		return integer(value)
	}
	var t time.Time
	err := t.UnmarshalText(unquote(value))
	return t.UnixMilli(), err == nil
}
