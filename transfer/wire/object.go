package wire

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"tagwell/problem"
)

// Objects reads lines that each hold one JSON object. The zero value is ready.
type Objects struct {
	line    bytes.Buffer
	decoder jsontext.Decoder
	key     []byte
}

// Callers see every field, so they can refuse repeats at less cost.
var allowRepeats = jsontext.AllowDuplicateNames(true)

// Each calls fn with every field of line. Its arguments last for that call.
func (o *Objects) Each(line []byte, fn func(key []byte, value jsontext.Value) error) error {
	o.line = *bytes.NewBuffer(line)
	o.decoder.Reset(&o.line, allowRepeats)
	if open, err := o.decoder.ReadToken(); err != nil || open.Kind() != '{' {
		return problem.New(problem.BadInput, "the line is not a JSON object; JSON Lines has one {...} on each line")
	}
	for o.decoder.PeekKind() != '}' {
		key, err := o.decoder.ReadValue()
		if err != nil {
			return badJSON(line, err)
		}
		o.key = append(o.key[:0], unquote(key)...)
		value, err := o.decoder.ReadValue()
		if err != nil {
			return badJSON(line, err)
		}
		if err := fn(o.key, value); err != nil {
			return err
		}
	}
	if _, err := o.decoder.ReadToken(); err != nil {
		return badJSON(line, err)
	}
	if len(bytes.TrimSpace(line[o.decoder.InputOffset():])) > 0 {
		return problem.New(problem.BadInput, "something follows the JSON object; JSON Lines has one {...} on each line, with no comma after it")
	}
	return nil
}

// Text returns a JSON string's content, or a number exactly as it is written.
func Text(value jsontext.Value) (string, bool) {
	switch value.Kind() {
	case '"':
		return string(unquote(value)), true
	case '0':
		return string(value), true
	}
	return "", false
}

// unquote takes a string that the decoder has checked.
func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted)
	return text
}

func badJSON(line []byte, err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case !utf8.Valid(line):
		return problem.New(problem.BadInput, "the line is not UTF-8")
	case !ok || errors.Is(err, io.ErrUnexpectedEOF):
		return problem.New(problem.BadInput, "the JSON object does not end on its line; JSON Lines has one whole {...} on each line")
	}
	return problem.New(problem.BadInput, "bad JSON at byte %d: %v", syntax.ByteOffset+1, syntax.Err)
}
