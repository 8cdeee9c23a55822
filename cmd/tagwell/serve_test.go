package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestServeDemoPrintsLinksAndACurlLineThatWork(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	printed, out := io.Pipe()
	cmd := newServeCommand()
	cmd.SetArgs([]string{"--demo", "--listen", "127.0.0.1:0", "--data", t.TempDir(), "--log-level", "error"})
	cmd.SetOut(out)
	ended := make(chan error, 1)
	go func() {
		defer out.Close()
		ended <- cmd.ExecuteContext(ctx)
	}()

	var welcome string
	for lines := bufio.NewScanner(printed); !strings.Contains(welcome, "curl ") && lines.Scan(); {
		welcome += lines.Text() + "\n"
	}
	curl := regexp.MustCompile(`curl (\S+)/graphql -H 'Authorization: Bearer (\S+)' -H 'Content-Type: (\S+)' -d '(.+)'`).FindStringSubmatch(welcome)
	require.NotNil(t, curl, welcome)
	url, key := curl[1], curl[2]
	require.Contains(t, welcome, "listening on "+url+"\n")
	require.Contains(t, welcome, url+"/graphiql#key="+key+"\n")
	require.Contains(t, welcome, url+"/#key="+key+"\n")

	request, err := http.NewRequest(http.MethodPost, url+"/graphql", strings.NewReader(curl[4]))
	require.NoError(t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + key}, "Content-Type": {curl[3]}}
	reply, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	require.NoError(t, err)
	require.Contains(t, string(body), `"name":"sunset"`)

	stop()
	require.NoError(t, <-ended)
}

func TestServeRefusesAnUnknownLogSetting(t *testing.T) {
	_, err := newLogger(io.Discard, "loud", "text")
	require.ErrorContains(t, err, "--log-level")
	_, err = newLogger(io.Discard, "info", "xml")
	require.ErrorContains(t, err, "--log-format")
}

func TestGCHeadroomIsFixedForSmallHeapsAndGosOwnForLargeOnes(t *testing.T) {
	for _, live := range []uint64{4 << 20, 10 << 20, 64 << 20} {
		require.InEpsilon(t, gcHeadroom, live*uint64(gcPercent(live))/100, 0.01)
	}
	require.Equal(t, gcPercent(4<<20), gcPercent(0))
	require.Equal(t, 100, gcPercent(8<<30))
}
