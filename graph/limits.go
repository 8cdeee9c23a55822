package graph

import (
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/lexer"

	"tagwell/names"
	"tagwell/problem"
)

// The limits on one request. Fields, depth and aliases are counted with
// fragments spread, and before @skip and @include.
const (
	MaxQueryBytes = 128 << 10
	MaxTokens     = 10_000
	MaxNameLength = 128 // of an alias, a variable or any other GraphQL name
	MaxFields     = 2000
	MaxDepth      = 20
	MaxAliases    = 200
	MaxVariables  = 300
	MaxValues     = 20_000 // in all variables together
	MaxCost       = 5000
	// MaxFilters bounds findItems, whose real work is known only once it is
	// done. This many, each examining all that it may, come to about MaxCost.
	MaxFilters    = 25
	MaxReplyBytes = 8 << 20
	// MaxErrors is how many errors a reply lists; one more says that others were left out.
	MaxErrors = 100

	maxValidationErrors = 10
	maxBrackets         = 64 // open at once
	// The validator walks a fragment again for each definition that reaches it.
	maxNodes = 15_000
	// The validator looks for near misses of a wrong value, byte by byte.
	bytesPerNode = 32
)

func overLimit(what string, limit int, fix string) error {
	return problem.New(problem.TooComplex, "the query has more than %d %s; %s", limit, what, fix)
}

const splitIt = "split it into several requests"

func checkFilters(root *selection) error {
	filters := 0
	for _, f := range root.fields {
		if f.source != nil && f.source.price == filter {
			filters++
		}
	}
	if filters > MaxFilters {
		return overLimit("uses of findItems", MaxFilters, splitIt)
	}
	return nil
}

// countTokens bounds the parser's work.
func countTokens(text *ast.Source) (int, error) {
	reader := lexer.New(text)
	for tokens, open := 0, 0; tokens <= MaxTokens; tokens++ {
		token, err := reader.ReadToken()
		if err != nil {
			return tokens, syntaxError(err)
		}
		switch token.Kind {
		case lexer.EOF:
			return tokens, nil
		case lexer.BraceL, lexer.BracketL:
			if open++; open > maxBrackets {
				return tokens, overLimit("levels of brackets", maxBrackets, "nest less")
			}
		case lexer.BraceR, lexer.BracketR:
			open--
		case lexer.Name, lexer.Int, lexer.Float:
			if len(token.Value) > MaxNameLength {
				return tokens, overLimit("characters in one name or number", MaxNameLength, "shorten "+names.Quote(token.Value))
			}
		}
	}
	return MaxTokens, overLimit("tokens", MaxTokens, "pass long lists as variables, or "+splitIt)
}

// extent is the size of a selection with its fragments spread.
type extent struct {
	fields, aliases, depth int
	nodes                  int // everything that the validator visits
}

func (e extent) check() error {
	switch {
	case e.fields > MaxFields:
		return overLimit("fields once its fragments are spread", MaxFields, splitIt)
	case e.aliases > MaxAliases:
		return overLimit("aliases", MaxAliases, "use items(ids:), or "+splitIt)
	case e.depth > MaxDepth:
		return overLimit("levels of fields", MaxDepth, "nest less")
	case e.nodes > maxNodes:
		return overLimit("parts once its fragments are spread", maxNodes, "pass long values as variables, or "+splitIt)
	}
	return nil
}

// ruler measures a document that has not been validated. It visits each
// fragment once, so spreads that double at every level cost it nothing.
type ruler struct {
	fragments map[string]*ast.FragmentDefinition
	measured  map[*ast.FragmentDefinition]*extent // nil while being measured
}

// measure checks every definition in doc, and returns the extent of one operation.
func measure(doc *ast.QueryDocument, chosen *ast.OperationDefinition) (extent, error) {
	r := ruler{
		fragments: make(map[string]*ast.FragmentDefinition, len(doc.Fragments)),
		measured:  make(map[*ast.FragmentDefinition]*extent, len(doc.Fragments)),
	}
	for _, fragment := range doc.Fragments {
		if r.fragments[fragment.Name] != nil {
			return extent{}, invalidAt(fragment.Position, "there are two fragments named %q; rename one", fragment.Name)
		}
		r.fragments[fragment.Name] = fragment
	}
	var result, all extent
	for _, operation := range doc.Operations {
		if len(operation.VariableDefinitions) > MaxVariables {
			return result, overLimit("variables", MaxVariables, splitIt)
		}
		size, err := r.selections(operation.SelectionSet)
		if err != nil {
			return result, err
		}
		for _, variable := range operation.VariableDefinitions {
			size.nodes += 1 + valueNodes(variable.DefaultValue)
		}
		if all.nodes += size.nodes; operation == chosen {
			result = size
		}
	}
	for _, fragment := range doc.Fragments {
		size, err := r.fragment(fragment)
		if err != nil {
			return result, err
		}
		all.nodes += size.nodes
	}
	return result, all.check()
}

func (r ruler) fragment(fragment *ast.FragmentDefinition) (extent, error) {
	if fragment == nil {
		return extent{}, nil // the validator names it
	}
	if known, ok := r.measured[fragment]; ok {
		if known == nil {
			return extent{}, invalidAt(fragment.Position, "fragment %q spreads itself; break the cycle", fragment.Name)
		}
		return *known, nil
	}
	r.measured[fragment] = nil
	size, err := r.selections(fragment.SelectionSet)
	size.nodes += directiveNodes(fragment.Directives)
	r.measured[fragment] = &size
	return size, err
}

func (r ruler) selections(set ast.SelectionSet) (total extent, err error) {
	for _, selection := range set {
		var size extent
		switch s := selection.(type) {
		case *ast.Field:
			size, err = r.selections(s.SelectionSet)
			size.fields++
			size.depth++
			if s.Alias != s.Name {
				size.aliases++
			}
			size.nodes += argumentNodes(s.Arguments) + directiveNodes(s.Directives)
		case *ast.InlineFragment:
			size, err = r.selections(s.SelectionSet)
			size.nodes += directiveNodes(s.Directives)
		case *ast.FragmentSpread:
			size, err = r.fragment(r.fragments[s.Name])
			size.nodes += directiveNodes(s.Directives)
		}
		if err != nil {
			return total, err
		}
		total.fields += size.fields
		total.aliases += size.aliases
		total.nodes += size.nodes + 1
		total.depth = max(total.depth, size.depth)
		if err := total.check(); err != nil {
			return total, err
		}
	}
	return total, nil
}

func directiveNodes(directives ast.DirectiveList) (nodes int) {
	for _, directive := range directives {
		nodes += 1 + argumentNodes(directive.Arguments)
	}
	return nodes
}

func argumentNodes(arguments ast.ArgumentList) (nodes int) {
	for _, argument := range arguments {
		nodes += 1 + valueNodes(argument.Value)
	}
	return nodes
}

func valueNodes(value *ast.Value) int {
	if value == nil {
		return 0
	}
	nodes := 1 + len(value.Raw)/bytesPerNode
	for _, child := range value.Children {
		nodes += valueNodes(child.Value)
	}
	return nodes
}
