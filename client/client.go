// Package client calls a running Tagwell server over HTTP.
package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"

	"tagwell/names"
	"tagwell/problem"
)

// Client acts with one API key, or with the operator's token.
type Client struct {
	// Patience is how long a call that is safe to repeat is tried again while
	// the server or its store is away.
	Patience time.Duration
	// OnWait hears why a call is about to be tried again.
	OnWait func(cause error)

	base   *url.URL
	secret string
	http   *http.Client
	// reached tells a server that went away from a wrong address.
	reached atomic.Bool
}

// ParseURL checks the address of a server.
func ParseURL(address string) (*url.URL, error) {
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, fmt.Errorf("%s is not a server's URL; write it like http://127.0.0.1:8080", names.Quote(address))
	}
	base.Path = strings.TrimSuffix(strings.TrimSuffix(base.Path, "/"), "/graphql")
	return base, nil
}

// IsLoopback reports whether base is on this machine.
func IsLoopback(base *url.URL) bool {
	return base.Hostname() == "localhost" || net.ParseIP(base.Hostname()).IsLoopback()
}

// New returns a client of the server at address.
func New(address, secret string) (*Client, error) {
	base, err := ParseURL(address)
	if err != nil {
		return nil, err
	}
	if secret = strings.TrimSpace(secret); strings.ContainsFunc(secret, unicode.IsControl) {
		return nil, errors.New("the key has a line break or another control character in it; give the secret alone")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.ResponseHeaderTimeout = 5 * time.Minute // an import may be waiting for a small quota
	transport.ReadBufferSize, transport.WriteBufferSize = 64<<10, 64<<10
	transport.DisableCompression = IsLoopback(base)
	return &Client{
		Patience: 2 * time.Minute,
		OnWait:   func(error) {},
		base:     base,
		secret:   secret,
		http: &http.Client{
			Transport: transport,
			// A redirect would turn a POST into a GET, or take the key elsewhere.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}, nil
}

// Close ends the client's idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

type request struct {
	method, path string
	query        url.Values
	contentType  string
	body         []byte
}

// send gives a successful reply's body to read.
func (c *Client) send(ctx context.Context, r request, read func(io.Reader) error) error {
	target := c.base.JoinPath(r.path)
	target.RawQuery = r.query.Encode()
	req, err := http.NewRequestWithContext(ctx, r.method, target.String(), bytes.NewReader(r.body))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+c.secret)
	if r.contentType != "" {
		req.Header.Set("Content-Type", r.contentType)
	}
	reply, err := c.http.Do(req)
	if err != nil {
		return c.lost(errors.Unwrap(err))
	}
	defer reply.Body.Close()
	c.reached.Store(true)
	if reply.StatusCode != http.StatusOK {
		return c.refusal(reply)
	}
	if !strings.Contains(reply.Header.Get("Content-Type"), "json") {
		return c.notTagwell("something other than JSON")
	}
	return read(reply.Body)
}

// lost is the error for a connection that failed.
func (c *Client) lost(cause error) error {
	if !c.reached.Load() {
		return fmt.Errorf(`cannot reach %s: %w; start a server with "tagwell serve", or give its address with --url`, c.base.Redacted(), cause)
	}
	return problem.New(problem.Unavailable, "lost the connection to %s", c.base.Redacted()).Because(cause)
}

func (c *Client) notTagwell(answer string) error {
	return fmt.Errorf("%s answered with %s; check that --url is a Tagwell server of this version", c.base.Redacted(), answer)
}

func (c *Client) decode(body io.Reader, into any) error {
	text, err := io.ReadAll(body)
	if err != nil {
		return c.lost(err)
	}
	if json.Unmarshal(text, into) != nil {
		return c.notTagwell("JSON of an unknown shape")
	}
	return nil
}

// refusal reads an RFC 9457 problem or a GraphQL error, and makes do with the
// status when a proxy has answered.
func (c *Client) refusal(reply *http.Response) error {
	var body struct {
		Code   problem.Code   `json:"code"`
		Detail string         `json:"detail"`
		Errors []graphQLError `json:"errors"`
	}
	_ = json.UnmarshalRead(io.LimitReader(reply.Body, 1<<20), &body)
	refused := &problem.Error{Code: body.Code, Message: body.Detail}
	switch status := reply.StatusCode; {
	case len(body.Errors) > 0:
		refused = body.Errors[0].problem()
	case body.Code != "" && status != http.StatusNotFound:
	case status == http.StatusTooManyRequests:
		refused = problem.New(problem.RateLimited, "%s answered with %s", c.base.Redacted(), reply.Status)
	case status == http.StatusBadGateway, status == http.StatusServiceUnavailable, status == http.StatusGatewayTimeout:
		refused = problem.New(problem.Unavailable, "%s answered with %s", c.base.Redacted(), reply.Status)
	case reply.Header.Get("Location") != "":
		return c.notTagwell("a redirect to " + names.Quote(reply.Header.Get("Location")))
	default:
		return c.notTagwell(reply.Status)
	}
	if seconds, err := strconv.Atoi(reply.Header.Get("Retry-After")); err == nil {
		refused.RetryAfter = time.Duration(seconds) * time.Second
	}
	return refused
}
