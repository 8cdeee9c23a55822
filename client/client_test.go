package client_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"tagwell/client"
	"tagwell/problem"
	"tagwell/transfer/wire"
)

// script is a server that answers its n-th request with the n-th step, and all
// later ones with the last.
type script struct {
	mu      sync.Mutex
	queries []string
	bodies  [][]byte
}

type step func(w http.ResponseWriter, body []byte)

func serve(t *testing.T, steps ...step) (*client.Client, *script) {
	s := new(script)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		s.queries, s.bodies = append(s.queries, r.URL.RawQuery), append(s.bodies, body)
		w.Header().Set("Content-Type", "application/json")
		steps[min(len(s.bodies), len(steps))-1](w, body)
	}))
	t.Cleanup(server.Close)
	c, err := client.New(server.URL, "secret")
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return c, s
}

func answer(status int, body string) step {
	return func(w http.ResponseWriter, _ []byte) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func hangUp(http.ResponseWriter, []byte) { panic(http.ErrAbortHandler) }

func addAll(w http.ResponseWriter, body []byte) {
	fmt.Fprintf(w, `{"counts":{"tag":{"added":%d}}}`, bytes.Count(body, []byte("\n")))
}

func links(n int) func(*client.Batches) error {
	return func(b *client.Batches) error {
		for i := range n {
			if err := b.Record(i+2, &wire.Record{Kind: wire.Tag, Item: strconv.Itoa(i), Name: "a"}); err != nil {
				return err
			}
		}
		return nil
	}
}

func TestImportRidesOutAnOutageAndKeepsItsOrder(t *testing.T) {
	c, server := serve(t, addAll, hangUp, answer(503, `{"code":"UNAVAILABLE"}`), answer(429, "slow down"), addAll)
	summary, err := c.Import(t.Context(), client.ImportOptions{}, links(30_000))
	require.NoError(t, err)
	require.Equal(t, wire.Counts{Added: 30_000}, summary.Counts.Total())

	for retry := 2; retry <= 4; retry++ {
		require.Equal(t, server.bodies[1], server.bodies[retry])
		require.Equal(t, server.queries[1], server.queries[retry])
	}
	require.Contains(t, server.queries[1], "offset=5000&")
	var want []byte
	for i := range 30_000 {
		want = fmt.Appendf(want, `{"item":"%d","tag":"a"}`+"\n", i)
	}
	require.True(t, bytes.Equal(want, bytes.Join(append(server.bodies[:1], server.bodies[4:]...), nil)))
}

func TestImportGivesUpWhenItsPatienceEnds(t *testing.T) {
	c, _ := serve(t, addAll, answer(503, `{"code":"UNAVAILABLE","detail":"away"}`))
	c.Patience = 0
	summary, err := c.Import(t.Context(), client.ImportOptions{}, links(1_000_000))
	require.Equal(t, problem.Unavailable, problem.CodeOf(err))
	require.EqualValues(t, 5000, summary.Counts.Total().Added)
}

func TestImportReportsRefusalsByTheFilesLinesInOrder(t *testing.T) {
	c, _ := serve(t, answer(200, `{"counts":{"tag":{"added":1,"refused":1}},"refused":[{"line":2,"code":"BAD_USER_INPUT","message":"server"}]}`))
	var refused []string
	damaged := errors.New("damaged")
	summary, err := c.Import(t.Context(), client.ImportOptions{
		OnRefusal: func(r wire.Refusal) { refused = append(refused, fmt.Sprint(r.Line, r.Message)) },
	}, func(b *client.Batches) error {
		return errors.Join(links(2)(b), b.Refuse(9, wire.Tag, errors.New("reader")), damaged)
	})
	require.ErrorIs(t, err, damaged)
	require.Equal(t, []string{"3server", "9reader"}, refused)
	require.Equal(t, wire.Counts{Added: 1, Refused: 2}, summary.Counts.Total())
}

func TestImportDoesNotTrustAServerThatIsNotTagwell(t *testing.T) {
	c, _ := serve(t, answer(200, `{"ok":true}`))
	_, err := c.Import(t.Context(), client.ImportOptions{}, links(1))
	require.ErrorContains(t, err, "--url")
}

func TestMutationThatMayHaveHappenedIsNotSentAgain(t *testing.T) {
	c, server := serve(t, answer(200, `{"errors":[{"message":"slow","extensions":{"code":"UNAVAILABLE"}}]}`))
	_, err := c.CreateKey(t.Context(), "", []string{"READ"}, nil)
	require.EqualError(t, err, "slow")
	require.Len(t, server.bodies, 1)
}

func TestExportThatBreaksOffFailsAndIsNotRepeated(t *testing.T) {
	const start = `{"type":"tagwell-export","version":1}` + "\n" + `{"item":"p","tag":"a"}` + "\n"
	for _, rest := range []string{"", `{"item":"p`, `{"type":"error","code":"UNAVAILABLE","message":"away"}` + "\n"} {
		c, server := serve(t, answer(200, start+rest))
		var got []byte
		require.Error(t, c.Export(t.Context(), false, func(line []byte, _ *wire.Record) error {
			got = append(got, line...)
			return nil
		}))
		require.Equal(t, start, string(got))
		require.Len(t, server.bodies, 1)
	}
}

func TestVerifyGoesOnFromItsLastCursor(t *testing.T) {
	c, server := serve(t,
		answer(200, `{"links":2,"cursor":"a"}`+"\n"+`{"type":"error","code":"UNAVAILABLE","message":"away"}`+"\n"),
		answer(200, `{"links":3,"cursor":"b"}`+"\n"),
		answer(200, `{"links":5,"done":true}`+"\n"))
	var checked int64
	require.NoError(t, c.Verify(t.Context(), "", false, func(step wire.Verified) { checked += step.Links }))
	require.EqualValues(t, 10, checked)
	require.Equal(t, []string{"cursor=&repair=false", "cursor=a&repair=false", "cursor=b&repair=false"}, server.queries)
}
