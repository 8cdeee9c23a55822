package resolvers

import (
	"context"

	"tagwell/graph/model"
	"tagwell/tagging"
	"tagwell/tenancy"
)

func (r queryResolver) Tags(ctx context.Context, first *int, after *string) (*model.TagConnection, error) {
	product, err := authorize(ctx, tenancy.ScopeRead)
	if err != nil {
		return nil, err
	}
	if err := r.chargePartitions(ctx, product); err != nil {
		return nil, err
	}
	page, err := r.Tagging.Tags(ctx, product, valueOr(first, defaultPageSize), valueOr(after, ""))
	tags := &model.TagConnection{
		Nodes:    each(page.Nodes, func(tag tagging.TagCount) model.Tag { return tagOf(tag.Name) }),
		PageInfo: pageInfo(page),
	}
	for i, node := range tags.Nodes {
		tags.Edges = append(tags.Edges, model.TagEdge{Cursor: page.Cursors[i], Node: node})
	}
	return tags, err
}

func (r queryResolver) Synonyms(ctx context.Context, first *int, after *string) (*model.SynonymConnection, error) {
	product, err := authorize(ctx, tenancy.ScopeRead)
	if err != nil {
		return nil, err
	}
	page, err := r.Tagging.Synonyms(ctx, product, valueOr(first, defaultPageSize), valueOr(after, ""))
	synonyms := &model.SynonymConnection{
		Nodes:    each(page.Nodes, func(s tagging.Synonym) model.Synonym { return model.Synonym(s) }),
		PageInfo: pageInfo(page),
	}
	for i, node := range synonyms.Nodes {
		synonyms.Edges = append(synonyms.Edges, model.SynonymEdge{Cursor: page.Cursors[i], Node: node})
	}
	return synonyms, err
}

func pageInfo[T any](page tagging.Page[T]) model.PageInfo {
	info := model.PageInfo{HasNextPage: page.HasNext, HasPreviousPage: page.HasPrevious}
	if n := len(page.Cursors); n > 0 {
		info.StartCursor, info.EndCursor = &page.Cursors[0], &page.Cursors[n-1]
	}
	return info
}

func (r tagResolver) Synonyms(ctx context.Context, tag *model.Tag) ([]string, error) {
	product, err := authorize(ctx, tenancy.ScopeRead)
	if err != nil {
		return nil, err
	}
	return r.Tagging.SynonymsOf(ctx, product, tag.Name)
}

func (r mutationResolver) AddSynonym(ctx context.Context, from, to string) (*model.JobPayload, error) {
	product, err := authorize(ctx, tenancy.ScopeAdmin)
	if err != nil {
		return nil, err
	}
	return jobPayload(r.Tagging.AddSynonym(ctx, product, from, to))
}

func (r mutationResolver) RemoveSynonym(ctx context.Context, from string) (*bool, error) {
	return changeList(ctx, r.Tagging.RemoveSynonym, from)
}

// changeList is for an ADMIN's edit that says whether it changed anything.
func changeList(ctx context.Context, edit func(ctx context.Context, product, text string) (bool, error), text string) (*bool, error) {
	product, err := authorize(ctx, tenancy.ScopeAdmin)
	if err != nil {
		return nil, err
	}
	changed, err := edit(ctx, product, text)
	return &changed, err
}
