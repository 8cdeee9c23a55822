package server

import (
	"context"

	"github.com/valyala/fasthttp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"tagwell/graph"
	"tagwell/problem"
)

// Spans name routes and operations. They never hold a URL, a header or a
// variable, where keys and users' text travel.

func (s *Server) startSpan(c *call) {
	parent := propagation.TraceContext{}.Extract(c.ctx, traceHeaders(&c.http.Request.Header))
	c.ctx, c.span = s.Tracer.Start(parent, c.route.name, trace.WithSpanKind(trace.SpanKindServer), trace.WithAttributes(
		attribute.String("http.request.method", c.route.method),
		attribute.String("http.route", c.route.path),
	))
}

func traceHeaders(header *fasthttp.RequestHeader) propagation.MapCarrier {
	return propagation.MapCarrier{
		"traceparent": string(header.Peek("Traceparent")),
		"tracestate":  string(header.Peek("Tracestate")),
	}
}

// withSpan carries the call's span, if it has one, over to ctx.
func (c *call) withSpan(ctx context.Context) context.Context {
	if c.span == nil {
		return ctx
	}
	return trace.ContextWithSpan(ctx, c.span)
}

func (c *call) endSpan() {
	c.span.SetAttributes(attribute.Int("http.response.status_code", c.http.Response.StatusCode()))
	if c.caller != nil {
		c.span.SetAttributes(attribute.String("tagwell.product", c.caller.Product))
	}
	endWithCode(c.span, c.code)
}

func (s *Server) startOperationSpan(ctx context.Context, operation *graph.Operation) (context.Context, trace.Span) {
	kind := "query"
	if operation.IsMutation() {
		kind = "mutation"
	}
	name := operation.Name()
	title := kind
	if name != "" {
		title += " " + name
	}
	return s.Tracer.Start(ctx, title, trace.WithAttributes(
		attribute.String("graphql.operation.type", kind),
		attribute.String("graphql.operation.name", name),
		attribute.Int("tagwell.cost", operation.Cost()),
	))
}

// endWithCode marks a span as failed only when the fault is the server's.
func endWithCode(span trace.Span, code problem.Code) {
	if code != "" {
		span.SetAttributes(attribute.String("error.type", string(code)))
	}
	if isServerFault(code) {
		span.SetStatus(codes.Error, string(code))
	}
	span.End()
}
