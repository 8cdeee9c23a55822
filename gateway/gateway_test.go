package gateway_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"tagwell/gateway"
	"tagwell/gateway/gatewaytest"
	"tagwell/storage/storetest"
)

func inFolder(dir string) func(*gateway.Config) {
	return func(c *gateway.Config) { c.DataDir = dir }
}

func TestWrongSettingsAreRefusedByTheNameOfTheirFlag(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))

	for flag, spoil := range map[string]func(*gateway.Config){
		"--listen":               func(c *gateway.Config) { c.Listen = taken.Addr().String() },
		"--metrics-listen":       func(c *gateway.Config) { c.MetricsListen = "9090" },
		"--data":                 func(c *gateway.Config) { c.DataDir = file },
		"--redis":                func(c *gateway.Config) { c.Redis = "http://" + taken.Addr().String() },
		"--min-replicas":         func(c *gateway.Config) { c.MinReplicas = 1 },
		"--timeout":              func(c *gateway.Config) { c.Timeout = -time.Second },
		"--max-in-flight":        func(c *gateway.Config) { c.MaxInFlight = 0 },
		"--trusted-proxies":      func(c *gateway.Config) { c.TrustedProxies = []string{"proxy"} },
		"--tls-key":              func(c *gateway.Config) { c.TLSCert = file },
		"--tls-cert":             func(c *gateway.Config) { c.TLSCert, c.TLSKey = file, file },
		"TAGWELL_OPERATOR_TOKEN": func(c *gateway.Config) { c.OperatorToken = "two words" },
	} {
		config := gateway.DefaultConfig()
		config.Listen, config.DataDir = "127.0.0.1:0", t.TempDir()
		spoil(&config)
		_, err := gateway.Open(t.Context(), config)
		require.ErrorContains(t, err, flag)
	}
}

func TestDataAndOperatorTokenOutliveARestart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := gatewaytest.Start(t, inFolder(dir))
	product := first.NewProduct(t)
	first.Do(t, product.Key, http.MethodPost, "/items/p1/tags", `{"tag":"kept"}`)
	first.Stop()

	path := filepath.Join(dir, gateway.OperatorTokenFile)
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode())
	token, err := os.ReadFile(path)
	require.NoError(t, err)

	second := gatewaytest.Start(t, inFolder(dir))
	require.Contains(t, second.GraphQL(t, strings.TrimSpace(string(token)), "{ products { id } }", nil).Body, product.ID)
	require.Equal(t, `{"tags":["kept"]}`, second.Do(t, product.Key, http.MethodGet, "/items/p1/tags", "").Body)
	require.Equal(t, first.OperatorToken(), second.OperatorToken())
	require.NotEqual(t, first.OperatorToken(), gatewaytest.Start(t).OperatorToken())
}

func TestOnRedisThereIsNoOperatorUnlessOneIsGiven(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.OnRedis(storetest.ClusterURL(t)), func(c *gateway.Config) { c.OperatorToken = "" })
	reply := g.GraphQL(t, "a-guess", "{ products { id } }", nil)
	require.Equal(t, 401, reply.Status)
	require.Contains(t, reply.Body, "TAGWELL_OPERATOR_TOKEN")
}

func TestShutdownTurnsUnreadyFinishesRequestsAndLeavesNothingRunning(t *testing.T) {
	before := goleak.IgnoreCurrent()
	g := gatewaytest.Start(t, gatewaytest.WithMetrics, func(c *gateway.Config) { c.DrainDelay = time.Second })
	product := g.NewProduct(t)
	require.Equal(t, 200, g.Do(t, "", http.MethodGet, "/readyz", "").Status)
	unfinished := g.Dial(t)
	fmt.Fprintf(unfinished, "POST /items/p1/tags HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Length: 11\r\n\r\n{", product.Key)

	go g.Stop()
	gatewaytest.Await(t, "/readyz to fail", func() bool { return g.Do(t, "", http.MethodGet, "/readyz", "").Status == 503 })
	require.Equal(t, 200, g.Do(t, product.Key, http.MethodGet, "/items/p1/tags", "").Status)
	gatewaytest.Await(t, "the port to close", func() bool {
		conn, err := net.Dial("tcp", unfinished.RemoteAddr().String())
		return err != nil || conn.Close() != nil
	})

	fmt.Fprint(unfinished, `"tag":"a"}`)
	require.Equal(t, 201, gatewaytest.ReadReply(t, unfinished).Status)
	g.Stop()
	goleak.VerifyNone(t, before,
		// fasthttp's clock runs for the whole process, and its pool's cleaner ends after a sleep.
		goleak.IgnoreAnyFunction("github.com/valyala/fasthttp.updateServerDate.func1"),
		goleak.IgnoreAnyFunction("github.com/valyala/fasthttp.(*workerPool).Start.func2"))
}

func TestHTTPSIsServedWithTheGivenCertificate(t *testing.T) {
	t.Parallel()
	lender := httptest.NewTLSServer(nil) // for its certificate, which names 127.0.0.1
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "both.pem")
	require.NoError(t, os.WriteFile(file, append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))

	g := gatewaytest.Start(t, func(c *gateway.Config) { c.TLSCert, c.TLSKey = file, file })
	trusted := x509.NewCertPool()
	trusted.AddCert(lender.Certificate())
	g.Client.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}}
	require.True(t, strings.HasPrefix(g.URL(), "https://"))
	require.Equal(t, 200, g.Do(t, "", http.MethodGet, "/healthz", "").Status)
}
