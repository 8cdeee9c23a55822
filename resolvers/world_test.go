package resolvers

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tagwell/graph"
	"tagwell/problem"
	"tagwell/storage"
	"tagwell/storage/storetest"
	"tagwell/suggest"
	"tagwell/tagging"
	"tagwell/tenancy"
)

const operatorToken = "the-operators-token-for-these-tests"

// world is the real services on one store, behind an executor.
type world struct {
	Services
	t        testing.TB
	executor *graph.Executor
	operator client
}

func newWorld(t testing.TB, store *storage.Store) *world {
	log := slog.New(slog.DiscardHandler)
	tenants := tenancy.New(store, tenancy.Options{OperatorToken: operatorToken, OnlyGateway: true, CacheTTL: time.Minute, Logger: log})
	tags := tagging.New(store, tenants, log)
	w := &world{t: t, Services: Services{
		Tenants: tenants, Tagging: tags, Logger: log,
		Suggest: suggest.New(store, tenants, tags, suggest.Options{DataDir: t.TempDir(), Logger: log}),
	}}
	w.executor = NewExecutor(w.Services)
	w.operator = w.client(operatorToken)
	return w
}

// run keeps workers going until the test ends.
func (w *world) run(workers ...func(context.Context) error) {
	var group sync.WaitGroup
	for _, work := range workers {
		group.Go(func() {
			if err := work(w.t.Context()); err != nil && w.t.Context().Err() == nil {
				w.t.Error(err)
			}
		})
	}
	w.t.Cleanup(group.Wait)
}

// client sends requests as one caller. Without a caller, it has no key.
type client struct {
	*world
	caller  *tenancy.Caller
	address string
}

func (w *world) client(secret string) client {
	caller, err := w.Tenants.Authenticate(w.t.Context(), secret)
	require.NoError(w.t, err)
	return client{world: w, caller: caller}
}

// newProduct returns a client with every scope.
func (w *world) newProduct(partitions int) client {
	made := w.operator.must(`mutation { createProduct(id: %q, partitions: %d) { secret } }`, storetest.ProductID(w.t), partitions)
	return w.client(made.text("createProduct.secret"))
}

// withScopes returns a client with a new key of the same product.
func (c client) withScopes(scopes ...tenancy.Scope) client {
	return c.client(c.must(`mutation { createApiKey(scopes: %v) { secret } }`, scopes).text("createApiKey.secret"))
}

type reply struct {
	t      testing.TB
	body   string
	Data   json.RawMessage
	Errors []fault
}

type fault struct {
	Message    string
	Path       json.RawMessage
	Extensions struct{ Code problem.Code }
}

func parseReply(t testing.TB, body []byte) reply {
	r := reply{t: t, body: string(body)}
	require.NoError(t, json.Unmarshal(body, &r), r.body)
	return r
}

func (c client) context() context.Context {
	return WithClientAddress(tenancy.WithCaller(c.t.Context(), c.caller), c.address)
}

func (c client) do(req graph.Request) reply {
	op, refusal := c.executor.Prepare(c.context(), "", req)
	if refusal != nil {
		return parseReply(c.t, refusal.Body)
	}
	body, codes := op.Execute(c.context(), nil)
	r := parseReply(c.t, body)
	require.Equal(c.t, r.codes(), codes)
	return r
}

func (c client) send(format string, args ...any) reply {
	return c.do(graph.Request{Query: fmt.Sprintf(format, args...)})
}

func (c client) must(format string, args ...any) reply {
	c.t.Helper()
	r := c.send(format, args...)
	require.Empty(c.t, r.Errors, "%s gave %s", format, r.body)
	return r
}

// until asks again until the data is as wanted.
func (c client) until(want, format string, args ...any) {
	c.t.Helper()
	deadline := time.Now().Add(30 * time.Second)
	for {
		got := c.must(format, args...)
		if string(got.Data) == want || time.Now().After(deadline) {
			got.is(want)
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func (r reply) codes() (codes []problem.Code) {
	for _, e := range r.Errors {
		codes = append(codes, e.Extensions.Code)
	}
	return codes
}

func (r reply) is(data string) {
	r.t.Helper()
	require.JSONEq(r.t, data, string(r.Data), r.body)
}

// text returns the string at a dotted path in the data.
func (r reply) text(path string) (text string) {
	r.t.Helper()
	value := r.Data
	for part := range strings.SplitSeq(path, ".") {
		if i, err := strconv.Atoi(part); err == nil {
			var list []json.RawMessage
			require.NoError(r.t, json.Unmarshal(value, &list), r.body)
			value = list[i]
			continue
		}
		var object map[string]json.RawMessage
		require.NoError(r.t, json.Unmarshal(value, &object), r.body)
		value = object[part]
	}
	require.NoError(r.t, json.Unmarshal(value, &text), r.body)
	return text
}

func onEachStore(t *testing.T, test func(t *testing.T, w *world)) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, store *storage.Store) { test(t, newWorld(t, store)) })
}
