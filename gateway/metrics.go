package gateway

import "tagwell/telemetry"

// newMetrics adds the services' own figures, which they keep in memory, so
// that a scrape never waits for Redis.
func (g *Gateway) newMetrics() *telemetry.Metrics {
	m := telemetry.NewMetrics()
	m.Counter("store_round_trips_total", "Pipelines sent to the store.",
		func() float64 { return float64(g.Store.RoundTrips()) })
	m.Gauge("shards_without_replica", "Primaries that are down or have no live replica.",
		func() float64 { return float64(g.Store.ShardsWithoutReplica()) })
	m.Gauge("outbox_lag_seconds", "How long changes have waited to reach another partition.",
		func() float64 { return g.Tagging.OutboxLag().Seconds() })
	m.Gauge("jobs_running", "Merges and deletions under way, on all gateways.",
		func() float64 { return float64(g.Tagging.RunningJobs()) })
	m.Gauge("aggregator_lag_seconds", "Age of the oldest search that is not yet counted.",
		func() float64 { return g.Suggest.Stats().AggregatorLag.Seconds() })
	m.Gauge("aggregator_backlog", "Searches that are not yet counted.",
		func() float64 { return float64(g.Suggest.Stats().Backlog) })
	m.Gauge("index_age_seconds", "The longest that a loaded suggestion index has not been known to be current.",
		func() float64 { return g.Suggest.Stats().IndexAge.Seconds() })
	m.Gauge("index_bytes", "Size of the suggestion indexes in memory.",
		func() float64 { return float64(g.Suggest.Stats().IndexBytes) })
	return m
}
