// Package graph checks, prices and runs GraphQL operations. It knows nothing of HTTP.
//
// gqlgen generates the models and the resolvers' interfaces from
// schema.graphqls. Its executor starts a goroutine for every list element and
// allocates for every field, so requests take another way through the same
// resolvers: an operation is compiled once into a plan, each level of the plan
// is loaded in one batch, and the JSON is written straight from the results.
// The generated executor is the reference that tests hold this one against.
package graph

import (
	"context"
	"encoding/json"
	"log/slog"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"

	"tagwell/graph/generated"
	"tagwell/problem"
)

// The plan cache is shared by all products: a plan holds nothing but its query.
const (
	planCacheEntries = 2000
	planCacheBytes   = 32 << 20
)

// Request is a GraphQL request as it came. Prepare copies what it keeps for
// later requests, so the strings need only last until Execute returns.
type Request struct {
	Query         string
	OperationName string
	Variables     json.RawMessage
	Extensions    json.RawMessage
}

// Executor serves the schema. It is safe for concurrent use.
type Executor struct {
	schema    *ast.Schema
	sources   map[*ast.FieldDefinition]*source
	plans     *cache[planKey, *plan]
	persisted *persistedQueries
	log       *slog.Logger
}

type planKey struct {
	query, operation string
	// conditions is empty for the plan with every field. Otherwise it spells
	// the values of the variables in @skip and @include.
	conditions string
}

// NewExecutor panics if a field of the schema has no source, which no input can cause.
func NewExecutor(root generated.ResolverRoot, log *slog.Logger) *Executor {
	schema := generated.NewExecutableSchema(generated.Config{Resolvers: root}).Schema()
	return &Executor{
		schema:    schema,
		sources:   findSources(schema, root),
		plans:     newCache[planKey, *plan](planCacheEntries, planCacheBytes),
		persisted: newPersistedQueries(),
		log:       log,
	}
}

// Schema returns the parsed schema, which must not be changed.
func (e *Executor) Schema() *ast.Schema { return e.schema }

// Prepare checks and prices a request without touching the store. product
// keeps persisted queries apart, and is "" for the operator.
func (e *Executor) Prepare(ctx context.Context, product string, req Request) (op *Operation, refusal *Refusal) {
	op = &Operation{log: e.log}
	defer func() {
		if value := recover(); value != nil {
			op, refusal = nil, e.refuse(ctx, op, panicked(value))
		}
	}()
	if err := e.prepare(op, product, req); err != nil {
		return nil, e.refuse(ctx, op, err)
	}
	return op, nil
}

func (e *Executor) prepare(op *Operation, product string, req Request) error {
	query, newHash, err := e.persisted.find(product, req)
	if err != nil {
		return err
	}
	whole, err := e.wholePlan(op, planKey{query: query, operation: req.OperationName})
	if err != nil {
		return err
	}
	if newHash != "" {
		e.persisted.keep(product, newHash, whole.key.query)
	}
	if op.variables, err = whole.readVariables(e.schema, op.fewVariables[:0], req.Variables); err != nil {
		return err
	}
	if op.plan, err = e.narrowPlan(op, whole); err != nil {
		return err
	}
	op.estimate = op.plan.root.estimate(op.variables, 0)
	if op.estimate > maxPoints {
		return problem.New(problem.TooComplex,
			"the query would cost %.0f units and the limit is %d; ask for smaller pages, or nest fewer lists",
			op.estimate/unit, MaxCost)
	}
	return nil
}

// wholePlan returns the plan that ignores @skip and @include.
func (e *Executor) wholePlan(op *Operation, key planKey) (*plan, error) {
	if len(key.query) > MaxQueryBytes {
		return nil, overLimit("bytes", MaxQueryBytes, "pass long values as variables")
	}
	if known, ok := e.plans.get(key); ok {
		return known, nil
	}
	key.query, key.operation = strings.Clone(key.query), strings.Clone(key.operation)
	doc, err := readDocument(e.schema, key.query, key.operation)
	op.spent += doc.tokens * tokenPoints
	if err != nil {
		return nil, err
	}
	whole, err := e.compile(doc)
	if err != nil {
		return nil, err
	}
	whole.key = key
	e.plans.add(key, whole, whole.bytes)
	return whole, nil
}

// narrowPlan returns the plan without the fields that op's variables leave out.
func (e *Executor) narrowPlan(op *Operation, whole *plan) (*plan, error) {
	if whole.document == nil {
		return whole, nil
	}
	conditions := append(make([]byte, 0, 32), '?')
	for _, index := range whole.conditions {
		conditions = append(conditions, byte(op.variables[index].number))
	}
	key := whole.key
	key.conditions = string(conditions)
	if known, ok := e.plans.get(key); ok {
		return known, nil
	}
	op.spent += whole.document.extent.nodes * tokenPoints
	narrow, err := e.narrow(whole, op.variables)
	if err != nil {
		return nil, err
	}
	e.plans.add(key, narrow, whole.bytes)
	return narrow, nil
}
