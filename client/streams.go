package client

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/go-json-experiment/json"

	"tagwell/problem"
	"tagwell/transfer/wire"
)

// eachLine gives fn whole lines only, with their line ends, until it is done.
func (c *Client) eachLine(body io.Reader, fn func(line []byte) (done bool, err error)) error {
	lines := bufio.NewReaderSize(body, wire.MaxLineBytes)
	for {
		line, err := lines.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			return c.notTagwell("a line of over 1 MiB")
		}
		if err != nil {
			return c.lost(err)
		}
		if done, err := fn(line); done || err != nil {
			return err
		}
	}
}

// Export gives fn every line of the product's export, from its header to its
// end, as text and decoded; both last for that call. It fails unless the export
// was whole.
func (c *Client) Export(ctx context.Context, linksOnly bool, fn func(line []byte, r *wire.Record) error) error {
	query := url.Values{}
	if linksOnly {
		query.Set("only", "links")
	}
	var (
		decoder wire.Decoder
		frame   wire.Frame
		record  wire.Record
		started bool
	)
	return c.retry(ctx, func() bool { return !started }, func() error {
		return c.send(ctx, request{method: http.MethodGet, path: wire.ExportPath, query: query}, func(body io.Reader) error {
			return c.eachLine(body, func(line []byte) (bool, error) {
				started = true
				if err := decoder.Decode(line, &record); err != nil {
					return false, err
				}
				if _, err := frame.Add(&record); err != nil {
					return false, err
				}
				return record.Kind == wire.End, fn(line, &record)
			})
		})
	})
}

// Verify checks the product from cursor on ("" is its start), and gives fn each
// step. After an outage it goes on from the last one.
func (c *Client) Verify(ctx context.Context, cursor string, repair bool, fn func(wire.Verified)) error {
	for done := false; !done; {
		err := c.retry(ctx, always, func() error {
			from := cursor
			query := url.Values{"cursor": {from}, "repair": {strconv.FormatBool(repair)}}
			err := c.send(ctx, request{method: http.MethodPost, path: wire.VerifyPath, query: query}, func(body io.Reader) error {
				return c.eachLine(body, func(line []byte) (bool, error) {
					step, err := c.decodeStep(line)
					if err == nil {
						cursor, done = step.Cursor, step.Done
						fn(step)
					}
					return done, err
				})
			})
			if cursor != from && problem.CodeOf(err) == problem.Unavailable {
				return nil // progress renews the patience
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) decodeStep(line []byte) (wire.Verified, error) {
	var step struct {
		wire.Verified
		Code    problem.Code `json:"code"`
		Message string       `json:"message"`
	}
	if json.Unmarshal(line, &step) != nil {
		return wire.Verified{}, c.notTagwell("JSON of an unknown shape")
	}
	if step.Code != "" {
		return wire.Verified{}, &problem.Error{Code: step.Code, Message: step.Message}
	}
	return step.Verified, nil
}
