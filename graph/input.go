package graph

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/vektah/gqlparser/v2/ast"

	"tagwell/graph/model"
	"tagwell/names"
)

// input is a checked value of an argument, a variable or a part of either.
type input struct {
	kind   inputKind
	name   string  // of the argument or input field
	text   string  // a String, an ID or an enum value
	number int64   // an Int, an Int64, a Boolean, a Time in Unix milliseconds, or a variable's index
	parts  []input // a list's elements, an object's fields, or the default behind a variable
}

type inputKind uint8

const (
	nullInput inputKind = iota // also one that was left out
	givenInput
	variableInput
)

// spelling is how a scalar was written, in a query or in JSON.
type spelling uint8

const (
	quoted spelling = iota
	numeric
	boolean
	enumName
	composite
)

// readScalar checks a value against a scalar or enum type.
func readScalar(def *ast.Definition, how spelling, text string) (input, error) {
	value := input{kind: givenInput, text: text}
	var ok bool
	var want string
	switch def.Name {
	case "String":
		ok, want = how == quoted, "a string"
	case "ID":
		ok, want = how == quoted || how == numeric && isDigits(text), "a string or a whole number"
	case "Boolean":
		ok, want = how == boolean, "true or false"
		if text == "true" {
			value.number = 1
		}
	case "Int":
		value.number, ok = wholeNumber(how, text)
		ok, want = ok && value.number == int64(int32(value.number)), "a whole number that fits in 32 bits"
	case "Int64":
		value.number, ok = wholeNumber(how, text)
		want = "a whole number that fits in 64 bits"
	case "Time":
		t, err := model.ParseTime(text)
		value.number = t.UnixMilli()
		return value, err
	default:
		ok = how == enumName && def.EnumValues.ForName(text) != nil
		if !ok {
			want = "one of"
			for _, option := range def.EnumValues {
				want += " " + option.Name
			}
		}
	}
	if !ok {
		if how == quoted || how == enumName || len(text) > MaxNameLength {
			text = names.Quote(text)
		}
		return value, fmt.Errorf("%s is not a valid %s; give %s", text, def.Name, want)
	}
	return value, nil
}

func isDigits(text string) bool {
	for i, c := range []byte(text) {
		if (c < '0' || c > '9') && (c != '-' || i > 0) {
			return false
		}
	}
	return true
}

// wholeNumber also takes 20.0 and 1e6, as some JSON encoders write them.
func wholeNumber(how spelling, text string) (int64, bool) {
	if how != numeric {
		return 0, false
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, true
	}
	f, err := strconv.ParseFloat(text, 64)
	return int64(f), err == nil && f == math.Trunc(f) && math.Abs(f) < 1<<53
}

// arguments reads a field's arguments, or the fields of an input object, for one request.
type arguments struct {
	values    []input
	variables []input
}

var noInput input

func (a arguments) get(name string) *input {
	for i := range a.values {
		if a.values[i].name == name {
			return a.follow(&a.values[i])
		}
	}
	return &noInput
}

// follow replaces a variable by its value. Null means the argument's default.
func (a arguments) follow(in *input) *input {
	if in.kind != variableInput {
		return in
	}
	value := &a.variables[in.number]
	if value.kind == nullInput && len(in.parts) > 0 {
		return &in.parts[0]
	}
	return value
}

func (a arguments) text(name string) string { return a.get(name).text }
func (a arguments) flag(name string) bool   { return a.get(name).number != 0 }

func (a arguments) object(name string) arguments {
	return arguments{values: a.get(name).parts, variables: a.variables}
}

func (a arguments) has(name string) bool { return a.get(name).kind != nullInput }

func (a arguments) optionalTime(name string) *time.Time {
	if in := a.get(name); in.kind != nullInput {
		return new(time.UnixMilli(in.number).UTC())
	}
	return nil
}

func optionalText[T ~string](a arguments, name string) *T {
	if in := a.get(name); in.kind != nullInput {
		return new(T(in.text))
	}
	return nil
}

func optionalNumber[T int | int64](a arguments, name string) *T {
	if in := a.get(name); in.kind != nullInput {
		return new(T(in.number))
	}
	return nil
}

func texts[T ~string](a arguments, name string) []T {
	in := a.get(name)
	if in.kind == nullInput {
		return nil
	}
	list := make([]T, len(in.parts))
	for i := range list {
		list[i] = T(a.follow(&in.parts[i]).text)
	}
	return list
}

// count returns how many values there are, at any depth.
func (a arguments) count() (n int) {
	for i := range a.values {
		n += 1 + arguments{values: a.follow(&a.values[i]).parts, variables: a.variables}.count()
	}
	return n
}
