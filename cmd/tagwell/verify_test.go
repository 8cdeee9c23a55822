package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
)

// damagedServer has one problem, in a part that is reached only with a cursor other than its own.
func damagedServer(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/x-ndjson")
		switch r.FormValue("cursor") {
		case "":
			fmt.Fprintln(w, `{"links":4,"cursor":"half"}`)
		case "half":
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			fmt.Fprintf(w, `{"links":3,"problems":[{"kind":"count","detail":"too high","repaired":%s}],"done":true}`+"\n", r.FormValue("repair"))
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestVerifyFailsWhileAProblemIsLeft(t *testing.T) {
	verify := []string{"verify", "--key", "k", "--url", damagedServer(t), "--resume", "rest"}
	found := execute(t, "", verify...)
	found.fails(t, "--repair")
	require.Equal(t, "count: too high\nChecked 3 links: 1 problem, 0 repaired.\n", found.stdout)
	require.Equal(t, verified{Links: 3, Problems: 1, Repaired: 1}, decoded[verified](t, execute(t, "", append(verify, "--repair", "--json")...).ok(t)))
}

func TestUnfinishedVerifySaysHowToResume(t *testing.T) {
	execute(t, "", "verify", "--key", "k", "--url", damagedServer(t), "--retry-for", "0").fails(t, "--resume 'half'")
}
