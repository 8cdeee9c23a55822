package server

import (
	"bytes"
	"net/netip"
	"slices"
	"strings"
)

// clientAddress tells one visitor from another. An IPv6 visitor can choose any
// address in its /64, so that stands for it.
func (s *Server) clientAddress(c *call) string {
	peer, _ := netip.AddrFromSlice(c.http.RemoteIP())
	forwarded := bytes.Join(c.http.Request.Header.PeekAll("X-Forwarded-For"), []byte(","))
	client := firstUntrusted(peer.Unmap(), string(forwarded), s.options.TrustedProxies)
	if client.Is6() {
		return netip.PrefixFrom(client, 64).Masked().String()
	}
	return client.String()
}

// firstUntrusted walks X-Forwarded-For from the right for as long as each entry
// was written by a trusted proxy. Entries further left are the client's own word.
func firstUntrusted(peer netip.Addr, forwardedFor string, trusted []netip.Prefix) netip.Addr {
	for _, entry := range slices.Backward(strings.Split(forwardedFor, ",")) {
		if !slices.ContainsFunc(trusted, func(proxies netip.Prefix) bool { return proxies.Contains(peer) }) {
			break
		}
		entry = strings.TrimSpace(entry)
		if address, err := netip.ParseAddr(entry); err == nil {
			peer = address.Unmap()
		} else if withPort, err := netip.ParseAddrPort(entry); err == nil {
			peer = withPort.Addr().Unmap()
		} else {
			break
		}
	}
	return peer
}
