package load

import (
	"context"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestCheckAcceptsOnlyTheWantedValues(t *testing.T) {
	request := Request{Fields: []string{"name", "count"}, Want: []string{`a"&`, "b", "7"}}
	for body, right := range map[string]bool{
		`{"tags":[{"name":"a\"\u0026","x":"y"},{"name":"b"}],"count":7}`: true,
		`{"name":["a\"&", "b"], "next":null, "count":7}`:                 true,
		`{"name":["b","a\"&"],"count":7}`:                                false,
		`{"name":["a\"&","b"],"count":70}`:                               false,
		`{"name":["a\"&","b"],"count":null}`:                             false,
		`{"name":["a\"&","b","7","c"]}`:                                  false,
		`{"name":["a\"&","b"],"count":7,"errors":[]}`:                    false,
		`{"name":["a\"&","b`:                                             false,
		`<html>`:                                                         false,
		``:                                                               false,
	} {
		require.Equal(t, right, request.check([]byte(body)) == nil, body)
	}
}

func TestCheckCountsValuesThatCannotBeKnown(t *testing.T) {
	request := Request{Fields: []string{"name"}, AtLeast: 2}
	require.NoError(t, request.check([]byte(`{"name":["a","b","c"]}`)))
	require.Error(t, request.check([]byte(`{"name":["a"],"other":"b"}`)))
}

// planFor echoes each request's body, until the server has had 50 of them.
func planFor(t *testing.T, then http.HandlerFunc) Plan {
	var served atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if served.Add(1) > 50 {
			then(w, r)
			return
		}
		_, _ = io.Copy(w, r.Body)
	}))
	t.Cleanup(server.Close)
	return Plan{URLs: []string{server.URL}, Connections: 4, Duration: time.Minute, Source: func(_ *rand.Rand, r *Request) {
		r.Method, r.Path, r.Body = http.MethodPost, "/", append(r.Body, `{"tag":"sunset"}`...)
		r.Fields, r.Want = []string{"tag"}, append(r.Want, "sunset")
	}}
}

func TestRunStopsAtTheFirstWrongReply(t *testing.T) {
	_, err := Run(t.Context(), planFor(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"tag":"beach"}`) }))
	require.ErrorContains(t, err, `"beach"`)
}

func TestThrottlingFailsARunUnlessItIsExpected(t *testing.T) {
	throttle := func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) }
	_, err := Run(t.Context(), planFor(t, throttle))
	require.ErrorContains(t, err, "status 429")

	ctx, stop := context.WithCancel(t.Context())
	plan := planFor(t, func(w http.ResponseWriter, r *http.Request) {
		stop()
		throttle(w, r)
	})
	plan.Throttling = true
	result, err := Run(ctx, plan)
	require.NoError(t, err)
	require.Equal(t, 50, result.Accepted())
	require.Positive(t, result.Throttled)
}

func TestPercentilesAreByRank(t *testing.T) {
	var result Result
	for n := 200; n > 0; n-- {
		result.Latencies = append(result.Latencies, time.Duration(n))
	}
	require.EqualValues(t, 100, result.Percentile(50))
	require.EqualValues(t, 198, result.Percentile(99))
}
