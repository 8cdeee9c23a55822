package server_test

import (
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tagwell/gateway"
	"tagwell/gateway/gatewaytest"
	"tagwell/problem"
)

// startPost sends the headers of a POST, and leaves its body to the caller.
func (s site) startPost(path, framing string) net.Conn {
	conn := s.Dial(s.t)
	_, err := fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\n%s\r\n\r\n", path, s.Key, framing)
	require.NoError(s.t, err)
	return conn
}

func paddedTag(size int) string { return `{"tag":"a"` + strings.Repeat(" ", size-11) + `}` }

func TestBodyMayBeOneMiBAndNoMore(t *testing.T) {
	s := newSite(t)
	for size, status := range map[int]int{8 << 10: 201, 1 << 20: 201, 1<<20 + 1: 413} {
		require.Equal(t, status, s.Do(t, s.Key, http.MethodPost, fmt.Sprintf("/items/p%d/tags", size), paddedTag(size)).Status)

		chunked := s.startPost(fmt.Sprintf("/items/c%d/tags", size), "Transfer-Encoding: chunked")
		fmt.Fprintf(chunked, "%x\r\n%s\r\n0\r\n\r\n", size, paddedTag(size))
		require.Equal(t, status, gatewaytest.ReadReply(t, chunked).Status)
	}
}

func TestOversizedBodyIsRefusedBeforeItArrives(t *testing.T) {
	s := newSite(t)
	conn := s.startPost("/graphql", "Content-Length: 10000000000")
	fmt.Fprint(conn, strings.Repeat(" ", 8<<10))
	requireGraphQLRefusal(t, gatewaytest.ReadReply(t, conn), 413, problem.TooComplex)
}

func TestClientThatSendsAllBeforeReadingStillGetsItsRefusal(t *testing.T) {
	s := newSite(t)
	conn := s.startPost("/items/p1/tags", "Content-Length: 8000000")
	_, err := conn.Write(make([]byte, 8_000_000))
	require.NoError(t, err)
	requireProblem(t, gatewaytest.ReadReply(t, conn), 413, problem.TooComplex)
}

func TestRefusedBodyIsNotTakenForTheNextRequest(t *testing.T) {
	s := newSite(t)
	conn, body := s.Dial(t), "GET /nowhere HTTP/1.1\r\nHost: x\r\n\r\n"
	fmt.Fprintf(conn, "POST /items/p1/tags HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
	require.Equal(t, 401, gatewaytest.ReadReply(t, conn).Status)
	fmt.Fprint(conn, "GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n")
	require.Equal(t, 200, gatewaytest.ReadReply(t, conn).Status)
}

func TestBodyThatIsCutShortOrCompressedWritesNothing(t *testing.T) {
	s := newSite(t)
	conn := s.startPost("/items/p1/tags", "Content-Length: 20000")
	fmt.Fprint(conn, paddedTag(10_000))
	require.NoError(t, conn.(*net.TCPConn).CloseWrite())
	require.Contains(t, requireProblem(t, gatewaytest.ReadReply(t, conn), 400, problem.BadInput), "cut short")

	for path, body := range map[string]string{"/items/p1/tags": `{"tag":"a"}`, "/api/v1/import": `{"item":"p1","tag":"a"}`} {
		reply := s.Do(t, s.Key, http.MethodPost, path, body, "Content-Encoding", "gzip")
		require.Contains(t, requireProblem(t, reply, 415, problem.BadInput), "Content-Encoding")
	}
	require.Empty(t, s.tagsOf("p1"))
}

func TestOverlongURLIsRefusedWithTheFix(t *testing.T) {
	s := newSite(t)
	require.Contains(t, requireProblem(t, s.get("/graphql?query="+strings.Repeat("x", 40_000)), 431, problem.TooComplex), "POST")
}

func TestStalledClientsAreCutOff(t *testing.T) {
	s := newSite(t, func(c *gateway.Config) { c.ClientTimeout = 500 * time.Millisecond })
	inHeaders := s.Dial(t)
	fmt.Fprint(inHeaders, "GET /healthz HTTP/1.1\r\nHost")
	earlyInBody := s.startPost("/items/p1/tags", "Content-Length: 100")
	lateInBody := s.startPost("/items/p1/tags", "Content-Length: 20000")
	fmt.Fprint(lateInBody, paddedTag(10_000))
	for _, conn := range []net.Conn{inHeaders, earlyInBody, lateInBody} {
		requireProblem(t, gatewaytest.ReadReply(t, conn), 408, problem.BadInput)
	}
	require.Empty(t, s.tagsOf("p1"))
}

func TestAliasesAreChargedAndRefusalsSayWhenToReturn(t *testing.T) {
	s := newSite(t)
	other := s.NewProduct(t)
	s.SetRate(t, s.Product, 1)
	var query strings.Builder
	for i := range 30 {
		fmt.Fprintf(&query, `a%d: tag(name: "t%d") { items(first: 100) { nodes { tags { name } } } } `, i, i)
	}
	require.NotContains(t, s.GraphQL(t, s.Key, "{"+query.String()+"}", nil).Body, "errors")

	rest, graphQL := s.get("/items/p1/tags"), s.Do(t, s.Key, http.MethodPost, "/graphql", typenameQuery)
	requireProblem(t, rest, 429, problem.RateLimited)
	requireGraphQLRefusal(t, graphQL, 429, problem.RateLimited)
	for _, reply := range []gatewaytest.Reply{rest, graphQL} {
		seconds, err := strconv.Atoi(reply.Header.Get("Retry-After"))
		require.NoError(t, err)
		require.Greater(t, seconds, 20)
	}
	require.Equal(t, 200, s.Do(t, other.Key, http.MethodGet, "/items/p1/tags", "").Status)

	s.SetRate(t, s.Product, 100)
	require.Equal(t, 200, s.get("/items/p1/tags").Status)
}

// holdImport starts an import whose body never ends.
func (s site) holdImport(inFlight int) net.Conn {
	conn := s.startPost("/api/v1/import", "Transfer-Encoding: chunked")
	gatewaytest.Await(s.t, "the import to be in flight", func() bool {
		return strings.Contains(s.Metrics(s.t), fmt.Sprintf("tagwell_requests_in_flight %d\n", inFlight))
	})
	return conn
}

func TestOneProductCannotTakeEveryPlaceAndStreamsTakeNoneFromLookups(t *testing.T) {
	s := newSite(t, gatewaytest.WithMetrics, func(c *gateway.Config) { c.MaxInFlight = 4 })
	second := site{s.Gateway, s.NewProduct(t), t}
	first := s.holdImport(1)
	s.holdImport(2)
	s.holdImport(3)
	requireProblem(t, s.get("/api/v1/export"), 503, problem.Unavailable)

	second.holdImport(4)
	shed := second.get("/api/v1/export")
	requireProblem(t, shed, 503, problem.Unavailable)
	require.Equal(t, "1", shed.Header.Get("Retry-After"))
	require.Equal(t, 200, s.get("/items/p1/tags").Status)

	fmt.Fprint(first, "0\r\n\r\n")
	require.Equal(t, 200, gatewaytest.ReadReply(t, first).Status)
	require.Equal(t, 200, s.get("/api/v1/export").Status)
}

func TestLargeBodiesShareOneMemoryBudget(t *testing.T) {
	s := newSite(t, gatewaytest.WithMetrics)
	var stalled []net.Conn
	for range 70 {
		conn := s.startPost("/items/p1/tags", "Content-Length: 1048576")
		_, _ = conn.Write(make([]byte, 600_000)) // the server may refuse it part-way
		stalled = append(stalled, conn)
	}
	gatewaytest.Await(t, "shedding", func() bool { return !strings.Contains(s.Metrics(t), "tagwell_shed_total 0\n") })
	require.Equal(t, 201, s.tag("p1", "small").Status)
	for _, conn := range stalled {
		conn.Close()
	}
	gatewaytest.Await(t, "the budget to return", func() bool {
		return s.Do(t, s.Key, http.MethodPost, "/items/p1/tags", paddedTag(1<<20)).Status == 201
	})
}

func TestWorkThatOutlastsTheDrainIsCutOffWithAReply(t *testing.T) {
	s := newSite(t, gatewaytest.WithMetrics, func(c *gateway.Config) { c.DrainTimeout = time.Millisecond })
	s.SetRate(t, s.Product, 1)
	conn, lines := s.holdImport(1), strings.Repeat(`{"item":"p1","tag":"a"}`+"\n", 5000)
	fmt.Fprintf(conn, "%x\r\n%s\r\n0\r\n\r\n", len(lines), lines)
	s.Stop()
	requireProblem(t, gatewaytest.ReadReply(t, conn), 503, problem.Unavailable)
}

func TestImportThatIsCutShortIsNotCalledComplete(t *testing.T) {
	s := newSite(t)
	conn := s.startPost("/api/v1/import", "Content-Length: 50000")
	fmt.Fprint(conn, strings.Repeat(`{"item":"p1","tag":"a"}`+"\n", 1000))
	require.NoError(t, conn.(*net.TCPConn).CloseWrite())
	require.Contains(t, requireProblem(t, gatewaytest.ReadReply(t, conn), 503, problem.Unavailable), "after line 1000")
}

func TestClientThatLeavesAStreamFreesItsPlace(t *testing.T) {
	s := newSite(t, gatewaytest.WithMetrics)
	s.tag("p1", "a")
	conn := s.Dial(t)
	fmt.Fprintf(conn, "GET /api/v1/export HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\n\r\n", s.Key)
	conn.Close()
	gatewaytest.Await(t, "the export to end", func() bool {
		metrics := s.Metrics(t)
		return strings.Contains(metrics, `seconds_count{route="GET /api/v1/export"} 1`) && strings.Contains(metrics, "tagwell_requests_in_flight 0\n")
	})
}
