package graph

import (
	"errors"
	"reflect"
	"strconv"
	"time"

	"github.com/vektah/gqlparser/v2/gqlerror"

	"tagwell/graph/model"
	"tagwell/problem"
)

var (
	errReplyTooLong = problem.New(problem.TooComplex,
		"the reply would be longer than %d MiB; ask for smaller pages or fewer fields", MaxReplyBytes>>20)
	errNullValue = errors.New("a resolver gave null for a field that must have a value")
)

// writer is the part of a run that turns its slots into JSON.
type writer struct {
	buf     []byte
	limit   int // for len(buf)
	tooLong bool
	path    []step

	errors  []byte // each followed by a comma
	codes   []problem.Code
	omitted int   // errors beyond MaxErrors
	further error // the first of those
}

func (r *run) writeReply(root *selection, buf []byte) ([]byte, []problem.Code) {
	r.buf, r.limit = append(buf, `{"data":`...), len(buf)+MaxReplyBytes
	start, next := len(r.buf), 0
	complete := r.writeObject(root, reflect.Value{}, &next)
	if r.tooLong {
		return failWhole(r.op.context.Context, r.op.log, buf, errReplyTooLong)
	}
	if !complete {
		r.buf = append(r.buf[:start], "null"...)
	}
	if r.omitted > 0 {
		code := problem.CodeOf(r.further)
		r.addError(problem.New(code, "%d more fields failed, and are null without an error of their own", r.omitted), nil)
	}
	if len(r.errors) > 0 {
		r.buf = append(append(r.buf, `,"errors":[`...), r.errors...)
		r.buf[len(r.buf)-1] = ']'
	}
	return append(r.buf, '}'), r.codes
}

// writeObject reports false if a field that must have a value has none. It goes
// on regardless, to keep next in step and to find every error. next is the slot
// of the next resolver that it will meet.
func (r *run) writeObject(sel *selection, object reflect.Value, next *int) (complete bool) {
	complete = true
	r.buf = append(r.buf, '{')
	for _, f := range sel.fields {
		if r.tooLong = r.tooLong || len(r.buf) > r.limit; r.tooLong {
			return false
		}
		r.buf = append(r.buf, f.opening...)
		if f.source == nil {
			continue
		}
		start := len(r.buf)
		r.path = append(r.path, step{field: f})
		if !r.writeField(f, object, next) {
			r.buf = append(r.buf[:start], "null"...)
			complete = complete && !f.source.nonNull
		}
		r.path = r.path[:len(r.path)-1]
	}
	r.buf = append(r.buf, '}')
	return complete
}

// writeField reports false if the field is null.
func (r *run) writeField(f *field, object reflect.Value, next *int) bool {
	var value reflect.Value
	if f.source.resolve == nil {
		value = object.Field(f.source.member)
	} else {
		s := &r.slots[*next]
		*next++
		if s.err != nil {
			r.fail(f, s.err)
			return false
		}
		value, next = s.value, &s.below
	}
	if f.source.list {
		return (f.source.nonNull || !value.IsNil()) && r.writeList(f, value, next)
	}
	if value = reflect.Indirect(value); !value.IsValid() {
		if f.source.nonNull {
			r.fail(f, errNullValue)
		}
		return false
	}
	return r.writeValue(f, value, next)
}

func (r *run) writeList(f *field, list reflect.Value, next *int) (complete bool) {
	complete = true
	r.buf = append(r.buf, '[')
	r.path = append(r.path, step{})
	for i := 0; i < list.Len() && !r.tooLong; i++ {
		if i > 0 {
			r.buf = append(r.buf, ',')
		}
		r.path[len(r.path)-1].index = i
		complete = r.writeValue(f, list.Index(i), next) && complete
	}
	r.path = r.path[:len(r.path)-1]
	r.buf = append(r.buf, ']')
	return complete
}

func (r *run) writeValue(f *field, value reflect.Value, next *int) bool {
	if f.sub != nil {
		return r.writeObject(f.sub, value, next)
	}
	switch value.Kind() {
	case reflect.String:
		r.buf = appendString(r.buf, value.String())
	case reflect.Bool:
		r.buf = strconv.AppendBool(r.buf, value.Bool())
	case reflect.Struct:
		r.buf = model.AppendTime(r.buf, *value.Addr().Interface().(*time.Time))
	default:
		r.buf = strconv.AppendInt(r.buf, value.Int(), 10)
	}
	return true
}

func (r *run) fail(f *field, err error) {
	if len(r.codes) < MaxErrors {
		r.addError(err, []gqlerror.Location{f.location})
	} else if r.omitted++; r.further == nil {
		r.further = err
	}
}

func (r *run) addError(err error, locations []gqlerror.Location) {
	shown := problem.Present(r.op.context.Context, r.op.log, err)
	r.errors = append(appendError(r.errors, shown, locations, r.path), ',')
	r.codes = append(r.codes, shown.Code)
}
