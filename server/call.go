package server

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/valyala/fasthttp"
	"go.opentelemetry.io/otel/trace"

	"tagwell/names"
	"tagwell/problem"
	"tagwell/tenancy"
)

// call is one request and its reply. Calls are pooled: nothing may keep one, or
// its body, once the reply is complete.
type call struct {
	server  *Server
	http    *fasthttp.RequestCtx
	route   *route
	params  [maxPathParams][]byte // still escaped
	started time.Time
	ctx     context.Context
	caller  *tenancy.Caller
	span    trace.Span

	body     []byte
	bodyRead bool

	account   *account // set while the call holds a place in flight
	bodyBytes int64    // held of the budget for large bodies

	status       int // of a refusal, where its code's own does not fit
	code         problem.Code
	replyStreams bool
}

var calls = sync.Pool{New: func() any { return new(call) }}

func (s *Server) newCall(request *fasthttp.RequestCtx) *call {
	c := calls.Get().(*call)
	c.server, c.http, c.started = s, request, request.Time()
	return c
}

func (c *call) recycle() {
	if cap(c.body) > smallBodyBytes {
		c.body = nil
	}
	*c = call{body: c.body[:0]}
	calls.Put(c)
}

// param returns the i-th {param} of the route's path, decoded once.
func (c *call) param(i int) (string, error) {
	escaped := string(c.params[i])
	text, err := url.PathUnescape(escaped)
	if err != nil {
		return "", problem.New(problem.BadInput, "%s in the path has a bare percent sign; write it as %%25", names.Quote(escaped))
	}
	return text, nil
}

// checkQuery refuses a misspelt parameter on a route that takes any: ignored,
// ?after= would give the first page for ever, and ?dry-run= would write. A name
// that starts with _ is left to clients, for defeating caches.
func (c *call) checkQuery() error {
	if c.route.query == nil {
		return nil
	}
	for name := range c.http.QueryArgs().All() {
		if len(name) > 0 && name[0] != '_' && !slices.Contains(c.route.query, string(name)) {
			return problem.New(problem.BadInput, "%s is not a parameter of this route, which takes %s",
				names.Quote(string(name)), strings.Join(c.route.query, ", "))
		}
	}
	return nil
}

func (c *call) query(name string) string { return string(c.http.QueryArgs().Peek(name)) }

func (c *call) flag(name string) (bool, error) {
	return parseQuery(c, name, false, "true or false", strconv.ParseBool)
}

func (c *call) number(name string, otherwise int) (int, error) {
	return parseQuery(c, name, otherwise, "a whole number", strconv.Atoi)
}

func (c *call) instant(name string) (*time.Time, error) {
	return parseQuery(c, name, nil, "an RFC 3339 time such as 2024-05-01T12:00:00Z, with any + written as %2B",
		func(text string) (*time.Time, error) {
			at, err := time.Parse(time.RFC3339, text)
			return &at, err
		})
}

// parseQuery reads a query parameter; one that is absent or empty is otherwise.
func parseQuery[T any](c *call, name string, otherwise T, want string, parse func(string) (T, error)) (T, error) {
	text := c.query(name)
	if text == "" {
		return otherwise, nil
	}
	value, err := parse(text)
	if err != nil {
		return otherwise, problem.New(problem.BadInput, "%s must be %s, not %s", name, want, names.Quote(text))
	}
	return value, nil
}

const jsonType = "application/json; charset=utf-8"

// replyJSON encodes reply straight into the connection's buffer.
func (c *call) replyJSON(status int, reply any) error {
	c.http.SetStatusCode(status)
	c.http.SetContentType(jsonType)
	return json.MarshalWrite(c.http, reply, lenientText)
}

// lenientText keeps a reply from failing over a message that quotes bad bytes.
var lenientText = jsontext.AllowInvalidUTF8(true)

// withStatus returns err, to be sent under a more exact status than its code's.
func (c *call) withStatus(status int, err *problem.Error) error {
	c.status = status
	return err
}
