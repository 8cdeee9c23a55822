package gateway_test

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tagwell/gateway"
	"tagwell/gateway/gatewaytest"
	"tagwell/loadtest/cluster"
	"tagwell/storage/storetest"
)

// outage is a gateway with the default timeout, on a Redis of its own.
type outage struct {
	*gatewaytest.Gateway
	t       *testing.T
	redis   *cluster.Node
	key     string
	options []func(*gateway.Config)
}

func prepareOutage(t *testing.T, options ...func(*gateway.Config)) *outage {
	t.Parallel()
	storetest.ClusterURL(t) // where tests have a cluster, redis-server is installed
	redis, err := cluster.Start(t.Context(), cluster.Options{Dir: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(redis.Stop)
	o := &outage{t: t, redis: redis.Nodes[0], options: []func(*gateway.Config){
		gatewaytest.OnRedis(redis.URL()), inFolder(t.TempDir()), func(c *gateway.Config) { c.Timeout = 0 },
	}}
	o.options = append(o.options, options...)
	o.Gateway = gatewaytest.Start(t, o.options...)
	o.key = o.NewProduct(t).Key
	o.Do(t, o.key, http.MethodPost, "/items/p1/tags", `{"tag":"sunset"}`)
	for range 5 {
		o.Do(t, o.key, http.MethodPost, "/api/v1/queries", `{"query":"apple pie"}`)
	}
	gatewaytest.Await(t, "suggestions", o.suggests)
	return o
}

func (o *outage) get(path string) gatewaytest.Reply {
	return o.Do(o.t, o.key, http.MethodGet, path, "")
}

func (o *outage) suggests() bool {
	return strings.Contains(o.get("/tags?prefix=su").Body, "sunset") &&
		strings.Contains(o.get("/api/v1/suggestions?query=app").Body, "apple pie") &&
		strings.Contains(o.GraphQL(o.t, o.key, `{ suggestTags(prefix: "su") { name } }`, nil).Body, "sunset")
}

func (o *outage) requireOnlySuggestions() {
	t := o.t
	t.Helper()
	for _, reply := range []gatewaytest.Reply{o.get("/items/p1/tags"), o.Do(t, o.key, http.MethodPost, "/items/p2/tags", `{"tag":"a"}`)} {
		require.Equal(t, 503, reply.Status, reply.Body)
		require.Contains(t, reply.Body, "UNAVAILABLE")
		require.NotContains(t, reply.Body, o.redis.Addr)
	}
	require.Contains(t, o.GraphQL(t, o.key, `{ item(id: "p1") { tags { name } } }`, nil).Body, "UNAVAILABLE")
	require.True(t, o.suggests())
	require.Equal(t, 200, o.get("/readyz").Status)
}

func (o *outage) awaitRecovery() {
	gatewaytest.Await(o.t, "reads", func() bool { return o.get("/items/p1/tags").Body == `{"tags":["sunset"]}` })
	gatewaytest.Await(o.t, "writes", func() bool { return o.Do(o.t, o.key, http.MethodPost, "/items/p3/tags", `{"tag":"a"}`).Status < 300 })
}

func TestWithRedisDownAGatewaySuggestsEvenAfterARestartAndThenRecovers(t *testing.T) {
	o := prepareOutage(t)
	o.redis.Kill()
	o.requireOnlySuggestions()

	o.Stop()
	o.Gateway = gatewaytest.Start(t, o.options...)
	o.requireOnlySuggestions()

	require.NoError(t, o.redis.Restart(t.Context()))
	o.awaitRecovery()
}

func TestWithRedisFrozenRequestsEndAndTheGatewayRecovers(t *testing.T) {
	o := prepareOutage(t)
	o.Client.Timeout = 2 * o.Store.Timeout() // a request that hangs fails the test
	o.redis.Freeze()
	o.requireOnlySuggestions()
	o.redis.Thaw()
	o.awaitRecovery()
}

func TestRequestsPastTheBoundAreShedAndThoseWithinItAreServed(t *testing.T) {
	o := prepareOutage(t, gatewaytest.WithMetrics, func(c *gateway.Config) { c.MaxInFlight, c.Timeout = 3, time.Minute })
	o.redis.Freeze()
	var waiting []net.Conn
	for range 3 {
		conn := o.Dial(t)
		fmt.Fprintf(conn, "GET /items/p1/tags HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\n\r\n", o.key)
		waiting = append(waiting, conn)
	}
	gatewaytest.Await(t, "a full gateway", func() bool { return strings.Contains(o.Metrics(t), "tagwell_requests_in_flight 3\n") })
	for _, shed := range []gatewaytest.Reply{o.get("/items/p1/tags"), o.GraphQL(t, o.key, "{ __typename }", nil)} {
		require.Equal(t, 503, shed.Status)
		require.Contains(t, shed.Body, "too many requests in flight")
	}
	require.Equal(t, 200, o.get("/readyz").Status)

	o.redis.Thaw()
	for _, conn := range waiting {
		require.Equal(t, `{"tags":["sunset"]}`, gatewaytest.ReadReply(t, conn).Body)
	}
}
