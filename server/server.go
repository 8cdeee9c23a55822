// Package server is Tagwell's HTTP interface: GraphQL, REST, the browser pages
// and health checks, behind authentication, CORS and the limits on requests.
package server

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
	"go.opentelemetry.io/otel/trace"

	"tagwell/graph"
	"tagwell/suggest"
	"tagwell/tagging"
	"tagwell/telemetry"
	"tagwell/tenancy"
)

const (
	// maxHeaderBytes includes the URL, and so bounds a GraphQL query sent by GET.
	maxHeaderBytes = 32 << 10
	// writeBufferBytes holds a page of 20 items with their tags, so that it takes one write.
	writeBufferBytes = 16 << 10
	// keptBufferBytes is the largest buffer that is kept for the next request.
	keptBufferBytes = 64 << 10
	// idleTimeout outlasts the usual load balancers', so that they hang up first.
	idleTimeout = 11 * time.Minute
)

// Services are what the routes call.
type Services struct {
	Tenants *tenancy.Service
	Limiter *tenancy.Limiter
	Tagging *tagging.Service
	Suggest *suggest.Service
	GraphQL *graph.Executor
	Metrics *telemetry.Metrics
	Tracer  trace.Tracer // nil for no traces
	Logger  *slog.Logger
}

// Options are a server's settings. Its numbers must be positive, but for DrainDelay.
type Options struct {
	RequestTimeout time.Duration // for the work of a request that is not a bulk one
	ClientTimeout  time.Duration // for a client to send a request, or to take a reply
	DrainDelay     time.Duration // from failing /readyz to closing the listener
	DrainTimeout   time.Duration // from then until unfinished requests are cut off
	MaxInFlight    int
	MaxConnections int
	TrustedProxies []netip.Prefix
	TLS            *tls.Config
	NoOperator     bool // there is no operator's token, which refusals should then say
}

// Server answers HTTP requests.
type Server struct {
	Services
	options   Options
	routes    []*route
	unrouted  *route
	admission admission
	deadlines deadlines
	draining  atomic.Bool

	// lifetime is the parent of every request's context.
	lifetime context.Context
	cutOff   context.CancelFunc
}

// New returns a server that is ready to Serve.
func New(services Services, options Options) *Server {
	s := &Server{Services: services, options: options}
	s.lifetime, s.cutOff = context.WithCancel(context.Background())
	s.deadlines.parent, s.deadlines.timeout = s.lifetime, options.RequestTimeout
	s.routes, s.unrouted = s.compileRoutes()
	s.Metrics.Gauge("requests_in_flight", "Requests being worked on.", func() float64 {
		return float64(s.admission.inFlight.total())
	})
	return s
}

// Serve answers requests on listener until ctx ends, and then drains those in
// flight. It can be called once.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	defer s.cutOff()
	fasthttp.SetBodySizePoolLimit(keptBufferBytes, keptBufferBytes)
	engine := &fasthttp.Server{
		Handler:         s.handle,
		ErrorHandler:    s.refuseUnreadable,
		Logger:          engineLog{s.Logger},
		Concurrency:     s.options.MaxConnections,
		ReadBufferSize:  maxHeaderBytes,
		WriteBufferSize: writeBufferBytes,
		ReadTimeout:     s.options.ClientTimeout,
		WriteTimeout:    s.options.ClientTimeout,
		IdleTimeout:     idleTimeout,
		// A body is read only once its key is known to be good.
		StreamRequestBody:            true,
		DisablePreParseMultipartForm: true,
		SecureErrorLogMessage:        true,
		NoDefaultServerHeader:        true,
		NoDefaultContentType:         true,
		CloseOnShutdown:              true,
	}
	listener = newClientListener(listener, s.Logger)
	if s.options.TLS != nil {
		listener = tls.NewListener(listener, s.options.TLS)
	}
	served := make(chan error, 1)
	go func() { served <- engine.Serve(listener) }()
	select {
	case err := <-served:
		return fmt.Errorf("accepting connections: %w", err)
	case <-ctx.Done():
	}

	s.draining.Store(true)
	time.Sleep(s.options.DrainDelay)
	// Shutdown knows nothing of a listener that Serve has yet to take up.
	_ = listener.Close()
	<-served
	cutting := time.AfterFunc(s.options.DrainTimeout, func() {
		s.Logger.Warn("cutting off requests that outlasted --drain-timeout", "requests", s.admission.inFlight.total())
		s.cutOff()
	})
	defer cutting.Stop()
	// The further second lets requests that were cut off tell their clients so.
	last, cancel := context.WithTimeout(context.Background(), s.options.DrainTimeout+time.Second)
	defer cancel()
	_ = engine.ShutdownWithContext(last)
	return nil
}

// engineLog takes fasthttp's reports, which are about single connections. It
// leaves out their arguments, which can quote a request, and so its key.
type engineLog struct{ log *slog.Logger }

func (l engineLog) Printf(format string, _ ...any) {
	l.log.Debug("connection dropped", "report", format)
}
