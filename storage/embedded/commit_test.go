package embedded

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	writerDirVariable = "TAGWELL_TEST_WRITER_DIR"
	writers           = 4

	// countScript changes three keys alike. Its padding keeps compactions coming.
	countScript = `
		local n = redis.call('HINCRBY', 'counts', ARGV[1], 1)
		redis.call('SET', 'padding', ARGV[2])
		redis.call('ZADD', 'numbers' .. ARGV[1], n, n)
		redis.call('ZADD', 'ballast' .. n % 64, 0, ARGV[2])
		return n`
)

// writeUntilKilled is the child process. It prints each acknowledged write.
func writeUntilKilled(dir string) {
	s, err := Open(dir, nil)
	if err != nil {
		panic(err)
	}
	for writer := range writers {
		conn, err := s.Dial(context.Background())
		if err != nil {
			panic(err)
		}
		go func() {
			for c := newClient(conn); ; {
				fmt.Println(writer, c.do("EVAL", countScript, "0", strconv.Itoa(writer), strings.Repeat("p", 16<<10)))
			}
		}()
	}
	select {}
}

func TestAcknowledgedWritesSurviveKill(t *testing.T) {
	dir := t.TempDir()
	random := rand.New(rand.NewPCG(4, 5))
	for range 12 {
		child := exec.CommandContext(t.Context(), os.Args[0])
		child.Env, child.Stderr = append(os.Environ(), writerDirVariable+"="+dir), os.Stderr
		out, err := child.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, child.Start())

		var acknowledged [writers]int
		left := 1 + random.IntN(200)
		for lines := bufio.NewScanner(out); lines.Scan(); {
			var writer, n int
			_, err := fmt.Sscan(lines.Text(), &writer, &n)
			require.NoError(t, err, lines.Text())
			acknowledged[writer] = n
			if left--; left == 0 {
				require.NoError(t, child.Process.Kill())
			}
		}
		require.EqualError(t, child.Wait(), "signal: killed")

		s, c := open(t, dir)
		for writer, n := range acknowledged {
			count := c.do("HINCRBY", "counts", strconv.Itoa(writer), "0")
			require.GreaterOrEqual(t, count, n, "an acknowledged write is lost")
			require.Equal(t, count, c.do("ZCARD", "numbers"+strconv.Itoa(writer)), "half a script is kept")
		}
		require.NoError(t, s.Close())
	}
}

// pausedServer commits only when the test says so.
func pausedServer(t *testing.T) *Server {
	s := &Server{conns: map[*conn]struct{}{}}
	require.NoError(t, s.openData(t.TempDir()))
	t.Cleanup(func() {
		s.db.close()
		require.NoError(t, s.journal.file.Close())
	})
	return s
}

func TestNoReplyShowsAWriteBeforeItIsOnDisk(t *testing.T) {
	s := pausedServer(t)
	waiting := map[*client]reply{}
	for _, exchange := range []struct {
		words string
		want  reply
	}{
		{"ZADD z 1 a", 1}, {"ZADD z 1 a", 0}, {"ZCARD z", 1}, {"EXISTS other z", 1},
		{"EVAL return(redis.call('ZCARD','z')) 0", 1},
	} {
		c := dial(t, s)
		c.send(strings.Fields(exchange.words)...)
		c.send("PING")
		require.NoError(t, c.SetDeadline(time.Now()))
		require.Equal(t, os.ErrDeadlineExceeded, c.receive(), exchange.words)
		waiting[c] = exchange.want
	}
	require.Equal(t, 0, dial(t, s).line("ZCARD unrelated"), "a read of another key need not wait")

	_, err := s.commit()
	require.NoError(t, err)
	for c, want := range waiting {
		require.Equal(t, want, c.receive())
		require.Equal(t, status("PONG"), c.receive())
	}
}

func TestRollBackAnswersWaitingReadsFromWhatIsOnDisk(t *testing.T) {
	s := pausedServer(t)
	writer, reader := dial(t, s), dial(t, s)
	writer.send("SET", "k", "old")
	_, err := s.commit()
	require.NoError(t, err)
	writer.send("SET", "k", "new")
	reader.send("GET", "k")

	require.NoError(t, s.rollBack())
	require.Equal(t, okReply, writer.receive())
	requireRefused(t, writer.receive(), "OOM")
	require.Equal(t, "old", reader.receive())
}

// limitFileSize makes the kernel cut writes short, as a full disk does. It holds
// for the whole process, so no test in this package may be parallel.
func limitFileSize(t *testing.T, bytes uint64) (lift func()) {
	var usual syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: bytes, Max: usual.Max}))
	lift = func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) }
	t.Cleanup(lift)
	return lift
}

func TestFullDiskRefusesWritesCleanlyAndRecovers(t *testing.T) {
	dir := t.TempDir()
	s, c := open(t, dir)
	write := func() reply { return c.do("EVAL", countScript, "0", "w", strings.Repeat("p", 100<<10)) }
	lift := limitFileSize(t, 500<<10)
	require.Equal(t, 1, write())
	require.Equal(t, 2, write())
	before := c.contents()

	for range 2 { // the write that meets the end, and one after it
		refusal, _ := write().(error)
		require.Regexp(t, "^OOM .*disk", refusal)
		require.Equal(t, before, c.contents())
	}
	require.Equal(t, "2", c.do("EVAL", "return redis.call('HGET', 'counts', 'w')", "0"))

	require.NoError(t, s.Close())
	s, c = open(t, dir)
	require.Equal(t, before, c.contents(), "the store starts on a full disk")
	requireRefused(t, write(), "OOM")

	lift()
	require.Eventually(t, func() bool { return write() == 3 }, time.Minute, 20*time.Millisecond)
	before = c.contents()
	require.NoError(t, s.Close())
	_, c = open(t, dir)
	require.Equal(t, before, c.contents())
}

func TestFailedCompactionLeavesTheStoreWorking(t *testing.T) {
	dir := t.TempDir()
	s, c := open(t, dir)
	require.NoError(t, os.Mkdir(journalPath(dir)+".new", 0o700))
	for range 3 {
		require.Equal(t, okReply, c.do("SET", "k", strings.Repeat("x", compactionSlack)))
	}
	require.NoError(t, s.Close())
	_, c = open(t, dir)
	require.Equal(t, compactionSlack, c.line("STRLEN k"))
}
