package graph

import (
	"context"
	"reflect"

	"github.com/99designs/gqlgen/graphql/introspection"
	"github.com/vektah/gqlparser/v2/ast"
)

var introspectionModels = []reflect.Type{
	reflect.TypeFor[introspection.Field](), reflect.TypeFor[introspection.InputValue](),
	reflect.TypeFor[introspection.EnumValue](), reflect.TypeFor[introspection.Directive](),
}

// bindIntrospection serves gqlgen's view of the schema through plans, so that
// it is priced and limited like any other query.
func bindIntrospection(schema *ast.Schema) map[string]resolver {
	return map[string]resolver{
		"Query.__schema": func(context.Context, any, arguments) (any, error) {
			return introspection.WrapSchema(schema), nil
		},
		"Query.__type": func(_ context.Context, _ any, a arguments) (any, error) {
			return introspection.WrapTypeFromDef(schema, schema.Types[a.text("name")]), nil
		},

		"__Schema.description":      method((*introspection.Schema).Description),
		"__Schema.types":            method((*introspection.Schema).Types),
		"__Schema.queryType":        method((*introspection.Schema).QueryType),
		"__Schema.mutationType":     method((*introspection.Schema).MutationType),
		"__Schema.subscriptionType": method((*introspection.Schema).SubscriptionType),
		"__Schema.directives":       method((*introspection.Schema).Directives),

		"__Type.kind":           method((*introspection.Type).Kind),
		"__Type.name":           method((*introspection.Type).Name),
		"__Type.description":    method((*introspection.Type).Description),
		"__Type.specifiedByURL": method((*introspection.Type).SpecifiedByURL),
		"__Type.fields":         deprecatable((*introspection.Type).Fields),
		"__Type.interfaces":     method((*introspection.Type).Interfaces),
		"__Type.possibleTypes":  method((*introspection.Type).PossibleTypes),
		"__Type.enumValues":     deprecatable((*introspection.Type).EnumValues),
		"__Type.inputFields":    deprecatable((*introspection.Type).VisibleInputFields),
		"__Type.ofType":         method((*introspection.Type).OfType),
		"__Type.isOneOf":        method((*introspection.Type).IsOneOf),

		"__Field.description":       method((*introspection.Field).Description),
		"__Field.args":              deprecatable((*introspection.Field).VisibleArgs),
		"__Field.isDeprecated":      method((*introspection.Field).IsDeprecated),
		"__Field.deprecationReason": method((*introspection.Field).DeprecationReason),

		"__InputValue.description":       method((*introspection.InputValue).Description),
		"__InputValue.isDeprecated":      method((*introspection.InputValue).IsDeprecated),
		"__InputValue.deprecationReason": method((*introspection.InputValue).DeprecationReason),

		"__EnumValue.description":       method((*introspection.EnumValue).Description),
		"__EnumValue.isDeprecated":      method((*introspection.EnumValue).IsDeprecated),
		"__EnumValue.deprecationReason": method((*introspection.EnumValue).DeprecationReason),

		"__Directive.description": method((*introspection.Directive).Description),
		"__Directive.args":        deprecatable((*introspection.Directive).VisibleArgs),
	}
}

func deprecatable[P, V any](list func(*P, bool) []V) resolver {
	return func(_ context.Context, parent any, a arguments) (any, error) {
		return list(parent.(*P), a.flag("includeDeprecated")), nil
	}
}
