package server

import (
	"errors"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/valyala/fasthttp"

	"tagwell/graph"
	"tagwell/problem"
)

var statusOf = map[problem.Code]int{
	problem.Unauthenticated: http.StatusUnauthorized,
	problem.Forbidden:       http.StatusForbidden,
	problem.BadInput:        http.StatusBadRequest,
	problem.Conflict:        http.StatusConflict,
	problem.QuotaExceeded:   http.StatusForbidden,
	problem.RateLimited:     http.StatusTooManyRequests,
	problem.TooComplex:      http.StatusRequestEntityTooLarge,
	problem.Unavailable:     http.StatusServiceUnavailable,
	problem.Internal:        http.StatusInternalServerError,
}

// problemDetails is RFC 9457's reply.
type problemDetails struct {
	Type   string       `json:"type"`
	Title  string       `json:"title"`
	Status int          `json:"status"`
	Detail string       `json:"detail"`
	Code   problem.Code `json:"code"`
}

// present returns the public face of err, and counts the call as failed by it.
func (s *Server) present(c *call, err error) *problem.Error {
	shown := problem.Present(c.ctx, s.Logger, err)
	c.code = shown.Code
	return shown
}

// refuse replaces whatever reply there is by err, in the route's own format.
func (s *Server) refuse(c *call, err error) {
	shown := s.present(c, err)
	status := c.status
	if status == 0 {
		status = statusOf[shown.Code]
	}
	header := &c.http.Response.Header
	switch shown.Code {
	case problem.Unauthenticated:
		header.Set("WWW-Authenticate", `Bearer realm="tagwell"`)
	case problem.RateLimited, problem.Unavailable:
		seconds := max((shown.RetryAfter+time.Second-1)/time.Second, 1)
		header.Set("Retry-After", strconv.Itoa(int(seconds)))
	}
	if c.caller == nil {
		// No key has said which origins it allows, and the reply holds no data.
		shareWithOrigin(c)
	}

	c.http.ResetBody()
	if c.route.graphQL {
		c.http.SetStatusCode(status)
		c.http.SetContentType(graphQLReplyType(c))
		c.http.SetBody(graph.ErrorBody(shown))
		return
	}
	// Strings and a number always encode.
	_ = c.replyJSON(status, &problemDetails{"about:blank", http.StatusText(status), status, shown.Message, shown.Code})
	c.http.SetContentType("application/problem+json")
}

// refuseUnreadable answers a request that never got as far as a route.
func (s *Server) refuseUnreadable(request *fasthttp.RequestCtx, cause error) {
	c := &call{server: s, http: request, ctx: s.lifetime, route: s.unrouted}
	var err error = problem.New(problem.BadInput, "the request is not valid HTTP/1.1; percent-encode spaces and control characters in its URL")
	if _, ok := errors.AsType[*fasthttp.ErrSmallBuffer](cause); ok {
		err = c.withStatus(http.StatusRequestHeaderFieldsTooLarge, problem.New(problem.TooComplex,
			"the URL and headers are over %d KiB; send a long query by POST", maxHeaderBytes>>10))
	} else if network, ok := errors.AsType[net.Error](cause); ok && network.Timeout() {
		err = c.withStatus(http.StatusRequestTimeout, errTooSlow)
	}
	s.refuse(c, err)
	closeGently(request)
	c.route.metrics.Observe(c.code, 0)
}
