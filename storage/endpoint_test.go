package storage

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tagwell/loadtest/cluster"
	"tagwell/loadtest/process"
)

func TestABadURLIsRefusedWithoutShowingThePassword(t *testing.T) {
	for _, raw := range []string{
		"redis://u:hunter2%zz@127.0.0.1:1", "redis://u:12/hunter2@127.0.0.1:1", "redis://u:12#hunter2@127.0.0.1:1",
		"redis://u:12?hunter2@127.0.0.1:1", "u:hunter2@127.0.0.1:1", "http://u:hunter2@127.0.0.1:1", "127.0.0.1:6379",
		"redis://u:hunter2@127.0.0.1:1/x", "redis://127.0.0.1:1?hunter2", "redis://u:hunter2@127.0.0.1:1?ca_file=x", "",
	} {
		_, err := parseEndpoint(raw)
		require.ErrorContains(t, err, "--redis", raw)
		require.NotContains(t, err.Error(), "hunter2", raw)
	}
}

// writeCertificate returns a file with a key and its self-signed certificate.
func writeCertificate(t *testing.T) string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	template.Subject.CommonName = "test"
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	require.NoError(t, err)
	secret, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "redis.pem")
	require.NoError(t, os.WriteFile(file, append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret})...), 0o600))
	return file
}

// documentedRights returns the ACL rules that the manual gives.
func documentedRights(t *testing.T) []string {
	page, err := os.ReadFile("../docs/operations.md")
	require.NoError(t, err)
	rule := regexp.MustCompile(`ACL SETUSER tagwell on >\S+ (.*)`).FindSubmatch(page)
	require.NotNil(t, rule)
	return strings.Fields(string(rule[1]))
}

func TestTLSAndAnACLUserComeFromTheURL(t *testing.T) {
	t.Parallel()
	const password = "hunter2/#?%@"
	pemFile := writeCertificate(t)
	port, err := process.FreePort()
	require.NoError(t, err)
	r := startOwnRedis(t, cluster.Options{Primaries: 1, Settings: []string{
		"tls-cert-file " + pemFile, "tls-key-file " + pemFile, "tls-ca-cert-file " + pemFile,
		fmt.Sprint("tls-port ", port), "tls-cluster yes",
	}})
	r.do(r.Nodes[0], append([]string{"ACL", "SETUSER", "tagwell", "on", ">" + password}, documentedRights(t)...)...)
	r.do(r.Nodes[0], "ACL", "SETUSER", "weak", "on", ">"+password, "~*", "+@read", "+@connection")
	address := func(user, password, query string) Options {
		return Options{Timeout: 30 * time.Second, URL: fmt.Sprintf("rediss://%s@127.0.0.1:%d?%s", url.UserPassword(user, password), port, query)}
	}
	trust := "ca_file=" + url.QueryEscape(pemFile)
	mutual := trust + "&cert_file=" + url.QueryEscape(pemFile)

	s := openTested(t, address("tagwell", password, mutual))
	require.NoError(t, s.count(t.Context(), interactive, "{a}", "n"))
	require.Equal(t, "1", s.value("{a}n"))

	for fix, options := range map[string]Options{
		"add ?ca_file=":                     address("tagwell", password, ""),
		"refused the user name or password": address("tagwell", "hunter2", mutual),
		"give its user the rights":          address("weak", password, mutual),
	} {
		err := openingError(t, options)
		require.ErrorContains(t, err, fix)
		require.NotContains(t, err.Error(), "hunter2")
	}
}
