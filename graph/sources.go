package graph

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"

	"tagwell/graph/generated"
)

// resolver returns a field's value for parent, which points to a model and is
// nil at the root. An object comes back as a pointer.
type resolver func(ctx context.Context, parent any, a arguments) (any, error)

// source says where the value of one field of the schema comes from.
type source struct {
	resolve resolver // or, if nil:
	member  int      // the index of a field in the model's struct

	list    bool
	nonNull bool
	price   price
	sizedBy string // the argument that limits its list or page, if any
}

// findSources matches the schema with the bindings and the models, and panics
// at anything in it that plans cannot serve.
func findSources(schema *ast.Schema, root generated.ResolverRoot) map[*ast.FieldDefinition]*source {
	resolvers := bindResolvers(root)
	maps.Copy(resolvers, bindIntrospection(schema))
	sources := map[*ast.FieldDefinition]*source{}
	for _, def := range schema.Types {
		if def.IsAbstractType() {
			panic(fmt.Sprintf("graph: plans cannot serve the union or interface %s", def.Name))
		}
		for _, f := range def.Fields {
			name := def.Name + "." + f.Name
			if element := f.Type.Elem; element != nil && (!element.NonNull || element.Elem != nil) {
				panic(fmt.Sprintf("graph: plans cannot serve %s, a list of lists or of nulls", name))
			}
			if def.Kind == ast.Object {
				sources[f] = findSource(def, f, resolvers[name])
			} else if f.Type.NonNull || f.DefaultValue != nil {
				panic(fmt.Sprintf("graph: plans cannot serve %s, an input field that is required or has a default", name))
			}
		}
	}
	return sources
}

func findSource(owner *ast.Definition, f *ast.FieldDefinition, resolve resolver) *source {
	name := owner.Name + "." + f.Name
	price, priced := prices[name]
	s := &source{resolve: resolve, list: f.Type.Elem != nil, nonNull: f.Type.NonNull, price: price}
	for _, argument := range []string{"first", "ids"} {
		if f.Arguments.ForName(argument) != nil {
			s.sizedBy = argument
		}
	}
	if resolve != nil {
		if !priced && !owner.BuiltIn {
			panic(fmt.Sprintf("graph: %s has no price in cost.go", name))
		}
		return s
	}
	if model, ok := models[owner.Name]; ok {
		if member, ok := model.FieldByNameFunc(func(n string) bool { return strings.EqualFold(n, f.Name) }); ok && member.IsExported() {
			s.member = member.Index[0]
			return s
		}
	}
	panic(fmt.Sprintf("graph: %s has neither a resolver nor a model's field in bindings.go", name))
}

// models has the Go type of each object type that has fields without a resolver.
var models = func() map[string]reflect.Type {
	byName := map[string]reflect.Type{}
	for _, model := range schemaModels {
		// GraphQL's ApiKey is Go's APIKey.
		byName[strings.Replace(model.Name(), "API", "Api", 1)] = model
	}
	for _, model := range introspectionModels {
		byName["__"+model.Name()] = model
	}
	return byName
}()

// on adapts a resolver that takes its parent and no arguments.
func on[P, V any](resolve func(context.Context, *P) (V, error)) resolver {
	return func(ctx context.Context, parent any, _ arguments) (any, error) { return resolve(ctx, parent.(*P)) }
}

// method adapts a model's method.
func method[P, V any](get func(*P) V) resolver {
	return func(_ context.Context, parent any, _ arguments) (any, error) { return get(parent.(*P)), nil }
}

// withText adapts a root resolver that takes one string.
func withText[V any](name string, resolve func(context.Context, string) (V, error)) resolver {
	return func(ctx context.Context, _ any, a arguments) (any, error) { return resolve(ctx, a.text(name)) }
}
