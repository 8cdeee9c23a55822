// Package gateway wires the store, the services and the HTTP server into one
// running Tagwell, and takes them down again in order.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"time"

	"go.opentelemetry.io/otel/trace"
	"golang.org/x/sync/errgroup"

	"tagwell/demo"
	"tagwell/resolvers"
	"tagwell/server"
	"tagwell/storage"
	"tagwell/storage/embedded"
	"tagwell/suggest"
	"tagwell/tagging"
	"tagwell/telemetry"
	"tagwell/tenancy"
)

// Gateway is one Tagwell server.
type Gateway struct {
	Store   *storage.Store
	Tenants *tenancy.Service
	Tagging *tagging.Service
	Suggest *suggest.Service

	config          Config
	listener        net.Listener
	metricsListener net.Listener
	server          *server.Server
	demoKey         string

	workersEnded context.Context // done once a worker has failed
	closers      []func() error  // run last to first
}

// Open checks the settings, takes the ports and starts the background work.
// Connections wait until Run, which must follow, and releases everything.
func Open(ctx context.Context, config Config) (*Gateway, error) {
	g := &Gateway{config: config}
	if err := g.open(ctx); err != nil {
		return nil, errors.Join(err, g.close())
	}
	return g, nil
}

func (g *Gateway) open(ctx context.Context) error {
	options, err := g.config.serverOptions()
	if err != nil {
		return err
	}
	if g.listener, err = g.listen("--listen", g.config.Listen); err != nil {
		return err
	}
	if g.config.MetricsListen != "" {
		if g.metricsListener, err = g.listen("--metrics-listen", g.config.MetricsListen); err != nil {
			return err
		}
	}
	tracer, err := g.openTracer(ctx)
	if err != nil {
		return err
	}
	if err := g.openStore(ctx); err != nil {
		return err
	}
	if err := g.settleOperatorToken(); err != nil {
		return err
	}

	services := g.startServices(ctx)
	services.Tracer = tracer
	options.RequestTimeout, options.NoOperator = g.Store.Timeout(), g.config.OperatorToken == ""
	g.server = server.New(services, options)

	if g.config.Demo {
		if g.demoKey, err = demo.Seed(ctx, g.config.DataDir, g.Tenants, g.Tagging, g.Suggest); err != nil {
			return fmt.Errorf("--demo: adding the sample product: %w", err)
		}
	}
	return nil
}

func (g *Gateway) listen(flag, address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; give %s a free host:port of this machine, such as 127.0.0.1:8081", err, flag)
	}
	g.onClose(func() { _ = listener.Close() }) // its server has closed it, unless Open failed
	return listener, nil
}

func (g *Gateway) openTracer(ctx context.Context) (trace.Tracer, error) {
	provider, err := telemetry.OpenTracing(ctx, g.config.Version)
	if provider == nil {
		return nil, err
	}
	g.onClose(func() {
		last, cancel := context.WithTimeout(context.Background(), 3*time.Second)
		defer cancel()
		if err := provider.Shutdown(last); err != nil {
			g.config.Logger.Warn("the last spans were not exported", "error", err)
		}
	})
	return provider.Tracer("tagwell"), nil
}

func (g *Gateway) openStore(ctx context.Context) error {
	config := g.config
	if err := os.MkdirAll(config.DataDir, 0o700); err != nil {
		return fmt.Errorf("%w; give --data a folder that you can write", err)
	}
	options := storage.Options{
		URL:           config.Redis,
		Timeout:       config.Timeout,
		ReplicaReads:  config.ReplicaReads,
		MinReplicas:   config.MinReplicas,
		AllowVolatile: config.AllowVolatile,
		Logger:        config.Logger,
	}
	if config.Redis == "" {
		local, err := embedded.Open(config.DataDir, config.Logger)
		if err != nil {
			return err
		}
		g.closers = append(g.closers, local.Close)
		options.Dial = local.Dial
	}
	store, err := storage.Open(ctx, options)
	if err != nil {
		return err
	}
	g.Store = store
	g.onClose(store.Close)
	return nil
}

// startServices detaches the workers from ctx: requests need them while they drain.
func (g *Gateway) startServices(ctx context.Context) server.Services {
	config, log := g.config, g.config.Logger
	g.Tenants = tenancy.New(g.Store, tenancy.Options{
		OperatorToken: config.OperatorToken,
		DataDir:       config.DataDir,
		OnlyGateway:   g.Store.Embedded(),
		Logger:        log,
	})
	g.Tagging = tagging.New(g.Store, g.Tenants, log)
	g.Suggest = suggest.New(g.Store, g.Tenants, g.Tagging, suggest.Options{DataDir: config.DataDir, Logger: log})
	limiter := tenancy.NewLimiter(g.Store)
	g.onClose(limiter.Close)
	metrics := g.newMetrics()

	runs := []func(context.Context) error{g.Store.Run, g.Tenants.Run, g.Tagging.Run, g.Suggest.Run}
	if g.metricsListener != nil {
		runs = append(runs, func(ctx context.Context) error { return metrics.Serve(ctx, g.metricsListener) })
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	workers, ctx := errgroup.WithContext(ctx)
	for _, run := range runs {
		workers.Go(func() error {
			if err := run(ctx); ctx.Err() == nil {
				return err
			}
			return nil
		})
	}
	g.workersEnded = ctx
	g.closers = append(g.closers, func() error {
		stop()
		return workers.Wait()
	})

	return server.Services{
		Tenants: g.Tenants,
		Limiter: limiter,
		Tagging: g.Tagging,
		Suggest: g.Suggest,
		GraphQL: resolvers.NewExecutor(resolvers.Services{Tenants: g.Tenants, Tagging: g.Tagging, Suggest: g.Suggest, Logger: log}),
		Metrics: metrics,
		Logger:  log,
	}
}

// Run serves until ctx ends or a worker fails. It then drains the requests in
// flight, stops the workers, and closes the store.
func (g *Gateway) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(g.workersEnded, stop)()
	return errors.Join(g.server.Serve(ctx, g.listener), g.close())
}

func (g *Gateway) onClose(release func()) {
	g.closers = append(g.closers, func() error {
		release()
		return nil
	})
}

func (g *Gateway) close() error {
	var errs []error
	for _, release := range slices.Backward(g.closers) {
		errs = append(errs, release())
	}
	return errors.Join(errs...)
}

// URL returns an address at which this machine reaches the gateway.
func (g *Gateway) URL() string {
	if g.config.TLSCert != "" {
		return "https://" + reachableAt(g.listener)
	}
	return "http://" + reachableAt(g.listener)
}

// MetricsURL returns where the metrics are, or "" if they are not served.
func (g *Gateway) MetricsURL() string {
	if g.metricsListener == nil {
		return ""
	}
	return "http://" + reachableAt(g.metricsListener) + "/metrics"
}

func reachableAt(listener net.Listener) string {
	address := listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		return "127.0.0.1:" + strconv.Itoa(address.Port)
	}
	return address.String()
}

// OperatorToken returns the token in force, or "" if there is no operator.
func (g *Gateway) OperatorToken() string { return g.config.OperatorToken }

// DemoKey returns the sample product's key, or "" without Config.Demo.
func (g *Gateway) DemoKey() string { return g.demoKey }
