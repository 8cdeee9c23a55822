package model

import (
	"io"
	"time"

	"github.com/99designs/gqlgen/graphql"

	"tagwell/names"
	"tagwell/problem"
)

// AppendTime appends t as the JSON form of the Time scalar.
func AppendTime(buf []byte, t time.Time) []byte {
	// Several times faster than a layout with ".000", which AppendFormat has to parse.
	buf = t.UTC().AppendFormat(append(buf, '"'), time.RFC3339)
	ms := t.Nanosecond() / 1e6
	return append(buf[:len(buf)-1], '.', byte('0'+ms/100), byte('0'+ms/10%10), byte('0'+ms%10), 'Z', '"')
}

// ParseTime reads the Time scalar.
func ParseTime(text string) (time.Time, error) {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return t, problem.New(problem.BadInput,
			`%s is not an RFC 3339 time with a zone; write it like "2024-05-01T12:00:00Z"`, names.Quote(text))
	}
	return t.UTC().Truncate(time.Millisecond), nil
}

// MarshalTime is AppendTime for gqlgen's executor.
func MarshalTime(t time.Time) graphql.Marshaler {
	return graphql.WriterFunc(func(w io.Writer) { _, _ = w.Write(AppendTime(nil, t)) })
}

// UnmarshalTime is ParseTime for gqlgen's executor.
func UnmarshalTime(v any) (time.Time, error) {
	text, _ := v.(string)
	return ParseTime(text)
}
