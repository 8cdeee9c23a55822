package graph

import (
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
)

// arguments compiles those that a field was given, and the defaults of the rest.
func (c *compiler) arguments(f *ast.Field) ([]input, error) {
	var values []input
	for _, def := range f.Definition.Arguments {
		var given *ast.Value
		if argument := f.Arguments.ForName(def.Name); argument != nil {
			given = argument.Value
		}
		value, err := c.namedValue(def.Name, def.Type, given, def.DefaultValue)
		if err != nil {
			return nil, err
		}
		if value.kind != nullInput {
			values = append(values, value)
		}
	}
	return values, nil
}

func (c *compiler) namedValue(name string, typ *ast.Type, given, byDefault *ast.Value) (input, error) {
	value, err := c.literal(typ, given)
	if err == nil && byDefault != nil && value.kind != givenInput {
		var fallback input
		if fallback, err = c.literal(typ, byDefault); value.kind == variableInput {
			value.parts = []input{fallback}
		} else {
			value = fallback
		}
	}
	value.name = name
	return value, err
}

// literal compiles a value that has passed validation, which knows nothing of custom scalars.
func (c *compiler) literal(typ *ast.Type, value *ast.Value) (input, error) {
	switch {
	case value == nil || value.Kind == ast.NullValue:
		return input{}, nil
	case value.Kind == ast.Variable:
		return input{kind: variableInput, number: int64(c.useVariable(value.Raw, typ.NonNull))}, nil
	case typ.Elem != nil:
		return c.listLiteral(typ.Elem, value)
	}
	def := c.schema.Types[typ.NamedType]
	if def.Kind == ast.InputObject {
		return c.objectLiteral(def, value)
	}
	how, text := composite, value.Raw
	switch value.Kind {
	case ast.StringValue, ast.BlockValue:
		how = quoted
	case ast.IntValue, ast.FloatValue:
		how = numeric
	case ast.BooleanValue:
		how = boolean
	case ast.EnumValue:
		how = enumName
	default:
		text = value.String()
	}
	scalar, err := readScalar(def, how, text)
	if err != nil {
		return scalar, invalidAt(value.Position, "%v", err)
	}
	return scalar, nil
}

func (c *compiler) listLiteral(element *ast.Type, value *ast.Value) (list input, err error) {
	children := value.Children
	if value.Kind != ast.ListValue {
		children = ast.ChildValueList{{Value: value}} // one value stands for a list of one
	}
	list = input{kind: givenInput, parts: make([]input, len(children))}
	for i, child := range children {
		if list.parts[i], err = c.literal(element, child.Value); err != nil {
			break
		}
	}
	return list, err
}

func (c *compiler) objectLiteral(def *ast.Definition, value *ast.Value) (object input, err error) {
	if value.Kind != ast.ObjectValue {
		return object, invalidAt(value.Position, "%s is not a valid %s; give an object", value, def.Name)
	}
	object = input{kind: givenInput, parts: make([]input, len(def.Fields))}
	for i, f := range def.Fields {
		if object.parts[i], err = c.namedValue(f.Name, f.Type, value.Children.ForName(f.Name), f.DefaultValue); err != nil {
			break
		}
	}
	return object, err
}

// sameArguments reports whether two fields were given the same arguments, in any order.
func sameArguments(a, b ast.ArgumentList) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(mine *ast.Argument) bool {
		theirs := b.ForName(mine.Name)
		return theirs == nil || !sameValue(mine.Value, theirs.Value)
	})
}

func sameValue(a, b *ast.Value) bool {
	if a.Kind != b.Kind || a.Raw != b.Raw || len(a.Children) != len(b.Children) {
		return false
	}
	// A list's elements have no names, so a stable sort leaves them in order.
	byName := func(children ast.ChildValueList) ast.ChildValueList {
		return slices.SortedStableFunc(slices.Values(children), func(x, y *ast.ChildValue) int { return strings.Compare(x.Name, y.Name) })
	}
	return slices.EqualFunc(byName(a.Children), byName(b.Children), func(x, y *ast.ChildValue) bool {
		return x.Name == y.Name && sameValue(x.Value, y.Value)
	})
}
