package resolvers

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2/ast"

	"tagwell/problem"
	"tagwell/storage/storetest"
	"tagwell/tenancy"
)

// allowed says who may use each root field. The tests walk the schema, so a new
// field fails them until it has a line here.
var allowed = map[string]string{
	"item": "READ", "items": "READ", "tag": "READ", "user": "READ", "findItems": "READ", "tags": "READ", "synonyms": "READ",
	"suggestTags": "SUGGEST READ", "suggestQueries": "SUGGEST READ",
	"job": "ADMIN operator", "product": "READ ADMIN operator", "products": "operator",

	"addTags": "WRITE", "removeTags": "WRITE", "setTags": "WRITE", "addUsers": "WRITE", "removeUsers": "WRITE", "deleteItem": "WRITE",
	"recordQuery": "RECORD",
	"addSynonym":  "ADMIN", "removeSynonym": "ADMIN", "deleteTag": "ADMIN", "deleteUser": "ADMIN",
	"blockSuggestion": "ADMIN", "unblockSuggestion": "ADMIN",
	"createApiKey": "ADMIN operator", "revokeApiKey": "ADMIN operator",
	"createProduct": "operator", "setQuota": "operator", "deleteProduct": "operator",
}

// eachRootField gives a query for each root field that asks for everything
// below it to a depth, with arguments from argument.
func eachRootField(schema *ast.Schema, depth int, argument func(*ast.FieldDefinition, *ast.ArgumentDefinition) string, visit func(name, query string)) {
	var spell func(f *ast.FieldDefinition, depth int) string
	spell = func(f *ast.FieldDefinition, depth int) string {
		text, arguments := f.Name, ""
		for _, a := range f.Arguments {
			if value := argument(f, a); value != "" {
				arguments += a.Name + ": " + value + " "
			}
		}
		if arguments != "" {
			text += "(" + arguments + ")"
		}
		def := schema.Types[f.Type.Name()]
		if def.IsLeafType() {
			return text
		}
		text += " { __typename"
		for _, below := range def.Fields {
			if depth > 1 || depth == 1 && schema.Types[below.Type.Name()].IsLeafType() {
				text += " " + spell(below, depth-1)
			}
		}
		return text + " }"
	}
	for _, root := range []*ast.Definition{schema.Query, schema.Mutation} {
		for _, f := range root.Fields {
			if !strings.HasPrefix(f.Name, "__") {
				visit(f.Name, strings.ToLower(root.Name)+" { "+spell(f, depth)+" }")
			}
		}
	}
}

// required spells a value for an argument that needs one, from one text.
func required(a *ast.ArgumentDefinition, text string) string {
	switch {
	case a.Name == "first":
		return "2"
	case !a.Type.NonNull:
		return ""
	case a.Name == "filter":
		return fmt.Sprintf("{anyOf: %q}", text)
	case a.Name == "quota":
		return "{maxTagsPerItem: 1}"
	case a.Name == "scopes":
		return "READ"
	case a.Name == "to":
		return `"target"`
	}
	return fmt.Sprintf("%q", text)
}

func namesProduct(f *ast.FieldDefinition, a *ast.ArgumentDefinition) bool {
	return a.Name == "productId" || a.Name == "id" && strings.HasSuffix(strings.ToLower(f.Name), "product")
}

func TestEveryFieldRefusesAMissingKeyAndAWrongScope(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		w.run(w.Suggest.Run)
		owner := w.newProduct(1)
		callers := map[string]client{"operator": w.operator, "nobody": {world: w}}
		for _, scope := range tenancy.AllScopes {
			callers[string(scope)] = owner.withScopes(scope)
		}
		walked := 0
		eachRootField(w.executor.Schema(), 0, func(f *ast.FieldDefinition, a *ast.ArgumentDefinition) string {
			switch {
			case f.Name == "createProduct" || f.Name == "deleteProduct":
				return required(a, storetest.ProductID(t))
			case namesProduct(f, a):
				return fmt.Sprintf("%q", owner.caller.Product)
			}
			return required(a, f.Name)
		}, func(name, query string) {
			walked++
			require.Contains(t, allowed, name)
			for who, c := range callers {
				got := c.send("%s", query)
				switch {
				case name == "deleteProduct" && who == "operator":
					require.Contains(t, got.body, "there is no product")
				case slices.Contains(strings.Fields(allowed[name]), who):
					require.Empty(t, got.Errors, "%s: %s", who, query)
				case who == "nobody":
					require.Equal(t, []problem.Code{problem.Unauthenticated}, got.codes(), query)
				default:
					require.Equal(t, []problem.Code{problem.Forbidden}, got.codes(), "%s: %s", who, query)
				}
			}
		})
		require.Len(t, allowed, walked)
	})
}

func TestDataBelowAnotherScopesFieldNeedsItsOwnScope(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		owner := w.newProduct(1)
		owner.must(`mutation { addTags(itemId: "p1", tags: "sunset") { added } }`)
		w.run(w.Suggest.Run)
		owner.until(`{"suggestTags":[{"name":"sunset"}]}`, `{ suggestTags(prefix: "s") { name } }`)

		for _, way := range []struct {
			scope      tenancy.Scope
			typ, query string
			open       string // the fields that need no more
		}{
			{tenancy.ScopeSuggest, "Tag", `{ suggestTags(prefix: "s") { tag { %s } } }`, "id name"},
			{tenancy.ScopeWrite, "Item", `mutation { removeTags(itemId: "p1", tags: []) { item { %s } } }`, "id"},
			{tenancy.ScopeRead, "Product", `{ product { %s } }`, "id partitions linkCount quota"},
		} {
			c, schema := owner.withScopes(way.scope), w.executor.Schema()
			for _, f := range schema.Types[way.typ].Fields {
				selection := f.Name
				if !schema.Types[f.Type.Name()].IsLeafType() {
					selection += " { __typename }"
				}
				var want []problem.Code
				if !slices.Contains(strings.Fields(way.open), f.Name) {
					want = []problem.Code{problem.Forbidden}
				}
				require.Equal(t, want, c.send(way.query, selection).codes(), "%s.%s", way.typ, f.Name)
				owner.must(way.query, selection)
			}
		}
	})
}

func TestNoIdCursorJobOrNameReachesAnotherProduct(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		// Both products know the word "shared". Only the victim's data holds "private".
		victim, intruder := w.newProduct(1), w.newProduct(1)
		for i := range 5 {
			victim.must(`mutation {
				a: addTags(itemId: "shared", tags: ["shared", "shared private"]) { added }
				b: addTags(itemId: "private%[1]d", tags: ["shared", "private"]) { added }
				c: addUsers(itemId: "private%[1]d", userIds: "shared") { added }
				d: addUsers(itemId: "shared", userIds: ["shared", "private"]) { added }
				e: recordQuery(query: "shared private", userId: %[1]d) }`, i)
		}
		job := victim.must(`mutation { addSynonym(from: "private name", to: "shared") { job { id } } }`).text("addSynonym.job.id")
		w.run(w.Tagging.Run, w.Suggest.Run)
		victim.until(`{"job":{"state":"DONE"}}`, `{ job(id: %q) { state } }`, job)
		victim.until(`{"suggestQueries":[{"count":5}],"suggestTags":[{"name":"shared"},{"name":"shared private"}]}`,
			`{ suggestQueries(prefix: "shared") { count } suggestTags(prefix: "shared") { name } }`)

		const page = `(first: 1) { pageInfo { endCursor } }`
		cursors := victim.must(`{ tag(name: "shared") { items` + page + ` } tags` + page + ` synonyms` + page +
			` findItems(filter: {anyOf: "shared"}, first: 1) { pageInfo { endCursor } } }`)
		cursorFor := map[string]string{"items": "tag.items", "tags": "tags", "synonyms": "synonyms", "findItems": "findItems"}

		// walk runs every field with the victim's names, and if asked, with its cursors and id too.
		walk := func(c client, queriesOnly, stolen bool) (replies string) {
			eachRootField(w.executor.Schema(), 4, func(f *ast.FieldDefinition, a *ast.ArgumentDefinition) string {
				switch {
				case f.Name == "job":
					return fmt.Sprintf("%q", job)
				case f.Name == "revokeApiKey" && a.Name == "id":
					return fmt.Sprintf("%q", victim.caller.Key.ID)
				case namesProduct(f, a) && (stolen || a.Type.NonNull):
					return fmt.Sprintf("%q", victim.caller.Product)
				case a.Name == "after" && stolen:
					return fmt.Sprintf("%q", cursors.text(cursorFor[f.Name]+".pageInfo.endCursor"))
				}
				return required(a, "shared")
			}, func(_, query string) {
				if !queriesOnly || strings.HasPrefix(query, "query") {
					got := c.send("%s", query)
					require.NotNil(t, got.Data, "%s gave %s", query, got.body)
					replies += got.body + "\n"
				}
			})
			return replies
		}
		before := walk(victim, true, false)
		seen := walk(intruder, false, true) + walk(intruder, false, false)
		for _, secret := range []string{"private", victim.caller.Product, victim.caller.Key.ID} {
			require.Contains(t, before, secret)
			require.NotContains(t, seen, secret)
		}
		require.Equal(t, before, walk(victim, true, false))
	})
}
