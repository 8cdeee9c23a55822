package graph

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"tagwell/problem"
)

// The validator quotes the query, at any length.
const maxMessageBytes = 500

// Refusal is the answer to a request that never started to run.
type Refusal struct {
	Code problem.Code
	Body []byte // {"errors":[...]}
	Cost int    // the quota units that it took to refuse
}

// ErrorBody returns a reply with no data and one error, which Present has passed.
func ErrorBody(shown *problem.Error) []byte {
	return append(appendError([]byte(`{"errors":[`), shown, nil, nil), "]}"...)
}

// invalidQuery lists faults in a query's text, each with its place.
type invalidQuery []*gqlerror.Error

func (q invalidQuery) Error() string { return gqlerror.List(q).Error() }

func invalidAt(at *ast.Position, format string, args ...any) error {
	return invalidQuery{gqlerror.ErrorPosf(at, format, args...)}
}

func panicked(value any) error { return fmt.Errorf("panic: %v\n%s", value, debug.Stack()) }

func (e *Executor) refuse(ctx context.Context, op *Operation, err error) *Refusal {
	faults, ok := errors.AsType[invalidQuery](err)
	if !ok {
		shown := problem.Present(ctx, e.log, err)
		return &Refusal{Code: shown.Code, Body: ErrorBody(shown), Cost: units(op.spent)}
	}
	body := []byte(`{"errors":[`)
	for i, fault := range faults {
		if i > 0 {
			body = append(body, ',')
		}
		message := fault.Message
		if len(message) > maxMessageBytes {
			message = strings.ToValidUTF8(message[:maxMessageBytes], "") + "..."
		}
		shown := problem.Present(ctx, e.log, problem.New(problem.BadInput, "%s", message))
		body = appendError(body, shown, fault.Locations, nil)
	}
	return &Refusal{Code: problem.BadInput, Body: append(body, "]}"...), Cost: units(op.spent)}
}

// failWhole appends the reply of an operation that ran, but has no data to show.
func failWhole(ctx context.Context, log *slog.Logger, buf []byte, err error) ([]byte, []problem.Code) {
	shown := problem.Present(ctx, log, err)
	buf = appendError(append(buf, `{"data":null,"errors":[`...), shown, nil, nil)
	return append(buf, "]}"...), []problem.Code{shown.Code}
}

// step is one part of an error's path: a field, or else an index in a list.
type step struct {
	field *field
	index int
}

func appendError(buf []byte, shown *problem.Error, locations []gqlerror.Location, path []step) []byte {
	buf = appendString(append(buf, `{"message":`...), shown.Message)
	if len(locations) > 0 {
		buf = append(buf, `,"locations":[`...)
		for _, at := range locations {
			buf = fmt.Appendf(buf, `{"line":%d,"column":%d},`, at.Line, at.Column)
		}
		buf[len(buf)-1] = ']'
	}
	if len(path) > 0 {
		buf = append(buf, `,"path":[`...)
		for _, s := range path {
			if s.field != nil {
				buf = appendString(buf, s.field.key)
			} else {
				buf = strconv.AppendInt(buf, int64(s.index), 10)
			}
			buf = append(buf, ',')
		}
		buf[len(buf)-1] = ']'
	}
	buf = appendString(append(buf, `,"extensions":{"code":`...), string(shown.Code))
	return append(buf, "}}"...)
}

func appendString(buf []byte, text string) []byte {
	// The only error is for bytes that are not UTF-8, and those have been replaced.
	buf, _ = jsontext.AppendQuote(buf, text)
	return buf
}
