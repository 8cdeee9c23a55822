package embedded

import (
	"encoding/binary"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var otherWrites = []string{
	"SET %member %score", "SETNX s %score", "APPEND s %member", "GETDEL s", "INCRBY n %rank", "INCR n", "DEL %member n",
	"HSET h %member %score", "HSETNX h %member 1", "HDEL h %member", "HINCRBY counts %member %rank", "RENAME h %key",
	"SADD set %member %member", "SREM set %member", "SPOP set", "SPOP set %few",
	"RPUSH list %member %member", "LPUSH list %member", "LPOP list %few", "RPOP list", "LTRIM list 1 -1", "LSET list 0 x",
	"XTRIM log MAXLEN %few", "XTRIM log MAXLEN 0", "ZRANGESTORE %member %key 0 %few", "RENAME %member %member",
	"ZADD %member %score %member", "ZREM %member %member",
}

func folderWith(t *testing.T, journal []byte) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Dir(journalPath(dir)), 0o700))
	require.NoError(t, os.WriteFile(journalPath(dir), journal, 0o600))
	return dir
}

func readJournal(t *testing.T, dir string) []byte {
	t.Helper()
	journal, err := os.ReadFile(journalPath(dir))
	require.NoError(t, err)
	return journal
}

// Large values that are overwritten start compactions, and the ballast makes
// each take many steps, between which the random writes land.
func TestRandomWritesSurviveCompactionAndRestart(t *testing.T) {
	dir := t.TempDir()
	m := commandMaker{rand.New(rand.NewPCG(2, 3)), 40}
	templates := slices.Concat(sortedWrites, sortedWipes, otherWrites)
	s, c := open(t, dir)
	for i := range 100 {
		c.do("ZADD", "ballast"+strconv.Itoa(i), "1", strings.Repeat("b", 16<<10))
	}
	written := 0
	for range 4 {
		for range 40 {
			c.do("SET", "large", strings.Repeat("\x00\xff\r\n", 32<<10))
			written += 128 << 10
			c.send("XADD", "log", strconv.Itoa(written)+"-1", "field", m.pick("", "\xfe"))
			for range 20 {
				c.send(append([]string{"EVAL", "return redis.pcall(unpack(ARGV))", "0"}, m.fill(m.pick(templates...))...)...)
			}
			for range 21 {
				c.receive()
			}
		}
		before := c.contents()
		require.NoError(t, s.Close())
		s, c = open(t, dir)
		require.Equal(t, before, c.contents())
	}
	require.Less(t, len(readJournal(t, dir)), written/3)
}

func TestJournalShrinksWhenItsDataIsDeleted(t *testing.T) {
	dir := t.TempDir()
	s, c := open(t, dir)
	c.do("ZADD", "big", "1", strings.Repeat("x", 2*compactionSlack))
	c.line("DEL big")
	require.NoError(t, s.Close())
	require.Less(t, len(readJournal(t, dir)), 100)
}

func TestCompactionFreesDeletedKeysAndKeepsTheRest(t *testing.T) {
	s, c := open(t, t.TempDir())
	for _, words := range []string{"HSET h a 1", "XADD log 1-1 a b", "RPUSH list a b", "ZADD z 1 a"} {
		c.line(words)
	}
	before, old := c.contents(), s.db.mini
	c.do("EVAL", "for i = 1, tonumber(ARGV[1]) do redis.call('SET', 'k' .. i, ARGV[2]) redis.call('DEL', 'k' .. i) end",
		"0", strconv.Itoa(renewalDeletions), strings.Repeat("x", 200))
	c.line("HSET h a 1") // the next commit starts the compaction
	require.Equal(t, before, c.contents())
	require.NotSame(t, old, s.db.mini)
}

func TestScriptThatFailsHalfWayKeepsItsWritesAsOnRedis(t *testing.T) {
	dir := t.TempDir()
	s, c := open(t, dir)
	requireRefused(t, c.do("EVAL", "redis.call('SET', 'a', 1) error('stop')", "0"), "stop")
	require.NoError(t, s.Close())
	_, c = open(t, dir)
	require.Equal(t, "1", c.line("GET a"))
}

// twoScripts returns a journal as kill -9 would leave it, and where its last record starts.
func twoScripts(t *testing.T) (journal []byte, last int) {
	dir := t.TempDir()
	_, c := open(t, dir)
	script := "redis.call('INCR', 'n') redis.call('ZINCRBY', 'z', 1, 'n')"
	c.do("EVAL", script, "0")
	last = len(readJournal(t, dir))
	c.do("EVAL", script, "0")
	return readJournal(t, dir), last
}

func TestTornTailLosesOnlyItsOwnScript(t *testing.T) {
	journal, last := twoScripts(t)
	for cut := last; cut < len(journal); cut++ {
		for _, rest := range [][]byte{nil, make([]byte, 100)} { // a power cut can leave zeros
			dir := folderWith(t, slices.Concat(journal[:cut], rest))
			s, c := open(t, dir)
			require.Equal(t, map[string]string{"n": `string "1"`, "z": `zset ["n" "1"]`}, c.contents())
			c.line("SET later 1")
			require.NoError(t, s.Close())
			_, c = open(t, dir)
			require.Equal(t, "1", c.line("GET later"))
		}
	}
}

func TestDamageBeforeTheTailIsRefusedAndLeftAlone(t *testing.T) {
	journal, last := twoScripts(t)
	for at := range last {
		damaged := slices.Clone(journal)
		damaged[at] ^= 0x10
		dir := folderWith(t, damaged)
		_, err := Open(dir, nil)
		require.ErrorContains(t, err, journalPath(dir), "byte %d", at)
		require.Equal(t, damaged, readJournal(t, dir))
	}
}

func TestDamageToTheLastWriteIsRefusedAfterACleanStop(t *testing.T) {
	dir := t.TempDir()
	s, c := open(t, dir)
	c.line("SET a 1")
	require.NoError(t, s.Close())
	journal := readJournal(t, dir)
	journal[len(journal)-framingSize-1] ^= 1
	_, err := Open(folderWith(t, journal), nil)
	require.ErrorContains(t, err, "damaged at byte 32")
}

// The sample was written by format 1. It is never made again.
func sample(t *testing.T) []byte {
	journal, err := os.ReadFile("testdata/format1.journal")
	require.NoError(t, err)
	return journal
}

func TestStoredSampleOpens(t *testing.T) {
	_, c := open(t, folderWith(t, sample(t)))
	require.Equal(t, map[string]string{
		"text":    `string "\x00\xff\r\n"`,
		"hash":    `hash ["links" "3"]`,
		"set":     `set ["a" "b"]`,
		"list":    `list ["second" "third"]`,
		"stream":  `stream [["1-1" ["q" "apple"]] ["2-1" ["q" "pie"]]]`,
		"renamed": `zset ["café" "-2.5" "p1" "1700000000000"]`,
	}, c.contents())
}

func TestCompactedJournalThatWasCutShortIsRefused(t *testing.T) {
	_, err := Open(folderWith(t, sample(t)[:headerSize+20]), nil)
	require.ErrorContains(t, err, "damaged")
}

func TestNewerFormatIsRefused(t *testing.T) {
	journal := sample(t)
	binary.LittleEndian.PutUint32(journal[len(journalMagic):], journalFormat+1)
	_, err := Open(folderWith(t, journal), nil)
	require.ErrorContains(t, err, "run a newer Tagwell")
}
