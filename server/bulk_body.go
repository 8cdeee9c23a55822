package server

import (
	"errors"
	"io"
	"net/http"
	"time"
)

// importBody reads a request body of any length, as long as it keeps coming.
type importBody struct {
	call     *call
	stream   io.Reader
	received int
}

func newImportBody(c *call) io.Reader {
	stream := c.http.RequestBodyStream()
	if stream == nil {
		return http.NoBody
	}
	return &importBody{call: c, stream: stream}
}

func (b *importBody) Read(into []byte) (int, error) {
	if err := b.call.http.Conn().SetReadDeadline(time.Now().Add(streamSilence)); err != nil {
		return 0, err
	}
	n, err := b.stream.Read(into)
	b.received += n
	if errors.Is(err, io.EOF) {
		if b.received < b.call.http.Request.Header.ContentLength() {
			return n, io.ErrUnexpectedEOF
		}
		b.call.bodyRead = true
	}
	return n, err
}
