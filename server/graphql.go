package server

import (
	"bytes"
	"context"
	"net/http"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/munnerz/goautoneg"

	"tagwell/graph"
	"tagwell/problem"
	"tagwell/resolvers"
)

const (
	graphQLMediaType = "application/graphql-response+json"
	graphQLType      = graphQLMediaType + "; charset=utf-8"
	graphQLExample   = `{"query":"{ product { id } }","variables":{}}`
)

// graphQLParams are the parameters of GraphQL over HTTP.
type graphQLParams struct {
	Query         string         `json:"query"`
	OperationName string         `json:"operationName"`
	Variables     jsontext.Value `json:"variables"`
	Extensions    jsontext.Value `json:"extensions"`
}

func (s *Server) postGraphQL(c *call) error {
	mediaType, _, _ := bytes.Cut(c.http.Request.Header.ContentType(), []byte(";"))
	if !bytes.EqualFold(bytes.TrimSpace(mediaType), []byte("application/json")) {
		return c.withStatus(http.StatusUnsupportedMediaType, problem.New(problem.BadInput,
			"send the header Content-Type: application/json, and a body like %s", graphQLExample))
	}
	var params graphQLParams
	if err := json.Unmarshal(c.body, &params); err != nil {
		return badJSON(err, graphQLExample)
	}
	return s.runGraphQL(c, params)
}

func (s *Server) getGraphQL(c *call) error {
	params := graphQLParams{
		Query:         c.query("query"),
		OperationName: c.query("operationName"),
		Variables:     jsontext.Value(c.query("variables")),
		Extensions:    jsontext.Value(c.query("extensions")),
	}
	if !utf8.ValidString(params.Query) || !utf8.ValidString(params.OperationName) {
		return problem.New(problem.BadInput, "the query is not UTF-8; encode it as UTF-8 before percent-encoding it")
	}
	for _, value := range []jsontext.Value{params.Variables, params.Extensions} {
		if len(value) > 0 && !value.IsValid() {
			return errNotObjects
		}
	}
	return s.runGraphQL(c, params)
}

var errNotObjects = problem.New(problem.BadInput, "variables and extensions must each be a JSON object, or be left out")

func (p graphQLParams) request() (graph.Request, error) {
	variables, variablesOK := objectOrNil(p.Variables)
	extensions, extensionsOK := objectOrNil(p.Extensions)
	if !variablesOK || !extensionsOK {
		return graph.Request{}, errNotObjects
	}
	// A persisted query comes as a hash among the extensions.
	if p.Query == "" && extensions == nil {
		return graph.Request{}, problem.New(problem.BadInput,
			"the request has no query; send one like %s, or open /graphiql", graphQLExample)
	}
	return graph.Request{Query: p.Query, OperationName: p.OperationName, Variables: variables, Extensions: extensions}, nil
}

func objectOrNil(value jsontext.Value) (object []byte, ok bool) {
	if len(value) == 0 || value.Kind() == 'n' {
		return nil, true
	}
	return value, value.Kind() == '{'
}

func (s *Server) runGraphQL(c *call, params graphQLParams) error {
	request, err := params.request()
	if err != nil {
		return err
	}
	replyType := graphQLReplyType(c)
	c.http.SetContentType(replyType)

	operation, refusal := s.GraphQL.Prepare(c.ctx, c.caller.Product, request)
	if refusal != nil {
		// Clients of plain application/json take any status but 200 for a network fault.
		if replyType == graphQLType && refusal.Code != graph.PersistedQueryNotFound {
			c.http.SetStatusCode(statusOf[refusal.Code])
		}
		c.code = refusal.Code
		c.charge(refusal.Cost - 1)
		c.http.SetBody(refusal.Body)
		return nil
	}
	ctx := c.ctx
	if operation.IsMutation() {
		if !c.http.IsPost() {
			c.http.Response.Header.Set("Allow", http.MethodPost)
			return c.withStatus(http.StatusMethodNotAllowed, problem.New(problem.BadInput, "send a mutation by POST"))
		}
		ctx = resolvers.WithClientAddress(ctx, s.clientAddress(c))
	}
	c.charge(operation.Cost() - 1)

	if c.span == nil {
		execute(ctx, c, operation)
		return nil
	}
	ctx, span := s.startOperationSpan(ctx, operation)
	execute(ctx, c, operation)
	endWithCode(span, c.code)
	return nil
}

// execute writes the reply straight into the connection's buffer.
func execute(ctx context.Context, c *call, operation *graph.Operation) {
	reply, codes := operation.Execute(ctx, c.http.Response.SwapBody(nil)[:0])
	c.http.Response.SwapBody(reply)
	c.charge(operation.Surcharge())
	// A fault of the server's own must show in the metrics, whatever came before it.
	if i := slices.IndexFunc(codes, isServerFault); i >= 0 {
		c.code = codes[i]
	} else if len(codes) > 0 {
		c.code = codes[0]
	}
}

func isServerFault(code problem.Code) bool {
	return code == problem.Internal || code == problem.Unavailable
}

// graphQLReplyType is plain JSON unless the client asks for the newer type by name.
func graphQLReplyType(c *call) string {
	accept := c.http.Request.Header.Peek("Accept")
	_, rest, named := bytes.Cut(accept, []byte(graphQLMediaType))
	if !named {
		return jsonType
	}
	parameters, _, _ := bytes.Cut(rest, []byte(","))
	if bytes.Contains(parameters, []byte("q=")) {
		if best := goautoneg.ParseAccept(string(accept))[0]; best.Type+"/"+best.SubType != graphQLMediaType || best.Q == 0 {
			return jsonType
		}
	}
	return graphQLType
}
