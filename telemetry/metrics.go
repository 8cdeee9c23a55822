// Package telemetry holds a gateway's Prometheus metrics and its OpenTelemetry
// exporter. Neither sends anything anywhere unless it is configured to.
package telemetry

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"tagwell/problem"
)

const namespace = "tagwell"

// Metrics is one gateway's registry. Its labels are routes, error codes and the
// ids of authenticated products, and never text that a client chose.
type Metrics struct {
	registry  *prometheus.Registry
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
	quotaUsed *prometheus.CounterVec
	throttled *prometheus.CounterVec

	// Shed counts the requests that were refused because the gateway was full.
	Shed prometheus.Counter
}

// NewMetrics returns a registry with the request metrics and Go's own.
func NewMetrics() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help}, labels)
	}
	return &Metrics{
		registry: registry,
		requests: counters("requests_total", "Requests answered, by route and by OK or their first error code.", "route", "code"),
		durations: factory.NewHistogramVec(prometheus.HistogramOpts{
			Namespace: namespace,
			Name:      "request_duration_seconds",
			Help:      "Time from a request's headers to its reply.",
			Buckets:   []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 3, 10},
		}, []string{"route"}),
		quotaUsed: counters("quota_used_total", "Units of request quota that a product has spent.", "product"),
		throttled: counters("throttled_total", "Requests refused with RATE_LIMITED.", "product"),
		Shed:      counters("shed_total", "Requests refused because too many were in flight.").WithLabelValues(),
	}
}

// Gauge adds a metric whose value is read at each scrape.
func (m *Metrics) Gauge(name, help string, read func() float64) {
	promauto.With(m.registry).NewGaugeFunc(prometheus.GaugeOpts{Namespace: namespace, Name: name, Help: help}, read)
}

// Counter adds a rising total that is read at each scrape.
func (m *Metrics) Counter(name, help string, read func() float64) {
	promauto.With(m.registry).NewCounterFunc(prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help}, read)
}

// Serve answers GET /metrics on listener until ctx ends.
func (m *Metrics) Serve(ctx context.Context, listener net.Listener) error {
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}))
	server := &http.Server{Handler: routes, ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serving metrics: %w", err)
	}
	return nil
}

// RouteMetrics are one route's series, looked up ahead of its requests.
type RouteMetrics struct {
	byCode   *prometheus.CounterVec
	ok       prometheus.Counter
	duration prometheus.Observer
}

// Route returns the series for a route's name, such as "GET /items/{id}/tags".
func (m *Metrics) Route(name string) RouteMetrics {
	byCode := m.requests.MustCurryWith(prometheus.Labels{"route": name})
	return RouteMetrics{byCode: byCode, ok: byCode.WithLabelValues("OK"), duration: m.durations.WithLabelValues(name)}
}

// Observe counts one request; code is "" for a success.
func (r RouteMetrics) Observe(code problem.Code, took time.Duration) {
	r.duration.Observe(took.Seconds())
	if code == "" {
		r.ok.Inc()
		return
	}
	r.byCode.WithLabelValues(string(code)).Inc()
}

// ProductMetrics are one product's series.
type ProductMetrics struct {
	QuotaUsed prometheus.Counter
	Throttled prometheus.Counter
}

// Product returns the series for a product that exists.
func (m *Metrics) Product(id string) ProductMetrics {
	return ProductMetrics{QuotaUsed: m.quotaUsed.WithLabelValues(id), Throttled: m.throttled.WithLabelValues(id)}
}
