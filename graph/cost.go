package graph

import (
	"context"
	"slices"

	"tagwell/tagging"
)

// Cost is reckoned in points, and charged in whole quota units. A unit is one
// read of the store, however it was asked for: aliases and nesting buy nothing.
const (
	unit      = 250
	maxPoints = MaxCost * unit

	valuePoints    = 1 // each field in the reply
	resolverPoints = 4 // more, for one that calls a resolver
	tokenPoints    = 5 // each token of a query that is not in the cache
)

// ChargeReads adds to the operation's Surcharge for work that only a resolver
// can count. These reads are the cheap kind, made by the hundred in one pipeline.
func ChargeReads(ctx context.Context, reads int) {
	if running, ok := ctx.(*runContext); ok {
		running.run.op.spent += reads * unit / 10
	}
}

func units(points int) int { return max(1, points/unit) }

// price is what a field costs beyond its place in the reply.
type price struct {
	points   int
	perValue int // for each value in its arguments
	perFirst int // for each element that `first` asks for
	// length is how many elements to expect in a list with no `first` or `ids`.
	// A run counts the real ones.
	length float64
	paged  bool // as long as the page that holds it
}

var (
	itemNames = price{points: unit, length: 10}
	itemPage  = price{points: unit, perFirst: 3}
	filter    = price{points: 20 * unit, perValue: unit, perFirst: 3}
	linkWrite = price{points: unit, perValue: unit / 10}
	pagePart  = price{paged: true}
	// These change a product's settings, so every gateway loads them again.
	administration = price{points: 10 * unit}
)

var prices = map[string]price{
	"Query.item":           {},
	"Query.items":          {},
	"Query.tag":            {},
	"Query.user":           {},
	"Query.findItems":      filter,
	"Query.tags":           {points: 2 * unit, perFirst: 10},
	"Query.suggestTags":    {points: unit},
	"Query.suggestQueries": {points: unit},
	"Query.synonyms":       {points: unit, perFirst: 10},
	"Query.job":            {points: unit},
	"Query.product":        {},
	"Query.products":       {points: 10 * unit, length: 50},

	"Item.tags":      itemNames,
	"Item.users":     itemNames,
	"Tag.itemCount":  {points: unit},
	"Tag.items":      itemPage,
	"Tag.synonyms":   {points: unit / 10, length: 3},
	"Tag.related":    {points: 25 * unit},
	"User.itemCount": {points: unit},
	"User.items":     itemPage,

	"Product.linkCount": {points: 5 * unit},
	"Product.apiKeys":   {points: 2 * unit, length: 5},

	"ItemConnection.edges":    pagePart,
	"ItemConnection.nodes":    pagePart,
	"ItemConnection.pageInfo": {},
	"ItemEdge.cursor":         {},
	"TagConnection.edges":     pagePart,
	"TagConnection.nodes":     pagePart,
	"SynonymConnection.edges": pagePart,
	"SynonymConnection.nodes": pagePart,

	"Mutation.addTags":           linkWrite,
	"Mutation.removeTags":        linkWrite,
	"Mutation.setTags":           linkWrite,
	"Mutation.addUsers":          linkWrite,
	"Mutation.removeUsers":       linkWrite,
	"Mutation.deleteItem":        {points: 2 * unit},
	"Mutation.recordQuery":       {points: unit},
	"Mutation.addSynonym":        administration,
	"Mutation.removeSynonym":     administration,
	"Mutation.deleteTag":         administration,
	"Mutation.deleteUser":        administration,
	"Mutation.blockSuggestion":   administration,
	"Mutation.unblockSuggestion": administration,
	"Mutation.createApiKey":      administration,
	"Mutation.revokeApiKey":      administration,
	"Mutation.createProduct":     administration,
	"Mutation.setQuota":          administration,
	"Mutation.deleteProduct":     administration,

	// Introspection, with this schema's average lengths.
	"Query.__schema":       {},
	"Query.__type":         {},
	"__Schema.types":       {points: unit, length: 45},
	"__Schema.directives":  {points: unit / 10, length: 6},
	"__Type.fields":        {points: unit / 10, length: 3},
	"__Type.interfaces":    {length: 0.01},
	"__Type.possibleTypes": {length: 0.01},
	"__Type.inputFields":   {length: 0.2},
	"__Type.enumValues":    {length: 0.9},
	"__Type.ofType":        {length: 0.4},
	"__Field.args":         {length: 0.7},
}

// size returns how many elements a field's arguments ask for, or -1 if they
// cannot say. Too many is 0, since the resolver will refuse them.
func (f *field) size(a arguments) int {
	var n int64
	switch f.source.sizedBy {
	case "first":
		n = a.get("first").number
	case "ids":
		n = int64(len(a.get("ids").parts))
	default:
		return -1
	}
	if n < 0 || n > tagging.MaxPageSize {
		return 0
	}
	return int(n)
}

// ownPoints is the cost of resolving f once, without what is selected from it.
func (f *field) ownPoints(variables []input) int {
	if f.source == nil || f.source.resolve == nil {
		return valuePoints
	}
	p, a := &f.source.price, arguments{f.arguments, variables}
	points := valuePoints + resolverPoints + p.points
	if p.perValue > 0 {
		points += p.perValue * a.count()
	}
	if p.perFirst > 0 {
		points += p.perFirst * f.size(a)
	}
	return points
}

// estimate is in floating point, where 100 to the power of MaxDepth does not overflow.
func (s *selection) estimate(variables []input, pageSize int) (points float64) {
	for _, f := range s.fields {
		if f.varies {
			points += f.estimate(variables, pageSize)
		} else {
			points += f.fixed
		}
	}
	return points
}

func (f *field) estimate(variables []input, pageSize int) float64 {
	points := float64(f.ownPoints(variables))
	if f.source == nil {
		return points
	}
	size := f.size(arguments{f.arguments, variables})
	length := 1.0
	switch p := &f.source.price; {
	case p.paged:
		length = float64(pageSize)
	case f.source.list && size >= 0:
		length = float64(size)
	case p.length > 0:
		length = p.length
	}
	if f.source.list {
		points += length * valuePoints
	}
	if f.sub != nil {
		points += length * f.sub.estimate(variables, size)
	}
	return points
}

// memoiseEstimate settles f's estimate now, unless a request can change it.
func (f *field) memoiseEstimate() {
	f.varies = f.source != nil && f.source.price.paged || f.usesVariables()
	if !f.varies {
		f.fixed = f.estimate(nil, 0)
	}
}

// usesVariables reports whether a variable bears on the price of f or of a field below it.
func (f *field) usesVariables() bool {
	if f.source == nil {
		return false
	}
	return slices.ContainsFunc(f.arguments, func(in input) bool {
		return (in.name == f.source.sizedBy || f.source.price.perValue > 0) && holdsVariable(in)
	}) || f.sub != nil && slices.ContainsFunc(f.sub.fields, func(below *field) bool {
		return below.varies && below.usesVariables()
	})
}

func holdsVariable(in input) bool {
	return in.kind == variableInput || slices.ContainsFunc(in.parts, holdsVariable)
}
