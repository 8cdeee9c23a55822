package graph

import (
	"slices"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
)

// plan is an operation with its fragments spread and its fields merged. It
// never changes, so requests share it.
type plan struct {
	name     string
	mutation bool
	root     *selection

	// The rest is set only in a whole plan, which ignores @skip and @include.
	key           planKey
	variables     []variable
	variableIndex map[string]int
	bytes         int       // roughly, and rather too many
	document      *document // nil unless it has @skip or @include
	conditions    []int     // the variables that those use
}

// selection is what a query asks of one object.
type selection struct {
	fields []*field
	flat   bool // only scalars that need no resolver
}

// field is one member of an object in the reply.
type field struct {
	source    *source // nil for __typename
	key       string  // its alias or name
	opening   string  // the JSON before its value, and for __typename the value too
	arguments []input
	sub       *selection // nil for a scalar
	location  gqlerror.Location

	varies bool    // its estimate depends on variables, or on the page above it
	fixed  float64 // otherwise its estimate
}

// What a plan takes in memory, for the cache's accounts.
const (
	bytesPerPlan     = 1024
	bytesPerPlanNode = 320
	bytesPerToken    = 400
)

type compiler struct {
	*Executor
	whole *plan
	// values decides @skip and @include while a plan is being narrowed.
	values      []input
	narrowing   bool
	conditional bool
}

func (e *Executor) compile(doc *document) (*plan, error) {
	operation := doc.operation
	whole := &plan{
		name:          operation.Name,
		mutation:      operation.Operation == ast.Mutation,
		variableIndex: make(map[string]int, len(operation.VariableDefinitions)),
		bytes:         bytesPerPlan + 2*doc.bytes + bytesPerPlanNode*doc.extent.nodes,
	}
	c := compiler{Executor: e, whole: whole}
	for i, def := range operation.VariableDefinitions {
		byDefault, err := c.literal(def.Type, def.DefaultValue)
		if err != nil {
			return nil, err
		}
		whole.variableIndex[def.Variable] = i
		whole.variables = append(whole.variables, variable{
			name: def.Variable, typ: def.Type, byDefault: byDefault, required: def.Type.NonNull,
		})
	}
	var err error
	if whole.root, err = c.selection(operation.SelectionSet); err != nil {
		return nil, err
	}
	if c.conditional {
		whole.document = doc
		whole.bytes += bytesPerToken * doc.tokens
	}
	return whole, checkFilters(whole.root)
}

func (e *Executor) narrow(whole *plan, values []input) (*plan, error) {
	c := compiler{Executor: e, whole: whole, values: values, narrowing: true}
	root, err := c.selection(whole.document.operation.SelectionSet)
	return &plan{name: whole.name, mutation: whole.mutation, root: root}, err
}

// useVariable returns a variable's index. One with a default may stand where null may not.
func (c *compiler) useVariable(name string, nonNull bool) int {
	index := c.whole.variableIndex[name]
	if nonNull && !c.narrowing {
		c.whole.variables[index].required = true
	}
	return index
}

// merged is all the fields in a selection that have one key.
type merged struct {
	first *ast.Field
	subs  ast.SelectionSet
}

func (c *compiler) selection(set ast.SelectionSet) (*selection, error) {
	groups, err := c.collect(set, nil, map[string]int{})
	if err != nil {
		return nil, err
	}
	compiled := &selection{fields: make([]*field, len(groups)), flat: true}
	for i, group := range groups {
		f, err := c.field(group)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			f.opening = "," + f.opening
		}
		compiled.fields[i] = f
		compiled.flat = compiled.flat && (f.source == nil || f.source.resolve == nil && f.sub == nil && !f.source.list)
	}
	return compiled, nil
}

// collect merges fields by key, in order of first appearance. The schema has
// no unions or interfaces, so every valid fragment applies, and fields with
// one key must be the same field with the same arguments.
func (c *compiler) collect(set ast.SelectionSet, groups []merged, byKey map[string]int) (_ []merged, err error) {
	for _, selection := range set {
		switch s := selection.(type) {
		case *ast.InlineFragment:
			if c.includes(s.Directives) {
				groups, err = c.collect(s.SelectionSet, groups, byKey)
			}
		case *ast.FragmentSpread:
			if c.includes(s.Directives) {
				groups, err = c.collect(s.Definition.SelectionSet, groups, byKey)
			}
		case *ast.Field:
			if !c.includes(s.Directives) {
				continue
			}
			i, seen := byKey[s.Alias]
			if !seen {
				i, byKey[s.Alias] = len(groups), len(groups)
				groups = append(groups, merged{first: s})
			} else if first := groups[i].first; first.Name != s.Name || !sameArguments(first.Arguments, s.Arguments) {
				return nil, invalidAt(s.Position,
					"two fields named %q conflict, as they differ in field or arguments; give them different aliases", s.Alias)
			}
			groups[i].subs = append(groups[i].subs, s.SelectionSet...)
		}
		if err != nil {
			return nil, err
		}
	}
	return groups, nil
}

// includes applies @skip and @include. @defer is advice, and is not taken.
func (c *compiler) includes(directives ast.DirectiveList) bool {
	for _, directive := range directives {
		if directive.Name != "skip" && directive.Name != "include" {
			continue
		}
		c.conditional = true
		condition := directive.Arguments.ForName("if").Value
		holds := condition.Raw == "true"
		if condition.Kind == ast.Variable {
			index := c.useVariable(condition.Raw, true)
			if c.narrowing {
				holds = c.values[index].number != 0
			} else if !slices.Contains(c.whole.conditions, index) {
				c.whole.conditions = append(c.whole.conditions, index)
			}
		}
		if c.narrowing && holds == (directive.Name == "skip") {
			return false
		}
	}
	return true
}

func (c *compiler) field(group merged) (f *field, err error) {
	first := group.first
	f = &field{
		source:   c.sources[first.Definition],
		key:      first.Alias,
		opening:  `"` + first.Alias + `":`, // GraphQL names need no escapes
		location: gqlerror.Location{Line: first.Position.Line, Column: first.Position.Column},
	}
	if first.Name == "__typename" {
		f.opening += `"` + first.ObjectDefinition.Name + `"`
	}
	if f.arguments, err = c.arguments(first); err != nil {
		return nil, err
	}
	if len(group.subs) > 0 {
		if f.sub, err = c.selection(group.subs); err != nil {
			return nil, err
		}
	}
	f.memoiseEstimate()
	return f, nil
}
