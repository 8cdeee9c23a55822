package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"tagwell/problem"
)

// hinted is an error with advice on what to do next.
type hinted struct {
	error
	hint string
}

func withHint(err error, hint string) error { return hinted{err, hint} }

func (h hinted) Unwrap() error { return h.error }

// reportFailure says what went wrong and what to do, and returns the exit status.
func reportFailure(to io.Writer, err error) int {
	text, status := err.Error(), 1
	if errors.Is(err, context.Canceled) {
		text, status = "interrupted", 130
	}
	if problem.CodeOf(err) == problem.Unauthenticated {
		text += "\nCheck --key (TAGWELL_KEY), or for the operator --operator-token (TAGWELL_OPERATOR_TOKEN) or --data."
	}
	if advice, ok := errors.AsType[hinted](err); ok {
		text += "; " + advice.hint
	}
	fmt.Fprint(to, "tagwell: ")
	for line := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		fmt.Fprintln(to, printable(strings.ReplaceAll(line, "\t", "  ")))
	}
	return status
}
