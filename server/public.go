package server

import (
	_ "embed"
	"net/http"
	"sync"

	"github.com/goccy/go-yaml"
	"github.com/valyala/fasthttp"

	"tagwell/problem"
	"tagwell/web"
)

type statusReply struct {
	Status string `json:"status"`
}

func (s *Server) health(c *call) error {
	return c.replyJSON(http.StatusOK, &statusReply{"ok"})
}

// readiness ignores Redis: without it a gateway still suggests, and an outage
// would otherwise take every gateway out of service at once.
func (s *Server) readiness(c *call) error {
	if s.draining.Load() {
		return problem.New(problem.Unavailable, "the server is shutting down")
	}
	return c.replyJSON(http.StatusOK, &statusReply{"ready"})
}

//go:embed openapi.yaml
var openAPIYAML []byte

var openAPIJSON = sync.OnceValues(func() ([]byte, error) { return yaml.YAMLToJSON(openAPIYAML) })

func (s *Server) openAPI(c *call) error {
	document, err := openAPIJSON()
	if err != nil {
		return err
	}
	shareWithOrigin(c)
	c.http.SetContentType(jsonType)
	c.http.Response.SetBodyRaw(document)
	return nil
}

// gzippedPages maps a path to a func() []byte that compresses its file once.
var gzippedPages sync.Map

// servePage reports whether the path is that of a page or one of its files.
func servePage(c *call) bool {
	path := string(c.http.URI().PathOriginal())
	file, ok := web.Asset(path)
	if !ok {
		return false
	}
	header := &c.http.Response.Header
	for name, value := range file.Header {
		header.Set(name, value)
	}
	header.Set("Vary", "Accept-Encoding")
	body := file.Body
	if c.http.Request.Header.HasAcceptEncoding("gzip") {
		gzipped, _ := gzippedPages.LoadOrStore(path, sync.OnceValue(func() []byte {
			return fasthttp.AppendGzipBytes(nil, file.Body)
		}))
		body = gzipped.(func() []byte)()
		header.SetContentEncoding("gzip")
	}
	c.http.Response.SetBodyRaw(body)
	return true
}
