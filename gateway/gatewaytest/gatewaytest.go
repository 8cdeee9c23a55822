// Package gatewaytest runs whole gateways on loopback for end-to-end tests.
package gatewaytest

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tagwell/gateway"
	"tagwell/storage/storetest"
	"tagwell/tenancy"
)

// Gateway is a running gateway with a client for it.
type Gateway struct {
	*gateway.Gateway
	Client *http.Client
	// Stop drains and closes the gateway, as the end of the test does.
	Stop func()
}

// Start runs a gateway on a free port and an empty embedded store, unless the
// options say otherwise. Its timeouts are long, so that a busy machine fails no test.
func Start(tb testing.TB, options ...func(*gateway.Config)) *Gateway {
	tb.Helper()
	config := gateway.DefaultConfig()
	config.Listen, config.DataDir = "127.0.0.1:0", tb.TempDir()
	config.Timeout, config.ClientTimeout = time.Minute, time.Minute
	config.Logger = slog.New(slog.NewTextHandler(tb.Output(), &slog.HandlerOptions{Level: slog.LevelError}))
	for _, option := range options {
		option(&config)
	}
	opened, err := gateway.Open(tb.Context(), config)
	require.NoError(tb, err)

	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- opened.Run(ctx) }()
	g := &Gateway{Gateway: opened, Client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}}
	g.Stop = sync.OnceFunc(func() {
		g.Client.CloseIdleConnections()
		cancel()
		if err := <-ended; err != nil {
			tb.Errorf("the gateway failed: %v", err)
		}
	})
	tb.Cleanup(g.Stop)
	return g
}

// OnRedis is an option for a gateway on the Redis at url.
func OnRedis(url string) func(*gateway.Config) {
	return func(config *gateway.Config) {
		config.Redis, config.OperatorToken, config.AllowVolatile = url, "the-operator-of-the-tests", true
	}
}

// WithMetrics is an option for a gateway whose Metrics can be read.
func WithMetrics(config *gateway.Config) { config.MetricsListen = "127.0.0.1:0" }

// Product is a product and a key with every scope.
type Product struct{ ID, Key string }

// NewProduct creates a product with one partition, default quotas and a unique id.
func (g *Gateway) NewProduct(tb testing.TB) Product {
	tb.Helper()
	return g.NewPartitionedProduct(tb, 1)
}

// NewPartitionedProduct is NewProduct with a choice of partitions.
func (g *Gateway) NewPartitionedProduct(tb testing.TB, partitions int) Product {
	tb.Helper()
	product, key, err := g.Tenants.CreateProduct(tb.Context(), storetest.ProductID(tb), partitions, tenancy.QuotaChange{})
	require.NoError(tb, err)
	return Product{ID: product.ID(), Key: key}
}

// NewKey returns the secret of a further key for product.
func (g *Gateway) NewKey(tb testing.TB, product Product, origins []string, scopes ...tenancy.Scope) string {
	tb.Helper()
	_, secret, err := g.Tenants.CreateKey(tb.Context(), product.ID, scopes, origins)
	require.NoError(tb, err)
	return secret
}

// SetRate changes a product's request quota.
func (g *Gateway) SetRate(tb testing.TB, product Product, perSecond int) {
	tb.Helper()
	_, err := g.Tenants.SetQuota(tb.Context(), product.ID, tenancy.QuotaChange{RequestsPerSecond: &perSecond})
	require.NoError(tb, err)
}

// Reply is a whole HTTP response.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// Do sends one request. An empty key sends no Authorization, a body is sent as
// JSON, and headers are names and values in turn.
func (g *Gateway) Do(tb testing.TB, key, method, path, body string, headers ...string) Reply {
	tb.Helper()
	request, err := http.NewRequestWithContext(tb.Context(), method, g.URL()+path, strings.NewReader(body))
	require.NoError(tb, err)
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	if body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return g.send(tb, request)
}

func (g *Gateway) send(tb testing.TB, request *http.Request) Reply {
	tb.Helper()
	response, err := g.Client.Do(request)
	require.NoError(tb, err)
	defer response.Body.Close()
	return readWhole(tb, response)
}

func readWhole(tb testing.TB, response *http.Response) Reply {
	tb.Helper()
	text, err := io.ReadAll(response.Body)
	require.NoError(tb, err)
	return Reply{Status: response.StatusCode, Header: response.Header, Body: string(text)}
}

// GraphQL posts one operation; variables may be nil.
func (g *Gateway) GraphQL(tb testing.TB, key, query string, variables map[string]any) Reply {
	tb.Helper()
	body, err := json.Marshal(map[string]any{"query": query, "variables": variables})
	require.NoError(tb, err)
	return g.Do(tb, key, http.MethodPost, "/graphql", string(body))
}

// Metrics scrapes a gateway that was started WithMetrics.
func (g *Gateway) Metrics(tb testing.TB) string {
	tb.Helper()
	request, err := http.NewRequestWithContext(tb.Context(), http.MethodGet, g.MetricsURL(), nil)
	require.NoError(tb, err)
	return g.send(tb, request).Body
}

// Dial returns a bare connection, for requests that no HTTP client would send.
func (g *Gateway) Dial(tb testing.TB) net.Conn {
	tb.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(g.URL(), "http://"))
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = conn.Close() })
	return conn
}

// ReadReply reads the one response that a bare connection is waiting for.
func ReadReply(tb testing.TB, conn net.Conn) Reply {
	tb.Helper()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(tb, err)
	defer response.Body.Close()
	return readWhole(tb, response)
}

// Await polls until done reports true, for what has no signal to wait on.
func Await(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for giveUp := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		require.True(tb, time.Now().Before(giveUp), "gave up waiting for %s", what)
	}
}
