package server

import (
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
	"golang.org/x/time/rate"
)

type clientListener struct {
	net.Listener
	log     *slog.Logger
	warning rate.Sometimes
}

func newClientListener(listener net.Listener, log *slog.Logger) net.Listener {
	return &clientListener{Listener: listener, log: log, warning: rate.Sometimes{Interval: time.Minute}}
}

// Accept waits out a lack of file descriptors or memory, on which fasthttp
// would stop serving for good.
func (l *clientListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if tcp, ok := conn.(*net.TCPConn); ok {
			return &lingeringConn{TCPConn: tcp}, nil
		}
		if err == nil || errors.Is(err, net.ErrClosed) {
			return conn, err
		}
		l.warning.Do(func() {
			l.log.Warn("cannot accept connections; raise the limit on open files, or lower --max-connections", "error", err)
		})
		time.Sleep(50 * time.Millisecond)
	}
}

// Closing a socket with unread bytes resets it, and a client that is still
// sending then sees a broken pipe instead of the refusal. So such a connection
// first discards what arrives, within these bounds.
const (
	lingerTime  = time.Second
	lingerBytes = 64 << 20
)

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
