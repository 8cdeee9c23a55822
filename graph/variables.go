package graph

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/vektah/gqlparser/v2/ast"

	"tagwell/names"
	"tagwell/problem"
)

// variable is one that an operation declares.
type variable struct {
	name      string
	typ       *ast.Type
	byDefault input
	required  bool // by its type, or by a place where it is used
}

var errTooManyValues = problem.New(problem.TooComplex, "the variables hold more than %d values; %s", MaxValues, splitIt)

// variableReader turns JSON into inputs, led by their types, with no map between.
type variableReader struct {
	schema *ast.Schema
	text   bytes.Buffer
	json   jsontext.Decoder
	values int
}

var variableReaders = sync.Pool{New: func() any { return new(variableReader) }}

// readVariables appends the value of each of p's variables to values.
func (p *plan) readVariables(schema *ast.Schema, values []input, text []byte) ([]input, error) {
	for i := range p.variables {
		values = append(values, p.variables[i].byDefault)
	}
	if len(text) > 0 {
		r := variableReaders.Get().(*variableReader)
		r.schema, r.text, r.values = schema, *bytes.NewBuffer(text), 0
		r.json.Reset(&r.text)
		err := r.readAll(p, values)
		r.text = bytes.Buffer{}
		r.json.Reset(&r.text)
		variableReaders.Put(r)
		if err != nil {
			return nil, err
		}
	}
	for i := range p.variables {
		if v := &p.variables[i]; v.required && values[i].kind == nullInput {
			return nil, problem.New(problem.BadInput, "variable $%s is missing or null; give a value of type %s", v.name, v.typ)
		}
	}
	return values, nil
}

func (r *variableReader) readAll(p *plan, values []input) error {
	if r.json.PeekKind() == 'n' {
		return nil
	}
	if open, err := r.json.ReadToken(); err != nil || open.Kind() != '{' {
		return problem.New(problem.BadInput, "variables must be a JSON object")
	}
	for r.json.PeekKind() != '}' {
		name, err := r.name()
		if err != nil {
			return badVariable("variables", err)
		}
		// Clients may send variables that the operation does not declare.
		i, declared := p.variableIndex[string(name)]
		if !declared {
			if err := r.skip(); err != nil {
				return badVariable("variables", err)
			}
		} else if values[i], err = r.value(p.variables[i].typ); err != nil {
			return badVariable("variable $"+p.variables[i].name, err)
		}
	}
	return nil
}

func badVariable(which string, err error) error {
	if errors.Is(err, errTooManyValues) {
		return err
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return problem.New(problem.BadInput, "%s: not valid JSON at byte %d: %.100v", which, syntax.ByteOffset, syntax.Err)
	}
	return problem.New(problem.BadInput, "%s: %v", which, err)
}

// name returns the next member's name, which lasts until the next read.
func (r *variableReader) name() ([]byte, error) {
	name, err := r.json.ReadValue()
	switch {
	case err != nil:
		return nil, err
	case bytes.IndexByte(name, '\\') >= 0:
		return jsontext.AppendUnquote(nil, name)
	}
	return name[1 : len(name)-1], nil
}

func (r *variableReader) token() (jsontext.Token, error) {
	if r.values++; r.values > MaxValues {
		return jsontext.Token{}, errTooManyValues
	}
	return r.json.ReadToken()
}

func (r *variableReader) skip() error {
	for depth := r.json.StackDepth(); ; {
		if _, err := r.token(); err != nil || r.json.StackDepth() == depth {
			return err
		}
	}
}

func (r *variableReader) value(typ *ast.Type) (input, error) {
	if kind := r.json.PeekKind(); typ.Elem != nil && kind != '[' && kind != 'n' {
		only, err := r.value(typ.Elem) // one value stands for a list of one
		return input{kind: givenInput, parts: []input{only}}, err
	}
	token, err := r.token()
	switch {
	case err != nil:
		return input{}, err
	case token.Kind() == 'n' && typ.NonNull:
		return input{}, fmt.Errorf("null is not allowed; give a value of type %s", typ)
	case token.Kind() == 'n':
		return input{}, nil
	case typ.Elem != nil:
		return r.list(typ.Elem)
	}
	def := r.schema.Types[typ.NamedType]
	if def.Kind == ast.InputObject {
		if token.Kind() != '{' {
			return input{}, fmt.Errorf("give an object of type %s", def.Name)
		}
		return r.object(def)
	}
	switch token.Kind() {
	case '"':
		if def.Kind == ast.Enum {
			return readScalar(def, enumName, token.String())
		}
		return readScalar(def, quoted, token.String())
	case '0':
		return readScalar(def, numeric, token.String())
	case '[':
		return readScalar(def, composite, "a list")
	case '{':
		return readScalar(def, composite, "an object")
	default:
		return readScalar(def, boolean, token.String())
	}
}

func (r *variableReader) list(element *ast.Type) (input, error) {
	list := input{kind: givenInput, parts: make([]input, 0, 4)}
	for r.json.PeekKind() != ']' {
		part, err := r.value(element)
		if err != nil {
			return list, fmt.Errorf("element %d: %w", len(list.parts), err)
		}
		list.parts = append(list.parts, part)
	}
	_, err := r.json.ReadToken()
	return list, err
}

// object relies on input fields being optional and without defaults, which findSources checks.
func (r *variableReader) object(def *ast.Definition) (input, error) {
	object := input{kind: givenInput}
	for r.json.PeekKind() != '}' {
		name, err := r.name()
		if err != nil {
			return object, err
		}
		i := slices.IndexFunc(def.Fields, func(f *ast.FieldDefinition) bool { return f.Name == string(name) })
		if i < 0 {
			return object, fmt.Errorf("%s has no field %s; remove it", def.Name, names.Quote(string(name)))
		}
		part, err := r.value(def.Fields[i].Type)
		if part.name = def.Fields[i].Name; err != nil {
			return object, fmt.Errorf("%s: %w", part.name, err)
		}
		object.parts = append(object.parts, part)
	}
	_, err := r.json.ReadToken()
	return object, err
}
