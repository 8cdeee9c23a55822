package client

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"tagwell/problem"
	"tagwell/transfer/wire"
)

// A batch grows while it is answered quickly and shrinks when it is not, so
// that a slow store or a small quota still shows progress.
const (
	smallestBatch = 250
	firstBatch    = 5000
	largestBatch  = wire.MaxRefusals
	// batchBytes stays under the limit that proxies often put on a request.
	batchBytes = 1000 << 10
)

// ImportOptions has callbacks that run one at a time, in the order of the lines.
type ImportOptions struct {
	DryRun bool
	// Terms promises only synonyms and searches, which need no WRITE scope.
	Terms      bool
	OnRefusal  func(wire.Refusal)
	OnProgress func(soFar wire.Tally)
}

// Summary is what an import did, also one that stopped early.
type Summary struct {
	Counts wire.Tally `json:"counts"`
	Jobs   []string   `json:"jobs"`
}

type batch struct {
	body  []byte
	lines []int // the file's line for each line of body
	// refused and counts are for the rows that were never sent.
	refused []wire.Refusal
	counts  wire.Tally
}

// Batches takes an import's records, and fills one batch while another is sent.
// Only one is ever on its way, so records apply in the order given.
type Batches struct {
	ctx     context.Context
	filling *batch
	full    chan *batch
	size    atomic.Int64
}

// Import sends all that fill gives it. If fill fails, what it gave is still sent.
func (c *Client) Import(ctx context.Context, options ImportOptions, fill func(*Batches) error) (Summary, error) {
	group, ctx := errgroup.WithContext(ctx)
	b := &Batches{ctx: ctx, filling: &batch{counts: wire.Tally{}}, full: make(chan *batch)}
	b.size.Store(firstBatch)
	summary := Summary{Counts: wire.Tally{}}
	group.Go(func() error { return c.sendBatches(ctx, b, options, &summary) })
	fillErr := fill(b)
	flushErr := b.flush()
	close(b.full)
	if err := group.Wait(); err != nil {
		return summary, err
	}
	return summary, errors.Join(fillErr, flushErr)
}

// Record adds what the file has at line.
func (b *Batches) Record(line int, r *wire.Record) error {
	before := len(b.filling.body)
	b.filling.body = r.AppendCompact(b.filling.body)
	if len(b.filling.body)-before >= wire.MaxLineBytes {
		b.filling.body = b.filling.body[:before]
		return b.Refuse(line, r.Kind, errors.New("the record is over 1 MiB; ids have at most 256 bytes, and names 200 characters"))
	}
	b.filling.lines = append(b.filling.lines, line)
	return b.flushIfFull()
}

// Refuse reports a row that could not be read, in its place among the others.
func (b *Batches) Refuse(line int, kind wire.Kind, cause error) error {
	b.filling.refused = append(b.filling.refused, wire.Refusal{Line: line, Code: problem.BadInput, Message: cause.Error()})
	b.filling.counts.Add(kind.OrTag(), wire.Counts{Refused: 1})
	return b.flushIfFull()
}

func (b *Batches) flushIfFull() error {
	if int64(len(b.filling.lines)+len(b.filling.refused)) < b.size.Load() && len(b.filling.body) < batchBytes {
		return nil
	}
	return b.flush()
}

func (b *Batches) flush() error {
	select {
	case <-b.ctx.Done():
		return b.ctx.Err()
	case b.full <- b.filling:
		// The transport may still be reading a body after its reply, so none is used twice.
		b.filling = &batch{body: make([]byte, 0, cap(b.filling.body)), lines: make([]int, 0, cap(b.filling.lines)), counts: wire.Tally{}}
		return nil
	}
}

func (c *Client) sendBatches(ctx context.Context, b *Batches, options ImportOptions, summary *Summary) error {
	// The run and the offset let the server add up a search's rows, each once.
	query := url.Values{"run": {rand.Text()}, "dry_run": {strconv.FormatBool(options.DryRun)}}
	path, sent := wire.ImportPath, 0
	if options.Terms {
		path = wire.TermsPath
	}
	for next := range b.full {
		query.Set("offset", strconv.Itoa(sent))
		var reply wire.Imported
		var took time.Duration
		err := c.retry(ctx, always, func() error {
			defer func(start time.Time) { took = time.Since(start) }(time.Now())
			return c.send(ctx, request{http.MethodPost, path, query, wire.ContentType, next.body},
				func(body io.Reader) error { return c.decode(body, &reply) })
		})
		if err != nil {
			return err
		}
		sent += len(next.lines)
		if took < time.Second {
			b.size.Store(min(2*b.size.Load(), largestBatch))
		} else if took > 4*time.Second {
			b.size.Store(max(b.size.Load()/2, smallestBatch))
		}
		if err := c.account(next, reply, options, summary); err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) account(sent *batch, reply wire.Imported, options ImportOptions, summary *Summary) error {
	if total := reply.Counts.Total(); total.Added+total.Existing+total.Refused != int64(len(sent.lines)) {
		return c.notTagwell("counts that do not match what was sent")
	}
	for _, tally := range []wire.Tally{sent.counts, reply.Counts} {
		for kind, counts := range tally {
			summary.Counts.Add(kind, counts)
		}
	}
	summary.Jobs = append(summary.Jobs, reply.Jobs...)
	refused := sent.refused
	for _, refusal := range reply.Refused {
		if refusal.Line < 1 || refusal.Line > len(sent.lines) {
			return c.notTagwell("a line that was not sent")
		}
		refusal.Line = sent.lines[refusal.Line-1]
		refused = append(refused, refusal)
	}
	slices.SortStableFunc(refused, func(a, b wire.Refusal) int { return a.Line - b.Line })
	if options.OnRefusal != nil {
		// A bad item id is reported once, however many names its row has.
		for _, refusal := range slices.Compact(refused) {
			options.OnRefusal(refusal)
		}
	}
	if options.OnProgress != nil {
		options.OnProgress(summary.Counts)
	}
	return nil
}
