package storage

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/redis/rueidis"
)

// endpoint is how to reach and log in to the nodes of one store.
type endpoint struct {
	seeds              []string
	network            string
	tls                *tls.Config
	username, password string
	database           int
	embedded           func(context.Context) (net.Conn, error)
}

// The parsers' own errors quote the URL, and with it the password.
var errBadURL = errors.New("--redis is not a Redis URL; write redis://[user:password@]host:port, or rediss:// for TLS, and percent-encode any / ? # or % in the password")

func parseEndpoint(raw string) (endpoint, error) {
	u, err := url.Parse(raw)
	if err != nil || u.Opaque != "" || u.Fragment != "" || u.User == nil && strings.Contains(raw, "@") {
		return endpoint{}, errBadURL
	}
	parsed, err := rueidis.ParseURL(raw)
	if err != nil {
		return endpoint{}, errBadURL
	}
	e := endpoint{
		seeds: parsed.InitAddress, network: "tcp", tls: parsed.TLSConfig,
		username: parsed.Username, password: parsed.Password, database: parsed.SelectDB,
	}
	if u.Scheme == "unix" {
		e.network = "unix"
	}
	query := u.Query()
	for name := range query {
		switch name {
		case "addr", "db":
		case "ca_file", "cert_file", "key_file", "skip_verify":
			if e.tls == nil {
				return endpoint{}, fmt.Errorf("--redis has the TLS option %s; start the URL with rediss://", name)
			}
		default:
			return endpoint{}, errors.New("--redis has an unknown option after its ?; the options are addr, db, ca_file, cert_file, key_file and skip_verify")
		}
	}
	return e, e.loadCertificates(query.Get("ca_file"), query.Get("cert_file"), query.Get("key_file"))
}

func (e endpoint) loadCertificates(caFile, certFile, keyFile string) error {
	if caFile != "" {
		pem, err := os.ReadFile(caFile)
		if err != nil {
			return fmt.Errorf("reading the ca_file of --redis: %w", err)
		}
		e.tls.RootCAs = x509.NewCertPool()
		if !e.tls.RootCAs.AppendCertsFromPEM(pem) {
			return fmt.Errorf("the ca_file of --redis, %s, holds no PEM certificate", caFile)
		}
	}
	if certFile != "" || keyFile != "" {
		pair, err := tls.LoadX509KeyPair(certFile, cmp.Or(keyFile, certFile))
		if err != nil {
			return fmt.Errorf("reading the cert_file and key_file of --redis: %w", err)
		}
		e.tls.Certificates = []tls.Certificate{pair}
	}
	return nil
}

func (e endpoint) dial(ctx context.Context, addr string) (net.Conn, error) {
	if e.embedded != nil {
		return e.embedded(ctx)
	}
	if e.tls == nil {
		return new(net.Dialer).DialContext(ctx, e.network, addr)
	}
	// Clusters often announce bare addresses, and hold a certificate for the
	// name in the URL. Any other node must prove its own name or address.
	config := e.tls.Clone()
	if host, _, _ := net.SplitHostPort(addr); net.ParseIP(host) == nil || net.ParseIP(config.ServerName) != nil {
		config.ServerName = host
	}
	return (&tls.Dialer{Config: config}).DialContext(ctx, e.network, addr)
}
