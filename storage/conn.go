package storage

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/rueidis"
)

var errConnLost = errors.New("the connection was lost")

// redisConn is a rueidis client over exactly one connection. Once that breaks,
// every command fails at once, and the owner dials a new redisConn.
type redisConn struct {
	rueidis.Client
	socket *watchedSocket
	runID  string // names the server process; known on a node's reading connection
}

// watchedSocket tells when it is closed, which rueidis does on any failure.
type watchedSocket struct {
	net.Conn
	once   sync.Once
	closed chan struct{}

	readers atomic.Int32 // callers who await replies from a real node
}

const (
	crowd       = 8
	gatherPause = 100 * time.Microsecond
)

// Write pauses after sending while many callers wait, so that their next commands
// share system calls on both sides. rueidis's MaxFlushDelay would pause for as few
// as two, and in a process that is nearly idle any sleep lasts a millisecond.
func (w *watchedSocket) Write(p []byte) (int, error) {
	n, err := w.Conn.Write(p)
	if w.readers.Load() >= crowd {
		time.Sleep(gatherPause)
	}
	return n, err
}

func (w *watchedSocket) Close() error {
	w.once.Do(func() { close(w.closed) })
	if secure, ok := w.Conn.(*tls.Conn); ok {
		return secure.NetConn().Close() // a goodbye to a stalled node would block
	}
	return w.Conn.Close()
}

// connect dials addr and logs in. A shared connection serves many goroutines.
func (s *Store) connect(ctx context.Context, addr string, shared bool) (*redisConn, error) {
	ctx, cancel := context.WithTimeout(ctx, s.patience())
	defer cancel()
	raw, err := s.endpoint.dial(ctx, addr)
	if err != nil {
		return nil, err
	}
	socket := &watchedSocket{Conn: raw, closed: make(chan struct{})}
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()

	var used atomic.Bool
	option := rueidis.ClientOption{
		InitAddress: []string{addr},
		Username:    s.endpoint.username,
		Password:    s.endpoint.password,
		SelectDB:    s.endpoint.database,
		DialCtxFn: func(context.Context, string, *net.Dialer, *tls.Config) (net.Conn, error) {
			if used.Swap(true) {
				return nil, errConnLost
			}
			return socket, nil
		},
		Dialer:              net.Dialer{Timeout: s.patience(), KeepAlive: -1}, // no pings but the node's heartbeat
		ClientSetInfo:       rueidis.DisableClientSetInfo,
		ForceSingleClient:   true,
		DisableCache:        true,
		DisableRetry:        true,
		AlwaysRESP2:         true, // RESP3 wraps each member and its score in an array of their own
		AlwaysPipelining:    true,
		PipelineMultiplex:   -1,
		BlockingPipeline:    -1,
		ReadBufferEachConn:  64 << 10,
		WriteBufferEachConn: 64 << 10,
	}
	if !shared {
		option.RingScaleEachConn = 3
	}
	client, err := rueidis.NewClient(option)
	if err != nil {
		_ = socket.Close()
		return nil, err
	}
	return &redisConn{Client: client, socket: socket}, nil
}

// drop fails every command in flight.
func (c *redisConn) drop() {
	_ = c.socket.Close()
	c.Close()
}

func (c *redisConn) broken() bool {
	select {
	case <-c.socket.closed:
		return true
	default:
		return false
	}
}

// exchange sends a pipeline, and breaks the connection if the replies take
// longer than limit.
func (c *redisConn) exchange(limit time.Duration, cmds ...rueidis.Completed) []rueidis.RedisResult {
	defer time.AfterFunc(limit, func() { _ = c.socket.Close() }).Stop()
	return c.DoMulti(context.Background(), cmds...)
}

// serverInfo holds the fields of an INFO or CLUSTER INFO reply.
type serverInfo map[string]string

func parseInfo(result rueidis.RedisResult) (serverInfo, error) {
	text, err := result.ToString()
	if err != nil {
		return nil, err
	}
	info := serverInfo{}
	for line := range strings.Lines(strings.TrimPrefix(text, "txt:")) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), ":"); ok {
			info[name] = value
		}
	}
	return info, nil
}
