package server

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"net/http"

	"github.com/go-json-experiment/json"

	"tagwell/names"
	"tagwell/problem"
	"tagwell/tenancy"
	"tagwell/transfer"
	"tagwell/transfer/wire"
)

func (s *Server) transfer(c *call) *transfer.Transfer {
	return &transfer.Transfer{Tenants: s.Tenants, Tagging: s.Tagging, Suggest: s.Suggest, Product: c.caller.Product, Pace: c.pace}
}

// importRecords takes JSON Lines of any length, with dry_run, run and offset in
// the query, and answers with a wire.Imported.
func (s *Server) importRecords(c *call) error {
	dryRun, err := c.flag("dry_run")
	if err != nil {
		return err
	}
	offset, err := c.number("offset", 0)
	if err != nil {
		return err
	}
	if offset < 0 || offset > 1e12 {
		return problem.New(problem.BadInput, "offset is how many lines the run has sent before, from 0 to a trillion")
	}
	result, err := s.transfer(c).Import(c.ctx, &bodyReader{call: c}, transfer.ImportOptions{
		DryRun: dryRun,
		Run:    cmp.Or(c.query("run"), rand.Text()),
		Offset: int64(offset),
		Allow: func(kind wire.Kind) error {
			if kind == wire.Tag || kind == wire.User {
				return c.caller.Require(c.ctx, tenancy.ScopeWrite)
			}
			return c.caller.Require(c.ctx, tenancy.ScopeAdmin)
		},
	})
	if err != nil {
		return err
	}
	return c.replyJSON(http.StatusOK, result)
}

// export streams the whole product, or with only=links its links.
func (s *Server) export(c *call) error {
	only := c.query("only")
	if only != "" && only != "links" {
		return problem.New(problem.BadInput, `only must be "links" or left out, not %s`, names.Quote(only))
	}
	// An outage that is there from the start gets its proper status.
	if _, err := s.Tagging.LinkCount(c.ctx, c.caller.Product); err != nil {
		return err
	}
	return s.replyLines(c, func(w *bufio.Writer) error { return s.transfer(c).Export(c.ctx, w, only == "links") })
}

// verify streams wire.Verified lines from cursor on, mending what it finds if
// repair is true.
func (s *Server) verify(c *call) error {
	repair, err := c.flag("repair")
	if err != nil {
		return err
	}
	check := s.transfer(c)
	// The first step runs before the status is sent, so that a bad cursor is a 400.
	lines, err := check.VerifyStep(c.ctx, c.query("cursor"), repair)
	if err != nil {
		return err
	}
	return s.replyLines(c, func(w *bufio.Writer) error {
		for {
			for _, line := range lines {
				if err := json.MarshalWrite(w, line, lenientText); err != nil {
					return err
				}
				_ = w.WriteByte('\n') // Flush reports a failure
			}
			last := lines[len(lines)-1]
			if err := w.Flush(); err != nil || last.Done {
				return err
			}
			if lines, err = check.VerifyStep(c.ctx, last.Cursor, repair); err != nil {
				return err
			}
		}
	})
}

// replyLines ends a stream that fails with a line that says why.
func (s *Server) replyLines(c *call, write func(*bufio.Writer) error) error {
	return c.replyStream(wire.ContentType, func(w *bufio.Writer) error {
		err := write(w)
		// A writer keeps its first error, so Flush tells when the client has gone.
		if err == nil || w.Flush() != nil {
			return w.Flush()
		}
		failure := wire.Record{Kind: wire.Failure, Failure: s.present(c, err)}
		_, err = w.Write(failure.Append(nil))
		return err
	})
}
