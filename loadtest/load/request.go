package load

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// Request is one HTTP request, and what its reply must hold. Any 2xx status
// will do, but never a body with an "errors" member.
type Request struct {
	// Serial is set by the generator. It starts at a random even number on each
	// connection and rises by one, so a source can name new items, and undo a
	// write with the request that follows it.
	Serial uint64

	Method, Path string
	Key          string // sent as a bearer token
	Body         []byte

	// The reply's values are the strings, numbers and booleans that stand under
	// one of Fields, in order. They must equal Want; or, where the answer cannot
	// be known exactly, number AtLeast. So one check fits replies of any shape.
	Fields  []string
	Want    []string
	AtLeast int
}

func (r *Request) appendWire(wire []byte, host string) []byte {
	for _, part := range []string{r.Method, " ", r.Path, " HTTP/1.1\r\nHost: ", host,
		"\r\nAccept: application/graphql-response+json,application/json;q=0.9\r\nAuthorization: Bearer ", r.Key} {
		wire = append(wire, part...)
	}
	if len(r.Body) > 0 {
		wire = append(wire, "\r\nContent-Type: application/json\r\nContent-Length: "...)
		wire = strconv.AppendInt(wire, int64(len(r.Body)), 10)
	}
	return append(append(wire, "\r\n\r\n"...), r.Body...)
}

// check reads the body in one pass without building it, as decoding a page
// would cost the generator more than serving it costs Tagwell.
func (r *Request) check(body []byte) error {
	found, wanted := 0, false
	for len(body) > 0 {
		var value []byte
		switch body[0] {
		case '{', '}', '[', ']', ',', ':', ' ', '\n':
			body = body[1:]
			continue
		case '"':
			var err error
			if value, body, err = cutString(body); err != nil {
				return err
			}
			if len(body) > 0 && body[0] == ':' {
				if string(value) == "errors" {
					return errors.New("the reply has errors")
				}
				wanted = slices.ContainsFunc(r.Fields, func(field string) bool { return field == string(value) })
				continue
			}
		default:
			end := bytes.IndexAny(body, ",]}")
			if end < 0 {
				return errors.New("the reply is not JSON")
			}
			value, body = body[:end], body[end:]
		}
		if !wanted || string(value) == "null" {
			continue
		}
		if r.AtLeast == 0 && (found >= len(r.Want) || r.Want[found] != string(value)) {
			return fmt.Errorf("value %d is %q, want %q", found+1, value, r.Want)
		}
		found++
	}
	if least := max(r.AtLeast, len(r.Want)); found < least {
		return fmt.Errorf("the reply has %d values under %q, want %d", found, r.Fields, least)
	}
	return nil
}

// cutString decodes the JSON string that body starts with.
func cutString(body []byte) (text, rest []byte, err error) {
	escaped := false
	for i := 1; i < len(body); i++ {
		switch body[i] {
		case '\\':
			escaped = true
			i++
		case '"':
			if !escaped {
				return body[1:i], body[i+1:], nil
			}
			var decoded string
			err := json.Unmarshal(body[:i+1], &decoded)
			return []byte(decoded), body[i+1:], err
		}
	}
	return nil, nil, errors.New("the reply ends inside a string")
}
