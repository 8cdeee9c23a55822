package embedded

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/alicebob/miniredis/v2/server"
)

// reply is a command's answer: what server.ParseReply gives (nil, int, string,
// status, error or []reply), or a float64, []string, listing or encoded.
type reply = any

// listing is a range of a sorted set.
type listing struct {
	entries    []entry
	withScores bool
}

// encoded is a reply that is already in the wire's form.
type encoded []byte

// status is a short reply that is no data, such as OK.
type status = server.Simple

const okReply = status("OK")

var (
	errSyntax     = errors.New("ERR syntax error")
	errNotInteger = errors.New("ERR value is not an integer or out of range")
	errNotFloat   = errors.New("ERR value is not a valid float")
	errWrongType  = errors.New("WRONGTYPE Operation against a key holding the wrong kind of value")
	errProtocol   = errors.New("the embedded store takes only arrays of bulk strings")
)

// parseCommand cuts one command off the front of in. Size is 0 while it is incomplete.
func parseCommand(in []byte) (args []string, size int, err error) {
	count, size, err := parseLength(in, '*')
	if size == 0 {
		return nil, 0, err
	}
	if count == 0 {
		return nil, 0, errProtocol
	}
	spans := make([][2]int, 0, 16)
	for range count {
		length, used, err := parseLength(in[size:], '$')
		if used == 0 || length > len(in)-size-used-2 {
			return nil, 0, err
		}
		spans = append(spans, [2]int{size + used, size + used + length})
		size += used + length + 2
	}
	text := string(in[:size])
	args = make([]string, count)
	for i, span := range spans {
		args[i] = text[span[0]:span[1]]
	}
	return args, size, nil
}

func parseLength(in []byte, kind byte) (n, size int, err error) {
	end := bytes.IndexByte(in, '\n')
	if end < 0 {
		return 0, 0, nil
	}
	if end < 3 || in[0] != kind {
		return 0, 0, errProtocol
	}
	if n, err = strconv.Atoi(string(in[1 : end-1])); err != nil || n < 0 {
		return 0, 0, errProtocol
	}
	return n, end + 1, nil
}

func appendReply(out []byte, answer reply) []byte {
	switch value := answer.(type) {
	case nil:
		return append(out, "$-1\r\n"...)
	case int:
		return appendNumber(out, ':', value)
	case string:
		return appendText(out, value)
	case float64:
		return appendText(out, formatNumber(value))
	case status:
		return appendLine(out, '+', string(value))
	case error:
		return appendLine(out, '-', strings.Join(strings.Fields(value.Error()), " "))
	case encoded:
		return append(out, value...)
	case []string:
		out = appendNumber(out, '*', len(value))
		for _, text := range value {
			out = appendText(out, text)
		}
		return out
	case []reply:
		out = appendNumber(out, '*', len(value))
		for _, element := range value {
			out = appendReply(out, element)
		}
		return out
	case listing:
		return appendListing(out, value)
	}
	panic(fmt.Sprintf("embedded: a command replied with a %T", answer))
}

func appendListing(out []byte, list listing) []byte {
	length := len(list.entries)
	if list.withScores {
		length *= 2
	}
	out = appendNumber(out, '*', length)
	for _, e := range list.entries {
		out = appendText(out, e.member)
		if list.withScores {
			out = appendText(out, formatNumber(e.score))
		}
	}
	return out
}

func appendNumber(out []byte, kind byte, n int) []byte {
	return append(strconv.AppendInt(append(out, kind), int64(n), 10), '\r', '\n')
}

func appendLine(out []byte, kind byte, line string) []byte {
	return append(append(append(out, kind), line...), '\r', '\n')
}

func appendText(out []byte, text string) []byte {
	return append(append(appendNumber(out, '$', len(text)), text...), '\r', '\n')
}

func formatNumber(n float64) string {
	switch {
	case math.IsInf(n, 1):
		return "inf"
	case math.IsInf(n, -1):
		return "-inf"
	case n == math.Trunc(n) && math.Abs(n) < 1e17:
		return strconv.FormatInt(int64(n), 10)
	}
	return strconv.FormatFloat(n, 'f', -1, 64)
}
