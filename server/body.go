package server

import (
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"tagwell/names"
	"tagwell/problem"
)

const (
	maxBodyBytes = 1 << 20
	// smallBodyBytes is as much as fasthttp reads along with the headers.
	smallBodyBytes = 8 << 10

	// What fasthttp gives in place of a length.
	chunkedBody = -1
	noBody      = -2
)

var (
	errBodyTooLarge = problem.New(problem.TooComplex,
		"the request body is over 1 MiB; split the request, or load many links with tagwell import")
	errTooSlow = problem.New(problem.BadInput, "the request took too long to arrive; send it without pauses")
)

// bodyReader reads a request's body. It gives io.EOF only once all of it has come.
type bodyReader struct {
	call *call
	read int
}

func (r *bodyReader) Read(into []byte) (int, error) {
	c := r.call
	stream := c.http.RequestBodyStream()
	if stream == nil {
		c.bodyRead = true
		return 0, io.EOF
	}
	if c.route.streams {
		// A failure here shows in the read that follows.
		_ = c.http.Conn().SetReadDeadline(time.Now().Add(streamSilence))
	}
	n, err := stream.Read(into)
	if r.read += n; errors.Is(err, io.EOF) {
		if r.read < c.http.Request.Header.ContentLength() {
			return n, io.ErrUnexpectedEOF
		}
		c.bodyRead = true
	}
	return n, err
}

// readBody fills c.body, unless the route streams. Memory is taken as bytes
// arrive, not as they are announced.
func (s *Server) readBody(c *call) error {
	header := &c.http.Request.Header
	length := header.ContentLength()
	switch encoding := header.ContentEncoding(); {
	case length == 0 || length == noBody:
		return nil
	case len(encoding) > 0 && string(encoding) != "identity":
		return c.withStatus(http.StatusUnsupportedMediaType, problem.New(problem.BadInput, "send the body without a Content-Encoding"))
	case c.route.streams:
		return nil
	case length > maxBodyBytes:
		return errBodyTooLarge
	}

	c.body = slices.Grow(c.body, smallBodyBytes)
	for body := (bodyReader{call: c}); !c.bodyRead; {
		if len(c.body) == cap(c.body) {
			more := min(len(c.body), maxBodyBytes+1-len(c.body))
			if !s.admission.holdBody(c, more) {
				return s.shed()
			}
			c.body = append(make([]byte, 0, len(c.body)+more), c.body...)
		}
		n, err := body.Read(c.body[len(c.body):cap(c.body)])
		switch c.body = c.body[:len(c.body)+n]; {
		case len(c.body) > maxBodyBytes:
			return errBodyTooLarge
		case errors.Is(err, os.ErrDeadlineExceeded):
			return c.withStatus(http.StatusRequestTimeout, errTooSlow)
		case err != nil && !c.bodyRead:
			return problem.New(problem.BadInput, "the request body is cut short or wrongly chunked; send it again")
		}
	}
	if length > smallBodyBytes || length == chunkedBody {
		// The time that it took to arrive does not count against the work on it.
		c.ctx = c.withSpan(s.deadlines.at(time.Now()))
	}
	return nil
}

// abandonBody closes the connection after the reply if much of the body may be unread.
func (c *call) abandonBody() {
	length := c.http.Request.Header.ContentLength()
	if !c.bodyRead && !c.replyStreams && (length > smallBodyBytes || length == chunkedBody) {
		closeGently(c.http)
	}
}

var knownMembersOnly = json.RejectUnknownMembers(true)

// decodeJSON reads the body into a struct. A misspelt member is an error, as it
// would otherwise be dropped in silence.
func (c *call) decodeJSON(into any, example string) error {
	if err := json.Unmarshal(c.body, into, knownMembersOnly); err != nil {
		return badJSON(err, example)
	}
	return nil
}

// badJSON says what is wrong without naming a Go type.
func badJSON(err error, example string) error {
	cause := "the body is not a JSON object"
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		cause = "the body is not valid JSON: " + syntax.Err.Error()
	} else if meaning, ok := errors.AsType[*json.SemanticError](err); ok && meaning.JSONPointer != "" {
		member := names.Quote(meaning.JSONPointer.LastToken())
		cause = member + " has a value of the wrong type or form"
		if errors.Is(err, json.ErrUnknownName) {
			cause = member + " is not a member of this request"
		}
	}
	return problem.New(problem.BadInput, "%s; send one like %s", cause, example)
}
