// Command textbook is a tagging server as gqlgen's and rueidis's own guides
// would have it written, for the benchmark to measure Tagwell against. It has
// no authentication, quotas, name cleaning or metrics.
//
//	textbook serve LISTEN REDIS
//	textbook bare LISTEN         a net/http handler with a fixed reply
//	textbook links REDIS <CSV    loads links
//	textbook prefixes REDIS      builds the suggestions
//
// Run go generate before building it.
package main

//go:generate go tool gqlgen generate

import (
	"context"
	"io"
	"log"
	"net/http"
	"os"

	"github.com/99designs/gqlgen/graphql/handler"
	"github.com/99designs/gqlgen/graphql/handler/lru"
	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/redis/rueidis"
	"github.com/vektah/gqlparser/v2/ast"

	"textbook/graph"
)

func main() {
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 3 && args[0] == "serve":
		server := handler.New(graph.NewExecutableSchema(graph.Config{Resolvers: resolver{connect(args[2])}}))
		server.AddTransport(transport.POST{})
		server.SetQueryCache(lru.New[*ast.QueryDocument](1000))
		err = http.ListenAndServe(args[1], server)
	case len(args) == 2 && args[0] == "bare":
		err = http.ListenAndServe(args[1], http.HandlerFunc(bare))
	case len(args) == 2 && args[0] == "links":
		err = connect(args[1]).loadLinks(context.Background(), os.Stdin)
	case len(args) == 2 && args[0] == "prefixes":
		err = connect(args[1]).buildPrefixes(context.Background())
	default:
		log.Fatal("usage: textbook serve LISTEN REDIS | bare LISTEN | links REDIS | prefixes REDIS")
	}
	if err != nil {
		log.Fatal(err)
	}
}

func connect(url string) store {
	client, err := rueidis.NewClient(rueidis.MustParseURL(url))
	if err != nil {
		log.Fatal(err)
	}
	return store{client}
}

var fixedReply = []byte(`{"data":{"item":{"id":"0123456789","tags":[{"name":"fixed","__typename":"Tag"}],"__typename":"Item"}}}`)

func bare(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(fixedReply)
}
