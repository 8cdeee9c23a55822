package gateway_test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"tagwell/gateway"
	"tagwell/gateway/gatewaytest"
)

// collect points the OTEL_* variables at a collector, and returns a function
// that gives all that it has been sent.
func collect(t *testing.T) (received func() []byte) {
	var mu sync.Mutex
	var all bytes.Buffer
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		_, _ = io.Copy(&all, r.Body)
	}))
	t.Cleanup(server.Close)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.URL)
	return func() []byte {
		mu.Lock()
		defer mu.Unlock()
		return all.Bytes()
	}
}

func TestTraceRunsFromTheCallersSpanToTheStore(t *testing.T) {
	received := collect(t)
	g := gatewaytest.Start(t)
	product := g.NewProduct(t)
	const traceID, callerSpan = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
	g.Do(t, product.Key, http.MethodPost, "/graphql", `{"query":"query Photo { item(id: \"p1\") { tags { name } } }"}`,
		"traceparent", "00-"+traceID+"-"+callerSpan+"-01")
	g.Stop()

	var export collector.ExportTraceServiceRequest
	require.NoError(t, proto.Unmarshal(received(), &export))
	childOf := map[string]*otlp.Span{}
	for _, resource := range export.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				require.Equal(t, traceID, hex.EncodeToString(span.GetTraceId()))
				childOf[hex.EncodeToString(span.GetParentSpanId())] = span
			}
		}
	}
	request := childOf[callerSpan]
	require.Equal(t, "POST /graphql", request.GetName())
	operation := childOf[hex.EncodeToString(request.GetSpanId())]
	require.Equal(t, "query Photo", operation.GetName())
	require.Equal(t, otlp.Span_SPAN_KIND_CLIENT, childOf[hex.EncodeToString(operation.GetSpanId())].GetKind())
}

func TestNoSecretReachesALogATraceOrAMetric(t *testing.T) {
	received := collect(t)
	var log bytes.Buffer
	g := gatewaytest.Start(t, gatewaytest.WithMetrics, func(c *gateway.Config) {
		c.Logger = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	})
	key := g.NewProduct(t).Key
	created := g.GraphQL(t, g.OperatorToken(), `mutation { createProduct(id: "photos") { secret } }`, nil).Body
	minted := strings.Split(created, `"`)[7]
	require.Equal(t, 200, g.Do(t, minted, http.MethodGet, "/items/p1/tags", "").Status)
	g.Do(t, key+"x", http.MethodGet, "/items/p1/tags?key="+key, "")
	g.Do(t, key, http.MethodGet, "/"+key, "")
	g.GraphQL(t, key, `query($id: ID!) { item(id: $id) { tags { name } } }`, map[string]any{"id": key})
	malformed := g.Dial(t)
	fmt.Fprintf(malformed, "GET /tags HTTP/1.1\r\nHost: x\r\nAuthorization Bearer %s\r\n\r\n", key)
	require.Equal(t, 400, gatewaytest.ReadReply(t, malformed).Status)
	malformed.Close()
	metrics := g.Metrics(t)
	g.Stop()

	for _, output := range []string{log.String(), string(received()), metrics} {
		require.NotEmpty(t, output)
		for _, secret := range []string{key, minted, g.OperatorToken()} {
			require.NotContains(t, output, secret)
		}
	}
}

func TestMetricsCountByRouteCodeAndProduct(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.WithMetrics)
	product, throttled := g.NewProduct(t), g.NewProduct(t)
	for i := range 3 {
		g.Do(t, product.Key, http.MethodGet, fmt.Sprintf("/items/p%d/tags", i), "")
		g.Do(t, "", fmt.Sprint("METHOD", i), fmt.Sprint("/nowhere", i), "")
	}
	g.GraphQL(t, product.Key, `{ item(id: "") { tags { name } } }`, nil)
	g.SetRate(t, throttled, 1)
	gatewaytest.Await(t, "a refusal", func() bool { return g.Do(t, throttled.Key, http.MethodGet, "/tags/a/items", "").Status == 429 })

	metrics := g.Metrics(t)
	for _, line := range []string{
		`tagwell_requests_total{code="OK",route="GET /items/{id}/tags"} 3`,
		`tagwell_request_duration_seconds_count{route="GET /items/{id}/tags"} 3`,
		`tagwell_requests_total{code="BAD_USER_INPUT",route="other"} 3`,
		`tagwell_requests_total{code="BAD_USER_INPUT",route="POST /graphql"} 1`,
		`tagwell_quota_used_total{product="` + product.ID + `"} 4`,
		`tagwell_throttled_total{product="` + throttled.ID + `"} 1`,
		`tagwell_requests_in_flight 0`,
		`tagwell_shards_without_replica 0`,
		`tagwell_outbox_lag_seconds 0`,
		`tagwell_aggregator_lag_seconds 0`,
		`tagwell_jobs_running 0`,
		`# TYPE tagwell_index_age_seconds gauge`,
	} {
		require.Contains(t, metrics, line+"\n")
	}
	require.NotContains(t, metrics, "nowhere")
	require.Equal(t, 404, g.Do(t, "", http.MethodGet, "/metrics", "").Status)
}
