package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"tagwell/gateway"
)

func newServeCommand() *cobra.Command {
	config := gateway.DefaultConfig()
	var logLevel, logFormat string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the service",
		Long: `Serve GraphQL, REST and the browser pages until SIGINT or SIGTERM, and then finish
the requests in flight.

Without --redis the data is kept in the --data folder, and so is the operator's
token, which the first start makes. Traces are sent only if OTEL_EXPORTER_OTLP_ENDPOINT is set.`,
		Example: `  tagwell serve --demo
  TAGWELL_OPERATOR_TOKEN=... tagwell serve --redis redis://10.0.0.1:6379 \
    --listen :8080 --metrics-listen :9090 --drain-delay 5s --log-format json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			config.Version = cmd.Root().Version
			if config.Logger, err = newLogger(cmd.ErrOrStderr(), logLevel, logFormat); err != nil {
				return err
			}
			return serve(cmd.Context(), config, cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&config.Listen, "listen", config.Listen, "`host:port` to serve on; port 0 picks a free one")
	flags.StringVar(&config.DataDir, "data", config.DataDir, "`folder` for the embedded store, and for suggestions that outlast a Redis outage")
	flags.BoolVar(&config.Demo, "demo", false, "add a sample product, and print links to try it")
	flags.StringVar(&config.Redis, "redis", "", "redis:// or rediss:// `URL` of a cluster or a single node, in place of the embedded store")
	flags.StringVar(&config.OperatorToken, "operator-token", "", "the `secret` that manages products; prefer TAGWELL_OPERATOR_TOKEN, which ps does not show")
	flags.BoolVar(&config.ReplicaReads, "replica-reads", false, "let lookups go to replicas, which may lag")
	flags.IntVar(&config.MinReplicas, "min-replicas", 0, "refuse writes to a shard with fewer live replicas")
	flags.BoolVar(&config.AllowVolatile, "allow-volatile", false, "accept a Redis with no append-only file and no replica, which loses data when it restarts")
	flags.DurationVar(&config.Timeout, "timeout", 0, "time for one request's work (default 2.8s on Redis, 30s on the embedded store)")
	flags.DurationVar(&config.ClientTimeout, "client-timeout", config.ClientTimeout, "time for a client to send a request, or to take a reply")
	flags.IntVar(&config.MaxInFlight, "max-in-flight", config.MaxInFlight, "requests worked on at once; further ones get UNAVAILABLE")
	flags.IntVar(&config.MaxConnections, "max-connections", config.MaxConnections, "client connections held at once, at about 50 KB each; further ones get 503")
	flags.DurationVar(&config.DrainDelay, "drain-delay", 0, "on shutdown, how long to fail /readyz but go on serving, for a load balancer to notice")
	flags.DurationVar(&config.DrainTimeout, "drain-timeout", config.DrainTimeout, "on shutdown, how long requests in flight may take to finish")
	flags.StringSliceVar(&config.TrustedProxies, "trusted-proxies", nil, "`addresses` or CIDR ranges whose X-Forwarded-For is believed")
	flags.StringVar(&config.TLSCert, "tls-cert", "", "PEM certificate `file`, to serve HTTPS")
	flags.StringVar(&config.TLSKey, "tls-key", "", "PEM key `file` for --tls-cert")
	flags.StringVar(&config.MetricsListen, "metrics-listen", "", "`host:port` for Prometheus's /metrics, which needs no key")
	flags.StringVar(&logLevel, "log-level", "info", "debug, info, warn or error")
	flags.StringVar(&logFormat, "log-format", "text", "text or json")
	return cmd
}

func newLogger(to io.Writer, levelName, format string) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(levelName)) != nil {
		return nil, fmt.Errorf("--log-level is %q; give debug, info, warn or error", levelName)
	}
	options := &slog.HandlerOptions{Level: level}
	switch format {
	case "text":
		return slog.New(slog.NewTextHandler(to, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(to, options)), nil
	default:
		return nil, fmt.Errorf("--log-format is %q; give text or json", format)
	}
}

func serve(ctx context.Context, config gateway.Config, out io.Writer) error {
	slog.SetDefault(config.Logger) // for what libraries log
	raiseGCTarget()
	g, err := gateway.Open(ctx, config)
	if err != nil {
		return err
	}
	if url := g.MetricsURL(); url != "" {
		fmt.Fprintln(out, "metrics on", url)
	}
	fmt.Fprintln(out, "listening on", g.URL())
	if config.Demo {
		fmt.Fprintf(out, demoWelcome, g.URL(), g.DemoKey())
	}
	defer context.AfterFunc(ctx, func() { config.Logger.Info("finishing the requests in flight; a second signal stops at once") })()
	return g.Run(ctx)
}

// The links carry the key in their fragment, which browsers do not send.
const demoWelcome = `
Try the sample product:

  GraphiQL  %[1]s/graphiql#key=%[2]s
  Its page  %[1]s/#key=%[2]s

  curl %[1]s/graphql -H 'Authorization: Bearer %[2]s' -H 'Content-Type: application/json' -d '{"query":"{ item(id: \"p1\") { tags { name itemCount } } }"}'

`
