package server

import (
	"net"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/valyala/fasthttp"
)

func TestForwardedForCountsOnlyFromTrustedProxies(t *testing.T) {
	s := &Server{options: Options{TrustedProxies: []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24")}}}
	for name, tc := range map[string]struct {
		peer      string
		forwarded []string
		want      string
	}{
		"a stranger's word":         {"198.51.100.1", []string{"203.0.113.9"}, "198.51.100.1"},
		"one proxy":                 {"192.0.2.1", []string{"203.0.113.9"}, "203.0.113.9"},
		"two proxies":               {"192.0.2.1", []string{"203.0.113.9, 192.0.2.2"}, "203.0.113.9"},
		"the client's own entry":    {"192.0.2.1", []string{"198.51.100.1, 203.0.113.9"}, "203.0.113.9"},
		"the client's own header":   {"192.0.2.1", []string{"198.51.100.1", "203.0.113.9"}, "203.0.113.9"},
		"a port":                    {"192.0.2.1", []string{"203.0.113.9:4711"}, "203.0.113.9"},
		"no header":                 {"192.0.2.1", nil, "192.0.2.1"},
		"no address":                {"192.0.2.1", []string{"198.51.100.1, unknown"}, "192.0.2.1"},
		"an IPv6 visitor's network": {"2001:db8:1:2:3:4:5:6", nil, "2001:db8:1:2::/64"},
	} {
		var request fasthttp.RequestCtx
		request.SetRemoteAddr(&net.TCPAddr{IP: net.ParseIP(tc.peer)})
		for _, line := range tc.forwarded {
			request.Request.Header.Add("X-Forwarded-For", line)
		}
		require.Equal(t, tc.want, s.clientAddress(&call{http: &request}), name)
	}
}
