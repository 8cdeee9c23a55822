package server

import (
	"crypto/tls"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
)

// Closing a socket with unread bytes resets it, and a client that is still
// sending then sees a broken pipe instead of the refusal. So such a connection
// first discards what arrives, within these bounds.
const (
	lingerTime  = time.Second
	lingerBytes = 64 << 20
)

type lingeringListener struct{ net.Listener }

func (l lingeringListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if tcp, ok := conn.(*net.TCPConn); ok {
		return &lingeringConn{TCPConn: tcp}, nil
	}
	return conn, err
}

type lingeringConn struct {
	*net.TCPConn
	linger atomic.Bool
}

func (c *lingeringConn) Close() error {
	if c.linger.Swap(false) {
		_ = c.CloseWrite()
		_ = c.SetReadDeadline(time.Now().Add(lingerTime))
		_, _ = io.CopyN(io.Discard, c.TCPConn, lingerBytes)
	}
	return c.TCPConn.Close()
}

// closeGently ends the connection once the client has had a chance to read the reply.
func closeGently(request *fasthttp.RequestCtx) {
	request.SetConnectionClose()
	conn := request.Conn()
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	if lingering, ok := conn.(*lingeringConn); ok {
		lingering.linger.Store(true)
	}
}
