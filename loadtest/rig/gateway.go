package rig

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"tagwell/loadtest/process"
)

var operatorToken = rand.Text() + rand.Text()

// Gateway is a running tagwell serve.
type Gateway struct {
	Server
	Operator Product // has the operator's token for its key
	process  *process.Gateway
}

// Gateway starts Tagwell with its default settings and metrics on. With a nil
// redis it uses the embedded store.
func (r *Rig) Gateway(ctx context.Context, redis *Redis) (*Gateway, error) {
	g := &Gateway{}
	flags := []string{"--operator-token", operatorToken}
	if redis != nil {
		flags, g.database = append(flags, "--redis", redis.URL()), redis.pids()
	}
	var err error
	if g.process, err = process.StartGateway(ctx, r.tagwell, r.Path("gateway"), flags...); err != nil {
		return nil, err
	}
	r.stops = append(r.stops, g.Kill)
	g.URL, g.pid = g.process.URL, g.process.Pid()
	g.Operator, err = r.Connect(g.URL, operatorToken)
	return g, err
}

// Kill is kill -9.
func (g *Gateway) Kill() { g.process.Kill() }

// Gauges reads the named gauges from the gateway's metrics.
func (g *Gateway) Gauges(ctx context.Context, names ...string) ([]float64, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, g.process.MetricsURL, nil)
	if err != nil {
		return nil, err
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(reply.Body)
	if err != nil {
		return nil, err
	}
	values := make([]float64, len(names))
	for i, name := range names {
		if len(families[name].GetMetric()) == 0 {
			return nil, fmt.Errorf("the gateway has no metric %s", name)
		}
		values[i] = families[name].GetMetric()[0].GetGauge().GetValue()
	}
	return values, nil
}
