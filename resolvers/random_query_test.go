package resolvers

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"

	"tagwell/graph"
)

// queryMaker writes one random valid operation, led by the schema.
type queryMaker struct {
	*rand.Rand
	schema  *ast.Schema
	cursors []string

	declarations []string
	variables    map[string]any
	fragments    []string
	spreadable   map[string][]string // finished fragments by type and depth
	calls        map[string]string   // key -> a field with its arguments, so that repeats can merge
}

// The others return secrets, job ids or the time, which differ from run to run.
var repeatableMutations = []string{"addTags", "removeTags", "setTags", "addUsers", "removeUsers", "deleteItem"}

func randomRequest(random *rand.Rand, schema *ast.Schema, root *ast.Definition, cursors []string) graph.Request {
	m := &queryMaker{
		Rand: random, schema: schema, cursors: cursors,
		variables: map[string]any{}, spreadable: map[string][]string{}, calls: map[string]string{},
	}
	body := m.selection(root, 4)
	head := strings.ToLower(root.Name) + " Random"
	if len(m.declarations) > 0 {
		head += "(" + strings.Join(m.declarations, ", ") + ")"
	}
	variables, _ := json.Marshal(m.variables)
	return graph.Request{Query: head + " " + body + "\n" + strings.Join(m.fragments, "\n"), Variables: variables}
}

func (m *queryMaker) oneIn(n int) bool { return m.IntN(n) == 0 }

func pick[T any](m *queryMaker, options ...T) T { return options[m.IntN(len(options))] }

func (m *queryMaker) selection(def *ast.Definition, depth int) string {
	text := "{"
	for range 1 + m.IntN(3) {
		switch m.IntN(12) {
		case 0:
			text += " ..." + pick(m, "", " on "+def.Name) + m.directives() + " " + m.selection(def, depth)
		case 1:
			text += " ..." + m.fragment(def, depth) + m.directives()
		case 2:
			text += pick(m, " __typename", " kind_: __typename") + m.directives()
		default:
			text += " " + m.field(def, depth)
		}
	}
	return text + " }"
}

func (m *queryMaker) fragment(def *ast.Definition, depth int) string {
	kind := fmt.Sprint(def.Name, depth)
	if known := m.spreadable[kind]; len(known) > 0 && m.oneIn(2) {
		return pick(m, known...)
	}
	body := m.selection(def, depth)
	name := fmt.Sprint("F", len(m.fragments))
	m.fragments = append(m.fragments, fmt.Sprintf("fragment %s on %s %s", name, def.Name, body))
	m.spreadable[kind] = append(m.spreadable[kind], name)
	return name
}

func (m *queryMaker) directives() (text string) {
	for _, name := range []string{"skip", "include"} {
		if m.oneIn(10) {
			text += fmt.Sprintf(" @%s(if: %s)", name, m.argument("if", ast.NonNullNamedType("Boolean", nil)))
		}
	}
	return text
}

func (m *queryMaker) field(def *ast.Definition, depth int) string {
	f := pick(m, def.Fields...)
	below := m.schema.Types[f.Type.Name()]
	if depth == 0 && !below.IsLeafType() || f.Name == "products" {
		return "__typename"
	}
	if def == m.schema.Mutation && !slices.Contains(repeatableMutations, f.Name) {
		return m.field(def, depth)
	}
	alias := pick(m, "", "", "a"+f.Name+": ", "b"+f.Name+": ")
	key := def.Name + alias + f.Name
	if m.calls[key] == "" {
		var arguments []string
		for _, a := range f.Arguments {
			if a.Name == "taggedAt" {
				arguments = append(arguments, `taggedAt: "2024-02-01T00:00:00Z"`)
			} else if a.Type.NonNull || m.oneIn(3) {
				arguments = append(arguments, a.Name+": "+m.argument(a.Name, a.Type))
			}
		}
		if m.calls[key] = alias + f.Name; len(arguments) > 0 {
			m.calls[key] += "(" + strings.Join(arguments, ", ") + ")"
		}
	}
	text := m.calls[key] + m.directives()
	if below.IsLeafType() {
		return text
	}
	return text + " " + m.selection(below, depth-1)
}

// argument spells a value as a literal, or as a variable that is given, defaulted or left out.
func (m *queryMaker) argument(name string, typ *ast.Type) string {
	if m.oneIn(2) {
		literal, _ := m.value(name, typ, true)
		return literal
	}
	literal, value := m.value(name, typ, false)
	variable := fmt.Sprint("v", len(m.declarations))
	declaration := "$" + variable + ": " + typ.String()
	switch m.IntN(5) {
	case 0:
		declaration = strings.TrimSuffix(declaration, "!") + " = " + literal
	case 1:
		if !typ.NonNull {
			break
		}
		fallthrough
	default:
		m.variables[variable] = value
	}
	m.declarations = append(m.declarations, declaration)
	return "$" + variable
}

// value returns one value as a literal and for JSON. With variables inside, only the literal counts.
func (m *queryMaker) value(name string, typ *ast.Type, variablesInside bool) (string, any) {
	part := func(name string, typ *ast.Type) (string, any) {
		if variablesInside {
			return m.argument(name, typ), nil
		}
		return m.value(name, typ, false)
	}
	var literals []string
	switch def := m.schema.Types[typ.Name()]; {
	case !typ.NonNull && m.oneIn(8):
		return "null", nil
	case typ.Elem != nil && m.oneIn(5):
		return m.value(name, typ.Elem, false)
	case typ.Elem != nil:
		values := []any{}
		for range m.IntN(4) {
			literal, value := part(name, typ.Elem)
			literals, values = append(literals, literal), append(values, value)
		}
		return "[" + strings.Join(literals, ", ") + "]", values
	case def.Kind == ast.InputObject:
		values := map[string]any{}
		for _, f := range def.Fields {
			if m.oneIn(2) || f.Name == "anyOf" {
				literal, value := part(f.Name, f.Type)
				literals, values[f.Name] = append(literals, f.Name+": "+literal), value
			}
		}
		return "{" + strings.Join(literals, ", ") + "}", values
	case def.Kind == ast.Enum:
		option := pick(m, def.EnumValues...).Name
		return option, option
	}
	value := m.scalar(name, typ.Name())
	literal, _ := json.Marshal(value)
	return string(literal), value
}

func (m *queryMaker) scalar(name, typ string) any {
	switch {
	case typ == "Boolean":
		return m.oneIn(2)
	case typ == "Int":
		return pick(m, 1, 1, 2, 2, 2, 3, 3, 5, 0, 101)
	case typ == "Time":
		return pick(m, "2024-01-01T00:00:02Z", "2024-01-01T02:00:05.0009+02:00", "2020-01-01T00:00:00Z")
	case m.oneIn(30):
		return "" // which most fields refuse
	case name == "after":
		return pick(m, m.cursors...)
	case name == "prefix":
		return pick(m, "", "a", "ev", "pair")
	case typ == "ID":
		return pick[any](m, "p0", "p1", "p2", "p3", "ana", 7, `"<é\>`)
	}
	return pick(m, "all", "all", "EVEN", "odd", "pair", `12" <vinyl> \ é`, "Tag", "Order", "ItemFilter")
}
