package graph

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"tagwell/problem"
)

func byHash(query string) Request {
	return Request{Extensions: fmt.Appendf(nil,
		`{"clientLibrary":{"name":"x"},"persistedQuery":{"version":1,"sha256Hash":"%x"}}`, sha256.Sum256([]byte(query)))}
}

func registering(query string) Request {
	req := byHash(query)
	req.Query = query
	return req
}

func TestAPersistedQueryRunsByItsHashInItsOwnProductOnly(t *testing.T) {
	e, _ := newFake(0)
	const query = `{ __typename }`
	_, refusal := e.Prepare(t.Context(), "photos", byHash(query))
	require.JSONEq(t, `{"errors":[{"message":"PersistedQueryNotFound","extensions":{"code":"PERSISTED_QUERY_NOT_FOUND"}}]}`, string(refusal.Body))

	answer(t, e, registering(query))
	got, _ := answer(t, e, byHash(query))
	require.Equal(t, `{"data":{"__typename":"Query"}}`, got)

	_, refusal = e.Prepare(t.Context(), "tickets", byHash(query))
	require.Equal(t, PersistedQueryNotFound, refusal.Code)
}

func TestOnlyAValidQueryWithItsOwnHashIsPersisted(t *testing.T) {
	e, _ := newFake(0)
	forged := byHash(`{ __typename }`)
	forged.Query = `{ other: __typename }`
	require.Contains(t, refused(t, e, forged, problem.BadInput), "is not the SHA-256")
	refused(t, e, byHash(`{ __typename }`), PersistedQueryNotFound)

	refused(t, e, registering(`{ nothing }`), problem.BadInput)
	refused(t, e, byHash(`{ nothing }`), PersistedQueryNotFound)

	for _, extensions := range []string{`{"persistedQuery":{"version":2}}`, `{"persistedQuery":1}`, `{"persistedQuery":{"version":1,"sha256Hash":"a"}}`} {
		require.Contains(t, refused(t, e, Request{Extensions: []byte(extensions)}, problem.BadInput), "must be")
	}
}

func TestAProductPushesOutOnlyItsOwnPersistedQueries(t *testing.T) {
	e, _ := newFake(0)
	const quiet = `{ __typename }`
	_, refusal := e.Prepare(t.Context(), "tickets", registering(quiet))
	require.Nil(t, refusal)

	long := func(i int) string {
		return fmt.Sprintf("{ a%d: __typename }", i) + strings.Repeat(" ", persistedProductBytes/8)
	}
	for i := range 10 {
		prepared(t, e, registering(long(i)))
	}
	refused(t, e, byHash(long(0)), PersistedQueryNotFound)
	prepared(t, e, byHash(long(9)))
	_, refusal = e.Prepare(t.Context(), "tickets", byHash(quiet))
	require.Nil(t, refusal)
}
