// Package problem holds the public error codes, and the one presenter that
// turns any error into something a client may see.
package problem

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/time/rate"
)

// Code is the machine-readable kind of an error, the same in GraphQL and REST.
type Code string

// The codes of the public API.
const (
	Unauthenticated Code = "UNAUTHENTICATED"
	Forbidden       Code = "FORBIDDEN"
	BadInput        Code = "BAD_USER_INPUT"
	Conflict        Code = "CONFLICT"
	QuotaExceeded   Code = "QUOTA_EXCEEDED"
	RateLimited     Code = "RATE_LIMITED"
	TooComplex      Code = "TOO_COMPLEX"
	Unavailable     Code = "UNAVAILABLE"
	Internal        Code = "INTERNAL"
)

// Error is a failure whose Message is safe to show. Cause is for logs only.
type Error struct {
	Code       Code
	Message    string
	RetryAfter time.Duration
	Cause      error
}

// New returns an error whose message should name the cause and the fix.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Because returns a copy of e that hides cause behind its message.
func (e *Error) Because(cause error) *Error {
	hidden := *e
	hidden.Cause = cause
	return &hidden
}

func (e *Error) Error() string {
	if e.Cause == nil {
		return e.Message
	}
	return e.Message + ": " + e.Cause.Error()
}

func (e *Error) Unwrap() error { return e.Cause }

// CodeOf returns the code that Present would give err, or "" for nil.
func CodeOf(err error) Code {
	if err == nil {
		return ""
	}
	return classify(err).Code
}

func classify(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return New(Unavailable, "the request ran out of time; a write may have happened, and is safe to send again").Because(err)
	}
	return New(Internal, "something went wrong in the server; its log has the cause").Because(err)
}

// Present returns the public face of err, and logs what that hides.
func Present(ctx context.Context, log *slog.Logger, err error) *Error {
	shown := classify(err)
	switch {
	case shown.Cause == nil, errors.Is(err, context.Canceled):
	case shown.Code == Internal:
		log.ErrorContext(ctx, "request failed", "error", err)
	default:
		// An outage fails every request alike; one line a second tells the story.
		outageLog.Do(func() { log.WarnContext(ctx, "request failed", "code", shown.Code, "error", err) })
	}
	return &Error{Code: shown.Code, Message: shown.Message, RetryAfter: shown.RetryAfter}
}

var outageLog = rate.Sometimes{Interval: time.Second}
