package server

import (
	"bytes"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/valyala/fasthttp"

	"tagwell/problem"
	"tagwell/tenancy"
)

// handle takes every request from its headers to its reply.
func (s *Server) handle(request *fasthttp.RequestCtx) {
	c := s.newCall(request)
	c.route = s.findRoute(c)
	c.ctx = s.lifetime
	if !c.route.streams {
		c.ctx = s.deadlines.at(c.started)
	}
	if s.Tracer != nil && !c.route.public {
		s.startSpan(c)
	}
	request.Response.Header.SetCanonical([]byte("Cache-Control"), []byte("private, no-store"))
	request.Response.Header.SetCanonical([]byte("X-Content-Type-Options"), []byte("nosniff"))
	if s.draining.Load() {
		request.SetConnectionClose()
	}

	if err := s.answer(c); err != nil {
		s.refuse(c, err)
	}
	c.abandonBody()
	if !c.replyStreams {
		s.finish(c)
		c.recycle()
	}
}

// answer makes the cheapest checks first, so that a refusal costs little.
func (s *Server) answer(c *call) (err error) {
	defer recoverInto(&err)
	if c.route.public {
		return c.route.handle(s, c)
	}
	if err := s.authenticate(c); err != nil {
		return err
	}
	if err := checkOrigin(c); err != nil {
		return err
	}
	// The body comes before admission, so that a slow client holds no place.
	if err := s.readBody(c); err != nil {
		return err
	}
	if err := s.admit(c); err != nil {
		return err
	}
	// The scope comes after it, as checking an old copy of a key waits for the store.
	if c.route.scope != "" {
		if err := c.caller.Require(c.ctx, c.route.scope); err != nil {
			return err
		}
	}
	if err := c.checkQuery(); err != nil {
		return err
	}
	c.ctx = tenancy.WithCaller(c.ctx, c.caller)
	return c.route.handle(s, c)
}

// finish gives back what the request held, and records how it went.
func (s *Server) finish(c *call) {
	s.admission.release(c)
	c.route.metrics.Observe(c.code, time.Since(c.started))
	if c.span != nil {
		c.endSpan()
	}
}

var errNoKey = problem.New(problem.Unauthenticated, "send an API key in the header Authorization: Bearer KEY")

func (s *Server) authenticate(c *call) error {
	scheme, secret, _ := bytes.Cut(c.http.Request.Header.Peek("Authorization"), []byte(" "))
	secret = bytes.TrimSpace(secret)
	if !bytes.EqualFold(scheme, []byte("Bearer")) || len(secret) == 0 {
		return errNoKey
	}
	caller, err := s.Tenants.Authenticate(c.ctx, string(secret))
	if s.options.NoOperator && problem.CodeOf(err) == problem.Unauthenticated {
		return problem.New(problem.Unauthenticated,
			"%s; this server has no operator, so for operator calls start it with TAGWELL_OPERATOR_TOKEN set", s.present(c, err).Message)
	}
	c.caller = caller
	return err
}

// recoverInto turns a panic into an error: fasthttp would let it end the process.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
	}
}
