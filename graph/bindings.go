package graph

import (
	"context"
	"reflect"
	"time"

	"tagwell/graph/generated"
	"tagwell/graph/model"
)

var schemaModels = []reflect.Type{
	reflect.TypeFor[model.Item](), reflect.TypeFor[model.Tag](), reflect.TypeFor[model.User](),
	reflect.TypeFor[model.ItemEdge](), reflect.TypeFor[model.PageInfo](),
	reflect.TypeFor[model.TagConnection](), reflect.TypeFor[model.TagEdge](),
	reflect.TypeFor[model.SynonymConnection](), reflect.TypeFor[model.SynonymEdge](), reflect.TypeFor[model.Synonym](),
	reflect.TypeFor[model.TagSuggestion](), reflect.TypeFor[model.QuerySuggestion](),
	reflect.TypeFor[model.Job](), reflect.TypeFor[model.Product](), reflect.TypeFor[model.Quota](), reflect.TypeFor[model.APIKey](),
	reflect.TypeFor[model.ItemPayload](), reflect.TypeFor[model.JobPayload](),
	reflect.TypeFor[model.APIKeyPayload](), reflect.TypeFor[model.ProductPayload](),
}

// bindResolvers hands each resolver its arguments. Calls through reflection
// would need no table, but cost more than the rest of a request's plan.
func bindResolvers(root generated.ResolverRoot) map[string]resolver {
	query, mutation := root.Query(), root.Mutation()
	item, tag, user, product := root.Item(), root.Tag(), root.User(), root.Product()
	return map[string]resolver{
		"Query.item": withText("id", query.Item),
		"Query.items": func(ctx context.Context, _ any, a arguments) (any, error) {
			return query.Items(ctx, texts[string](a, "ids"))
		},
		"Query.tag":  withText("name", query.Tag),
		"Query.user": withText("id", query.User),
		"Query.findItems": func(ctx context.Context, _ any, a arguments) (any, error) {
			return query.FindItems(ctx, itemFilter(a.object("filter")), first(a), after(a))
		},
		"Query.tags":           rootPage(query.Tags),
		"Query.synonyms":       rootPage(query.Synonyms),
		"Query.suggestTags":    suggestions(query.SuggestTags),
		"Query.suggestQueries": suggestions(query.SuggestQueries),
		"Query.job":            withText("id", query.Job),
		"Query.product": func(ctx context.Context, _ any, a arguments) (any, error) {
			return query.Product(ctx, optionalText[string](a, "id"))
		},
		"Query.products": func(ctx context.Context, _ any, _ arguments) (any, error) { return query.Products(ctx) },

		"Item.tags":     on(item.Tags),
		"Item.users":    on(item.Users),
		"Tag.itemCount": on(tag.ItemCount),
		"Tag.items":     itemList(tag.Items),
		"Tag.synonyms":  on(tag.Synonyms),
		"Tag.related": func(ctx context.Context, parent any, a arguments) (any, error) {
			return tag.Related(ctx, parent.(*model.Tag), first(a))
		},
		"User.itemCount":    on(user.ItemCount),
		"User.items":        itemList(user.Items),
		"Product.linkCount": on(product.LinkCount),
		"Product.apiKeys":   on(product.APIKeys),

		"ItemConnection.edges":    method((*model.ItemConnection).Edges),
		"ItemConnection.nodes":    method((*model.ItemConnection).Nodes),
		"ItemConnection.pageInfo": method((*model.ItemConnection).PageInfo),
		"ItemEdge.cursor":         method((*model.ItemEdge).Cursor),

		"Mutation.addTags": func(ctx context.Context, _ any, a arguments) (any, error) {
			return mutation.AddTags(ctx, a.text("itemId"), texts[string](a, "tags"), a.optionalTime("taggedAt"))
		},
		"Mutation.removeTags":  linkChange("tags", mutation.RemoveTags),
		"Mutation.setTags":     linkChange("tags", mutation.SetTags),
		"Mutation.addUsers":    linkChange("userIds", mutation.AddUsers),
		"Mutation.removeUsers": linkChange("userIds", mutation.RemoveUsers),
		"Mutation.deleteItem":  withText("id", mutation.DeleteItem),
		"Mutation.recordQuery": func(ctx context.Context, _ any, a arguments) (any, error) {
			return mutation.RecordQuery(ctx, a.text("query"), optionalText[string](a, "userId"))
		},
		"Mutation.addSynonym": func(ctx context.Context, _ any, a arguments) (any, error) {
			return mutation.AddSynonym(ctx, a.text("from"), a.text("to"))
		},
		"Mutation.removeSynonym":     withText("from", mutation.RemoveSynonym),
		"Mutation.deleteTag":         withText("name", mutation.DeleteTag),
		"Mutation.deleteUser":        withText("id", mutation.DeleteUser),
		"Mutation.blockSuggestion":   withText("text", mutation.BlockSuggestion),
		"Mutation.unblockSuggestion": withText("text", mutation.UnblockSuggestion),
		"Mutation.createApiKey": func(ctx context.Context, _ any, a arguments) (any, error) {
			return mutation.CreateAPIKey(ctx, optionalText[string](a, "productId"), texts[model.Scope](a, "scopes"), texts[string](a, "origins"))
		},
		"Mutation.revokeApiKey": func(ctx context.Context, _ any, a arguments) (any, error) {
			return mutation.RevokeAPIKey(ctx, optionalText[string](a, "productId"), a.text("id"))
		},
		"Mutation.createProduct": func(ctx context.Context, _ any, a arguments) (any, error) {
			var quota *model.QuotaInput
			if a.has("quota") {
				quota = new(quotaInput(a.object("quota")))
			}
			return mutation.CreateProduct(ctx, a.text("id"), optionalNumber[int](a, "partitions"), quota)
		},
		"Mutation.setQuota": func(ctx context.Context, _ any, a arguments) (any, error) {
			return mutation.SetQuota(ctx, a.text("productId"), quotaInput(a.object("quota")))
		},
		"Mutation.deleteProduct": withText("id", mutation.DeleteProduct),
	}
}

func first(a arguments) *int    { return optionalNumber[int](a, "first") }
func after(a arguments) *string { return optionalText[string](a, "after") }

func itemFilter(a arguments) model.ItemFilter {
	return model.ItemFilter{
		AllOf:  texts[string](a, "allOf"),
		AnyOf:  texts[string](a, "anyOf"),
		NoneOf: texts[string](a, "noneOf"),
		UserID: optionalText[string](a, "userId"),
	}
}

func quotaInput(a arguments) model.QuotaInput {
	return model.QuotaInput{
		RequestsPerSecond: optionalNumber[int](a, "requestsPerSecond"),
		MaxLinks:          optionalNumber[int64](a, "maxLinks"),
		MaxTagsPerItem:    optionalNumber[int](a, "maxTagsPerItem"),
	}
}

func rootPage[V any](resolve func(context.Context, *int, *string) (V, error)) resolver {
	return func(ctx context.Context, _ any, a arguments) (any, error) { return resolve(ctx, first(a), after(a)) }
}

func suggestions[V any](resolve func(context.Context, string, *int) (V, error)) resolver {
	return func(ctx context.Context, _ any, a arguments) (any, error) {
		return resolve(ctx, a.text("prefix"), first(a))
	}
}

func itemList[P any](
	resolve func(context.Context, *P, *int, *string, *model.Order, *time.Time, *time.Time) (*model.ItemConnection, error),
) resolver {
	return func(ctx context.Context, parent any, a arguments) (any, error) {
		return resolve(ctx, parent.(*P), first(a), after(a),
			optionalText[model.Order](a, "order"), a.optionalTime("since"), a.optionalTime("until"))
	}
}

func linkChange(list string, resolve func(context.Context, string, []string) (*model.ItemPayload, error)) resolver {
	return func(ctx context.Context, _ any, a arguments) (any, error) {
		return resolve(ctx, a.text("itemId"), texts[string](a, list))
	}
}
