package main

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/formatter"
	"github.com/vektah/gqlparser/v2/parser"

	"tagwell/loadtest/load"
)

// operation is a GraphQL request as Apollo Client sends it: named, indented,
// with variables, and with __typename in every selection.
type operation struct {
	head, tail string   // the body, on either side of the variables
	fields     []string // where the reply's checked values stand
}

func newOperation(query string, checkedFields ...string) operation {
	doc, err := parser.ParseQuery(&ast.Source{Input: query})
	if err != nil {
		panic(err)
	}
	for _, field := range doc.Operations[0].SelectionSet {
		addTypenames(field)
	}
	for _, fragment := range doc.Fragments {
		fragment.SelectionSet = withTypenames(fragment.SelectionSet)
	}
	var text strings.Builder
	formatter.NewFormatter(&text, formatter.WithIndent("  ")).FormatQueryDocument(doc)
	return operation{
		head:   fmt.Sprintf(`{"operationName":%q,"variables":`, doc.Operations[0].Name),
		tail:   fmt.Sprintf(`,"extensions":{"clientLibrary":{"name":"@apollo/client","version":"4.0.0"}},"query":%q}`, text.String()),
		fields: checkedFields,
	}
}

func addTypenames(selection ast.Selection) {
	if field, ok := selection.(*ast.Field); ok && len(field.SelectionSet) > 0 {
		field.SelectionSet = withTypenames(field.SelectionSet)
	}
}

func withTypenames(set ast.SelectionSet) ast.SelectionSet {
	for _, selection := range set {
		addTypenames(selection)
	}
	return append(set, &ast.Field{Name: "__typename"})
}

// fill makes r this operation. Generated names are all printable, so %q in
// variables quotes them as JSON does.
func (o operation) fill(r *load.Request, key, variables string, args ...any) {
	r.Method, r.Path, r.Key, r.Fields = http.MethodPost, "/graphql", key, o.fields
	r.Body = append(fmt.Appendf(append(r.Body, o.head...), variables, args...), o.tail...)
}
