package transfer

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"tagwell/problem"
	"tagwell/transfer/wire"
)

const (
	// chunkLines is also the most synonyms that one edit takes.
	chunkLines = 5000
	chunkBytes = 2 << 20
)

// ImportOptions go with one stream of records.
type ImportOptions struct {
	DryRun bool
	// Run names one import, which may take many requests; Offset is how many
	// lines its earlier requests had. A search's counts add up within a run, and
	// replace those of other runs.
	Run    string
	Offset int64
	// Allow is asked before records of a kind are written. Its error ends the import.
	Allow func(wire.Kind) error
}

// Import applies the lines of body, and reports those that it refuses. After an
// error some lines may have been applied, and all are safe to send again.
func (t *Transfer) Import(ctx context.Context, body io.Reader, options ImportOptions) (wire.Imported, error) {
	job := &importer{Transfer: t, ImportOptions: options, result: wire.Imported{Counts: wire.Tally{}}}
	group, ctx := errgroup.WithContext(ctx)
	// One chunk is decoded while the one before it is written.
	chunks := make(chan *chunk)
	group.Go(func() error {
		for next := range chunks {
			if err := job.apply(ctx, next); err != nil {
				return err
			}
		}
		return nil
	})
	readErr := readChunks(body, options, func(full *chunk) error {
		select {
		case chunks <- full:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	close(chunks)
	if err := group.Wait(); err != nil {
		return wire.Imported{}, err
	}
	slices.SortFunc(job.result.Refused, func(a, b wire.Refusal) int { return a.Line - b.Line })
	return job.result, readErr
}

func readChunks(body io.Reader, options ImportOptions, send func(*chunk) error) error {
	var (
		decoder wire.Decoder
		record  wire.Record
		frame   wire.Frame
		framed  bool
		size    int
	)
	lines := bufio.NewScanner(body)
	lines.Buffer(make([]byte, 64<<10), wire.MaxLineBytes)
	filling := new(chunk)
	number := 0
	for lines.Scan() && lines.Err() == nil { // a failed read leaves half a line
		number++
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		if len(line) == 0 {
			continue
		}
		bad := decoder.Decode(line, &record)
		framed = framed || record.Kind == wire.Header
		data, err := frame.Add(&record)
		switch {
		case data:
			filling.add(number, &record, bad, options.Offset)
		case bad != nil:
			return bad
		case err != nil:
			return errors.Join(send(filling), problem.New(problem.BadInput, "line %d: %v", number, err))
		}
		if size += len(line); filling.size == chunkLines || size > chunkBytes {
			if err := send(filling); err != nil {
				return err
			}
			filling, size = new(chunk), 0
		}
	}
	if err := send(filling); err != nil {
		return err
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return problem.New(problem.TooComplex, "line %d is over 1 MiB; send JSON Lines, with one record on each line", number+1)
	case err != nil:
		return problem.New(problem.Unavailable, "the request body broke off after line %d; send it again", number)
	case framed:
		return frame.Close()
	}
	return nil
}
