package graph

import (
	"maps"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/parser"
	"github.com/vektah/gqlparser/v2/validator/core"
	"github.com/vektah/gqlparser/v2/validator/rules"

	"tagwell/names"
	"tagwell/problem"
)

// document is one valid operation. Its fragment spreads point to their definitions.
type document struct {
	operation *ast.OperationDefinition
	extent    extent
	tokens    int
	bytes     int
}

// readDocument parses and validates a query. Even beside an error, the
// document says how many tokens were read.
func readDocument(schema *ast.Schema, query, operationName string) (doc *document, err error) {
	doc = &document{bytes: len(query)}
	if err := checkUnicode(query); err != nil {
		return doc, err
	}
	text := &ast.Source{Input: query}
	if doc.tokens, err = countTokens(text); err != nil {
		return doc, err
	}
	parsed, err := parser.ParseQuery(text)
	if err != nil {
		return doc, syntaxError(err)
	}
	if doc.operation, err = chooseOperation(parsed.Operations, operationName); err != nil {
		return doc, err
	}
	if err := checkOperationType(schema, doc.operation); err != nil {
		return doc, err
	}
	if doc.extent, err = measure(parsed, doc.operation); err != nil {
		return doc, err
	}
	if faults := validate(schema, parsed); len(faults) > 0 {
		return doc, faults
	}
	return doc, nil
}

// checkUnicode refuses what the lexer would turn into U+FFFD, making two ids one.
func checkUnicode(query string) error {
	if !utf8.ValidString(query) || hasLoneSurrogate(query) {
		return problem.New(problem.BadInput, "the query has bytes that are not UTF-8, or half of a surrogate pair; send whole characters")
	}
	return nil
}

func hasLoneSurrogate(text string) bool {
	const escapeLength = len(`\u0000`)
	escaped := func(at int) rune {
		if at+escapeLength > len(text) || text[at:at+2] != `\u` {
			return 0
		}
		code, _ := strconv.ParseUint(text[at+2:at+escapeLength], 16, 16) // the lexer reports bad digits
		return rune(code)
	}
	for i := 0; i < len(text); i++ {
		if text[i] != '\\' {
			continue
		}
		if first := escaped(i); utf16.IsSurrogate(first) {
			if i += escapeLength; utf16.DecodeRune(first, escaped(i)) == utf8.RuneError {
				return true
			}
		}
		i++ // the escaped character may be a backslash
	}
	return false
}

func syntaxError(err error) error {
	fault := gqlerror.WrapIfUnwrapped(err)
	fault.Message = "syntax error: " + fault.Message
	return invalidQuery{fault}
}

func chooseOperation(operations ast.OperationList, name string) (*ast.OperationDefinition, error) {
	switch {
	case len(operations) == 0:
		return nil, problem.New(problem.BadInput, `the request has no operation; send a query such as {"query":"{ product { id } }"}`)
	case name == "" && len(operations) > 1:
		return nil, problem.New(problem.BadInput, "the query has several operations; choose one with operationName")
	}
	operation := operations.ForName(name)
	if operation == nil {
		return nil, problem.New(problem.BadInput, "the query has no operation named %s; correct operationName", names.Quote(name))
	}
	return operation, nil
}

// checkOperationType explains a forgotten "mutation", to which the validator
// would answer that addTags may be a typo for tags.
func checkOperationType(schema *ast.Schema, operation *ast.OperationDefinition) error {
	own, other, meant := schema.Query, schema.Mutation, ast.Mutation
	if operation.Operation == ast.Mutation {
		own, other, meant = other, own, ast.Query
	}
	for _, selection := range operation.SelectionSet {
		if f, ok := selection.(*ast.Field); ok && own.Fields.ForName(f.Name) == nil && other.Fields.ForName(f.Name) != nil {
			return invalidAt(f.Position, "%[1]s is a %[2]s; send it as %[2]s { %[1]s ... }", f.Name, meant)
		}
	}
	return nil
}

// validationRules are the specification's, but for the one on merging fields.
// That compares every pair of them; the compiler checks the same in one pass.
var validationRules = func() (list []core.RuleFunc) {
	byName := rules.NewDefaultRules().GetInner()
	delete(byName, rules.OverlappingFieldsCanBeMergedRule.Name)
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		list = append(list, byName[name])
	}
	return append(list, objectsOnlyForInputTypes)
}()

// objectsOnlyForInputTypes closes a gap in gqlparser, which takes {} for a Boolean.
func objectsOnlyForInputTypes(observers *core.Events, report core.AddErrFunc) {
	observers.OnValue(func(_ *core.Walker, value *ast.Value) {
		if def := value.Definition; value.Kind == ast.ObjectValue && def != nil && def.BuiltIn {
			report(core.Message("an object is not a valid %s", def.Name), core.At(value.Position))
		}
	})
}

type enoughErrors struct{}

func validate(schema *ast.Schema, doc *ast.QueryDocument) (faults invalidQuery) {
	// Each error costs a search for near misses, and only a panic stops the walk.
	defer func() {
		if value := recover(); value != nil && value != (enoughErrors{}) {
			panic(value)
		}
	}()
	reported := 0
	report := func(options ...core.ErrorOption) {
		fault := &gqlerror.Error{}
		for _, apply := range options {
			apply(fault)
		}
		// A fault in a fragment is found once for each definition that reaches it.
		if !slices.ContainsFunc(faults, func(seen *gqlerror.Error) bool {
			return seen.Message == fault.Message && slices.Equal(seen.Locations, fault.Locations)
		}) {
			faults = append(faults, fault)
		}
		if reported++; reported == maxValidationErrors {
			panic(enoughErrors{})
		}
	}
	var observers core.Events
	for _, rule := range validationRules {
		rule(&observers, report)
	}
	core.Walk(schema, doc, &observers)
	return faults
}
