package embedded

import (
	"bytes"
	"net"
	"os"
	"sync"
	"time"
)

// conn is a client's end of a connection. Write runs the commands in the
// caller's goroutine and never waits for Read, so no pipeline can deadlock.
type conn struct {
	server *Server

	writing sync.Mutex
	partial []byte // the start of a command

	// Under the server's lock.
	waitsFor commitNumber // of the newest reply; replies keep their order

	mu       sync.Mutex
	changed  *sync.Cond
	replies  bytes.Buffer
	deadline time.Time
	closed   bool
}

func newConn(s *Server) *conn {
	c := &conn{server: s}
	c.changed = sync.NewCond(&c.mu)
	return c
}

func (c *conn) Write(p []byte) (int, error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	in := p
	if len(c.partial) > 0 {
		in = append(c.partial, p...)
	}
	var commands [][]string
	for {
		args, size, err := parseCommand(in)
		if err != nil {
			return 0, err
		}
		if size == 0 {
			break
		}
		commands, in = append(commands, args), in[size:]
	}
	c.partial = bytes.Clone(in)
	for len(commands) > 0 {
		done, err := c.server.serve(c, commands)
		if err != nil {
			return 0, err
		}
		commands = commands[done:]
	}
	return len(p), nil
}

func (c *conn) deliver(replies []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.replies.Write(replies)
	c.changed.Broadcast()
}

func (c *conn) Read(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.replies.Len() == 0 {
		switch {
		case c.closed:
			return 0, net.ErrClosed
		case c.deadline.IsZero():
			c.changed.Wait()
		case time.Until(c.deadline) <= 0:
			return 0, os.ErrDeadlineExceeded
		default:
			alarm := time.AfterFunc(time.Until(c.deadline), func() { c.deliver(nil) })
			c.changed.Wait()
			alarm.Stop()
		}
	}
	n, _ := c.replies.Read(p)
	if c.replies.Len() == 0 && c.replies.Cap() > keptBuffer {
		c.replies = bytes.Buffer{}
	}
	return n, nil
}

func (c *conn) Close() error {
	c.server.forget(c)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	c.changed.Broadcast()
	return nil
}

func (c *conn) SetReadDeadline(t time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.deadline = t
	c.changed.Broadcast()
	return nil
}

func (c *conn) SetDeadline(t time.Time) error    { return c.SetReadDeadline(t) }
func (c *conn) SetWriteDeadline(time.Time) error { return nil }
func (c *conn) LocalAddr() net.Addr              { return address{} }
func (c *conn) RemoteAddr() net.Addr             { return address{} }

type address struct{}

func (address) Network() string { return "embedded" }
func (address) String() string  { return "embedded" }
