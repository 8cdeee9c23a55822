package server

import (
	"bufio"
	"context"
	"io"
	"net"
	"time"
)

// streamSilence is how long a streaming client may neither send nor read.
const streamSilence = 30 * time.Second

// replyStream answers 200 with what write produces. That runs after the handler
// has returned, and must not look at the request's URL or headers. If it fails,
// the connection ends without a last chunk, so no client takes a part for the whole.
func (c *call) replyStream(contentType string, write func(*bufio.Writer) error) error {
	c.http.SetContentType(contentType)
	if c.http.IsHead() {
		return nil
	}
	reader, writer := io.Pipe()
	stream := &replyPipe{call: c, conn: c.http.Conn(), reader: reader, written: make(chan struct{})}
	c.ctx, stream.cancel = context.WithCancel(c.ctx)
	c.replyStreams = true
	stream.start = func() {
		defer close(stream.written)
		err := writeBuffered(writer, write)
		if err != nil && c.ctx.Err() == nil {
			_ = c.server.present(c, err) // for the log and the metrics: the client only sees the reply break off
		}
		writer.CloseWithError(err)
	}
	c.http.Response.ImmediateHeaderFlush = true
	c.http.SetBodyStream(stream, -1)
	return nil
}

func writeBuffered(to io.Writer, write func(*bufio.Writer) error) (err error) {
	defer recoverInto(&err)
	buffered := bufio.NewWriterSize(to, keptBufferBytes)
	if err := write(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}

// replyPipe is the body that fasthttp reads and, however the reply ends, closes.
type replyPipe struct {
	call    *call
	conn    net.Conn
	reader  *io.PipeReader
	start   func() // nil once it runs
	cancel  context.CancelFunc
	written chan struct{}
}

func (p *replyPipe) Read(into []byte) (int, error) {
	if p.start != nil {
		go p.start()
		p.start = nil
	}
	n, err := p.reader.Read(into)
	// A failure here shows in the write that follows.
	_ = p.conn.SetWriteDeadline(time.Now().Add(streamSilence))
	return n, err
}

func (p *replyPipe) Close() error {
	p.cancel()
	err := p.reader.Close()
	if p.start == nil {
		<-p.written
	}
	p.call.server.finish(p.call)
	return err
}
