package gateway

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"strings"
	"time"

	"tagwell/server"
)

// Config is every setting of `tagwell serve`. Errors name a field by its flag.
type Config struct {
	Listen        string
	MetricsListen string // "" for no metrics listener
	TLSCert       string
	TLSKey        string
	DataDir       string
	Demo          bool
	OperatorToken string // "" on the embedded store means the one in DataDir

	Redis         string // "" for the embedded store
	ReplicaReads  bool
	MinReplicas   int
	AllowVolatile bool
	Timeout       time.Duration // 0 for the store's default

	MaxInFlight    int
	MaxConnections int
	ClientTimeout  time.Duration
	TrustedProxies []string
	DrainDelay     time.Duration
	DrainTimeout   time.Duration

	Version string
	Logger  *slog.Logger
}

// DefaultConfig serves the embedded store on loopback.
func DefaultConfig() Config {
	return Config{
		Listen:         "127.0.0.1:8080",
		DataDir:        "./tagwell-data",
		MaxInFlight:    2048,
		MaxConnections: 16384,
		ClientTimeout:  10 * time.Second,
		DrainTimeout:   20 * time.Second,
		Logger:         slog.Default(),
	}
}

// check reports every setting that is wrong on its face.
func (c Config) check() error {
	var errs []error
	for _, rule := range []struct {
		broken bool
		advice string
	}{
		{c.Listen == "", "--listen is empty; give a host and port, such as 127.0.0.1:8080"},
		{c.DataDir == "", "--data is empty; give a folder, such as ./tagwell-data"},
		{(c.TLSCert == "") != (c.TLSKey == ""), "--tls-cert and --tls-key go together; give both or neither"},
		{strings.ContainsFunc(c.OperatorToken, func(r rune) bool { return r <= ' ' || r > '~' }),
			"TAGWELL_OPERATOR_TOKEN must be printable ASCII with no spaces; make one with: openssl rand -hex 32"},
		{c.Timeout != 0 && c.Timeout < 10*time.Millisecond, "--timeout is too short; give 10ms or more, or leave it out"},
		{c.MaxInFlight < 1, "--max-in-flight must be 1 or more"},
		{c.MaxConnections < 1, "--max-connections must be 1 or more"},
		{c.ClientTimeout <= 0, "--client-timeout must be above zero, such as 10s"},
		{c.DrainDelay < 0, "--drain-delay must be zero or more, such as 5s"},
		{c.DrainTimeout <= 0, "--drain-timeout must be above zero, such as 20s"},
	} {
		if rule.broken {
			errs = append(errs, errors.New(rule.advice))
		}
	}
	return errors.Join(errs...)
}

// serverOptions leaves out what only the open store can tell.
func (c Config) serverOptions() (server.Options, error) {
	options := server.Options{
		ClientTimeout:  c.ClientTimeout,
		DrainDelay:     c.DrainDelay,
		DrainTimeout:   c.DrainTimeout,
		MaxInFlight:    c.MaxInFlight,
		MaxConnections: c.MaxConnections,
	}
	if err := c.check(); err != nil {
		return options, err
	}
	for _, text := range c.TrustedProxies {
		proxies, err := parseAddressRange(strings.TrimSpace(text))
		if err != nil {
			return options, fmt.Errorf("--trusted-proxies has %q; give addresses or ranges, such as 10.0.0.0/8,192.0.2.7", text)
		}
		options.TrustedProxies = append(options.TrustedProxies, proxies)
	}
	if c.TLSCert != "" {
		certificate, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
		if err != nil {
			return options, fmt.Errorf("--tls-cert and --tls-key must be a PEM certificate and its key: %w", err)
		}
		options.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	}
	return options, nil
}

func parseAddressRange(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.Prefix(address.BitLen())
	}
	return netip.ParsePrefix(text)
}
