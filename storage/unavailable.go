package storage

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/redis/rueidis"

	"tagwell/problem"
)

var (
	errNotConnected = errors.New("not connected yet")
	errLoading      = errors.New("it is loading its data")
	errNoOwner      = errors.New("no node serves the slot")
)

// unavailable turns a Redis or network error into a *problem.Error. A fault in
// a script or in reading its reply is INTERNAL.
func unavailable(doing string, err error) error {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*problem.Error](err); ok {
		return known
	}
	cause := fmt.Errorf("%s: %w", doing, err)
	_, refused := errors.AsType[*rueidis.RedisError](err)
	switch {
	case refused && mentions(err, "OOM ", "MISCONF ", "no space left"):
		return problem.New(problem.Unavailable, "the store is full and takes no more data; the operator must give it more memory or disk space").Because(cause)
	case refused && !turnedAway(err) && !mentions(err, outageRefusals...), rueidis.IsParseErr(err), rueidis.IsRedisNil(err):
		return problem.New(problem.Internal, "something went wrong in the server; its log has the cause").Because(cause)
	}
	failure := problem.New(problem.Unavailable, "the store is down or too slow; a write may have happened, and is safe to send again")
	failure.RetryAfter = time.Second
	return failure.Because(cause)
}

// outageRefusals are the states of a node that can also stop a running script.
var outageRefusals = []string{
	"READONLY ", "NOREPLICAS ", "UNBLOCKED ", "NOAUTH ", "WRONGPASS ", "IOERR ",
	"cluster is down", "non local key", "with replica instances", "max number of clients",
}

func mentions(err error, texts ...string) bool {
	for _, text := range texts {
		if strings.Contains(err.Error(), text) {
			return true
		}
	}
	return false
}

// refusalCode returns the first word of an error that Redis sent, or "".
func refusalCode(err error) string {
	refusal, ok := errors.AsType[*rueidis.RedisError](err)
	if !ok || refusal.IsNil() {
		return ""
	}
	code, _, _ := strings.Cut(refusal.Error(), " ")
	return code
}

// turnedAway reports whether Redis surely did not run a command, and may soon.
func turnedAway(err error) bool {
	switch refusalCode(err) {
	case "MOVED", "ASK", "TRYAGAIN", "CLUSTERDOWN", "LOADING", "MASTERDOWN", "BUSY", "NOSCRIPT", "LATE":
		return true
	}
	return false
}

// lastingOutage reports whether err comes from a node that is not worth waiting for.
func lastingOutage(err error) bool {
	down, ok := errors.AsType[nodeDownError](err)
	return ok && down.lasting()
}

// retryPause is the wait after so many failed attempts: none after the first,
// which most often was a redirection, then from 2 ms up to 64.
func retryPause(failures int) time.Duration {
	if failures <= 1 {
		return 0
	}
	return time.Millisecond << min(failures-1, 6)
}
