package embedded

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2/server"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	if dir := os.Getenv(writerDirVariable); dir != "" {
		writeUntilKilled(dir)
	}
	goleak.VerifyTestMain(m)
}

// client speaks RESP2, and gives an error reply as an error value.
type client struct {
	net.Conn
	in *bufio.Reader
}

func newClient(conn net.Conn) *client { return &client{conn, bufio.NewReader(conn)} }

func (c *client) send(args ...string) {
	if _, err := c.Write(appendReply(nil, args)); err != nil {
		panic(err)
	}
}

func (c *client) receive() reply {
	answer, err := server.ParseReply(c.in)
	if err != nil {
		return err
	}
	return answer
}

func (c *client) do(args ...string) reply {
	c.send(args...)
	return c.receive()
}

func (c *client) line(words string) reply { return c.do(strings.Fields(words)...) }

// contents reads every key through the protocol.
func (c *client) contents() map[string]string {
	readers := map[status][]string{
		"string": {"GET"}, "hash": {"HGETALL"}, "set": {"SMEMBERS"}, "list": {"LRANGE", "0", "-1"},
		"zset": {"ZRANGE", "0", "-1", "WITHSCORES"}, "stream": {"XRANGE", "-", "+"},
	}
	all := map[string]string{}
	for _, key := range texts(c.do("KEYS", "*")) {
		kind := c.do("TYPE", key).(status)
		all[key] = fmt.Sprintf("%s %q", kind, c.do(slices.Insert(slices.Clone(readers[kind]), 1, key)...))
	}
	return all
}

func dial(tb testing.TB, s *Server) *client {
	tb.Helper()
	conn, err := s.Dial(tb.Context())
	require.NoError(tb, err)
	return newClient(conn)
}

func open(tb testing.TB, dir string) (*Server, *client) {
	tb.Helper()
	s, err := Open(dir, nil)
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, s.Close()) })
	return s, dial(tb, s)
}

func journalPath(dir string) string { return filepath.Join(dir, "store", journalName) }

func requireRefused(t *testing.T, answer reply, message string) {
	t.Helper()
	err, _ := answer.(error)
	require.ErrorContains(t, err, message, "the reply was %v", answer)
}

func TestSecondOpenOfAFolderIsRefusedUntilTheFirstCloses(t *testing.T) {
	dir := t.TempDir()
	first, _ := open(t, dir)
	_, err := Open(dir, nil)
	require.ErrorContains(t, err, "in use by another Tagwell")
	require.NoError(t, first.Close())
	open(t, dir)
}

func TestOnlyTheOwnerCanReadTheJournal(t *testing.T) {
	dir := t.TempDir()
	open(t, dir)
	info, err := os.Stat(journalPath(dir))
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode().Perm())
}

func TestWritesThatTheJournalCannotRepeatAreRefused(t *testing.T) {
	_, c := open(t, t.TempDir())
	c.line("SET kept 1")
	before := c.contents()
	for _, words := range []string{
		"EXPIRE kept 1", "SET other 1 px 5", "SETEX other 1 1", "XADD log * a b", "XADD log 5-* a b",
		"XGROUP CREATE log g $ MKSTREAM", "MULTI", "FLUSHALL", "SELECT 1", "MSET a 1", "BLPOP a 0",
	} {
		requireRefused(t, c.line(words), "embedded store")
		script := append([]string{"EVAL", "return redis.call(unpack(ARGV))", "0"}, strings.Fields(words)...)
		requireRefused(t, c.do(script...), "embedded store")
	}
	require.Equal(t, before, c.contents())
}

func TestEveryCommandThatPassesTheJournalByOnlyReads(t *testing.T) {
	s, _ := open(t, t.TempDir())
	for name, cmd := range commands {
		if !cmd.writes && name != "TIME" && name != "WAIT" {
			require.True(t, s.db.mini.IsReadOnlyCommand(name), name)
		}
	}
}

func TestAKeyHasOneType(t *testing.T) {
	_, c := open(t, t.TempDir())
	c.line("SET text 1")
	c.line("ZADD sorted 1 a")
	for _, words := range []string{"ZADD text 1 a", "ZRANGE text 0 -1", "ZRANGESTORE x text 0 -1", "HSET sorted a 1", "GET sorted"} {
		requireRefused(t, c.line(words), "WRONGTYPE")
	}
	require.Equal(t, okReply, c.line("RENAME text sorted"))
	require.Equal(t, map[string]string{"sorted": `string "1"`}, c.contents())
}

func TestScanMeetsEveryKeyOnceWhileKeysAreDeleted(t *testing.T) {
	_, c := open(t, t.TempDir())
	want := []string{"{p}a/hash"}
	c.line("HSET {p}a/hash a 1")
	for i := range 300 {
		want = append(want, "{p}b/"+strconv.Itoa(i))
		c.do("EVAL", "redis.call('ZADD', ARGV[1], 1, 'a') redis.call('ZADD', '{q}' .. ARGV[1], 1, 'a')", "0", want[i+1])
	}
	var seen []string
	steps := 0
	for cursor := "0"; steps == 0 || cursor != "0"; steps++ {
		step := elements(c.do("SCAN", cursor, "MATCH", "{p}[ab]*", "COUNT", "50"))
		cursor, seen = step[0].(string), append(seen, texts(step[1])...)
		c.do(append([]string{"DEL", "none"}, texts(step[1])...)...)
	}
	require.ElementsMatch(t, want, seen)
	require.Greater(t, steps, 5)
}

func TestCommandsMayArriveInAnyPieces(t *testing.T) {
	_, c := open(t, t.TempDir())
	value := "\r\n$3\r\n\x00\xff"
	for _, b := range appendReply(appendReply(nil, []string{"SET", "k", value}), []string{"get", "k"}) {
		_, err := c.Write([]byte{b})
		require.NoError(t, err)
	}
	require.Equal(t, okReply, c.receive())
	require.Equal(t, value, c.receive())
}

func TestReadEndsAtItsDeadlineAndAtClose(t *testing.T) {
	s, c := open(t, t.TempDir())
	require.NoError(t, c.SetDeadline(time.Now().Add(time.Millisecond)))
	require.Equal(t, os.ErrDeadlineExceeded, c.receive())

	require.NoError(t, c.SetDeadline(time.Time{}))
	ended := make(chan reply)
	go func() { ended <- c.receive() }()
	require.NoError(t, s.Close())
	require.Equal(t, net.ErrClosed, <-ended)
	_, err := s.Dial(context.Background())
	require.ErrorIs(t, err, net.ErrClosed)
}

func TestRepliesHaveRedisShapes(t *testing.T) {
	_, c := open(t, t.TempDir())
	c.line("ZADD z 1700000000000 a 2.5 b")
	c.line("HSET h f v")
	for words, want := range map[string]string{
		"ZRANGE z 0 -1 WITHSCORES": "*4 $1 b $3 2.5 $1 a $13 1700000000000 ",
		"ZMSCORE z a none":         "*2 $13 1700000000000 $-1 ",
		"HGETALL h":                "*2 $1 f $1 v ",
	} {
		c.send(strings.Fields(words)...)
		got := make([]byte, 100)
		n, err := c.Read(got)
		require.NoError(t, err)
		require.Equal(t, want, strings.ReplaceAll(string(got[:n]), "\r\n", " "))
	}
}

func TestScriptsConvertValuesAsRedisDoes(t *testing.T) {
	_, c := open(t, t.TempDir())
	c.line("ZADD z 1700000000000 a")
	for script, want := range map[string]reply{
		"return {1, 2.9, 'x', true, false, {KEYS[1], ARGV[1]}, nil, 5}":              []reply{1, 2, "x", 1, nil, []reply{"k", "v"}},
		"return redis.call('ZRANGE', 'z', 0, -1, 'WITHSCORES')":                      []reply{"a", "1700000000000"},
		"return redis.call('zscore', 'z', 'none') == false":                          1,
		"return redis.call('SET', 'n', 1700000000000).ok":                            "OK",
		"return redis.pcall('INCR', 'z').err:sub(1, 9)":                              "WRONGTYPE",
		"return cjson.decode('[[\"a\"]]')[1][1]":                                     "a",
		"return redis.status_reply('FINE')":                                          status("FINE"),
		"local t = {} for i = 1, 7000 do t[i] = i end return select('#', unpack(t))": 7000,
	} {
		require.Equal(t, want, c.do("EVAL", script, "1", "k", "v"), script)
	}
	for script, message := range map[string]string{
		"leak = 1": "global variable 'leak'", "return missing": "global variable 'missing'", "return (": "compiling",
		"return redis.error_reply('NO thanks')": "NO thanks", "redis.call('GET', {})": "strings or integers",
	} {
		requireRefused(t, c.do("EVAL", script, "0"), message)
	}
}

func TestScriptsAreKnownByTheirHashUntilFlushed(t *testing.T) {
	_, c := open(t, t.TempDir())
	hash := c.do("SCRIPT", "LOAD", "return 1").(string)
	require.Equal(t, "e0e1f9fabfc9d4800c877a703b823ac0578ff8db", hash)
	require.Equal(t, 1, c.do("EVALSHA", hash, "0"))
	c.line("SCRIPT FLUSH")
	requireRefused(t, c.do("EVALSHA", hash, "0"), "NOSCRIPT")
}
