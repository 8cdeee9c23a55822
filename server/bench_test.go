package server_test

import (
	"bufio"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/valyala/fasthttp"
	"golang.org/x/sync/errgroup"

	"tagwell/gateway/gatewaytest"
	"tagwell/storage/storetest"
)

// BenchmarkItemTags is for profiles and allocation counts: its client allocates
// nothing. `make bench` compares CPU time with other servers'.
func BenchmarkItemTags(b *testing.B) {
	g := gatewaytest.Start(b, gatewaytest.OnRedis(storetest.ClusterURL(b)))
	product, throttled := g.NewProduct(b), g.NewProduct(b)
	g.SetRate(b, product, 1_000_000)
	g.SetRate(b, throttled, 1)
	g.GraphQL(b, product.Key, `mutation { addTags(itemId: "p1", tags: ["beach", "golden hour", "ocean", "sunset", "travel"]) { added } }`, nil)
	g.GraphQL(b, throttled.Key, `{ tag(name: "a") { items(first: 100) { nodes { tags { itemCount } } } } }`, nil) // runs up a long debt

	const body = `{"operationName":"Tags","variables":{"id":"p1"},"query":"query Tags($id: ID!) {\n  item(id: $id) {\n    id\n    tags {\n      id\n      name\n      __typename\n    }\n    __typename\n  }\n}"}`
	graphQL := func(key string) string {
		return fmt.Sprintf("POST /graphql HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", key, len(body), body)
	}
	for _, tc := range []struct {
		name, request string
		status        int
	}{
		{"REST", "GET /items/p1/tags HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer " + product.Key + "\r\n\r\n", http.StatusOK},
		{"GraphQL", graphQL(product.Key), http.StatusOK},
		{"throttled", graphQL(throttled.Key), http.StatusTooManyRequests},
	} {
		b.Run(tc.name, func(b *testing.B) {
			b.ReportAllocs()
			const connections = 64
			var clients errgroup.Group
			for i := range connections {
				conn := g.Dial(b)
				clients.Go(func() error {
					request, reader := []byte(tc.request), bufio.NewReader(conn)
					reply := fasthttp.Response{KeepBodyBuffer: true}
					for sent := i; sent < b.N; sent += connections {
						if _, err := conn.Write(request); err != nil {
							return err
						}
						if err := reply.Read(reader); err != nil {
							return err
						}
						if reply.StatusCode() != tc.status {
							return fmt.Errorf("status %d: %s", reply.StatusCode(), reply.Body())
						}
					}
					return nil
				})
			}
			require.NoError(b, clients.Wait())
		})
	}
}
