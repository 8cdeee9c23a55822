package embedded

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/alicebob/miniredis/v2"
	"github.com/stretchr/testify/require"
)

// commandMaker fills the %-marks of templates at random.
type commandMaker struct {
	*rand.Rand
	members int
}

func (m commandMaker) pick(options ...string) string { return options[m.IntN(len(options))] }

func (m commandMaker) fill(template string) []string {
	var args []string
	for word := range strings.FieldsSeq(template) {
		switch word {
		case "%key":
			word = m.pick("a", "a", "a", "b")
		case "%member":
			word = "m" + strconv.Itoa(m.IntN(m.members))
		case "%score":
			word = m.pick("-3", "0", "1", "2", "2.5", "7", "1700000000001")
		case "%step":
			word = m.pick("-1", "1", "0.5")
		case "%bound":
			word = m.pick("-inf", "+inf", "1", "(1", "2.5", "(2.5", "7", "(0", "0")
		case "%text":
			word = m.pick("-", "+", "[", "(")
			if word == "[" || word == "(" {
				word += "m" + strconv.Itoa(m.IntN(m.members))
			}
		case "%rank":
			word = strconv.Itoa(m.IntN(2*m.members) - m.members)
		case "%few":
			word = strconv.Itoa(1 + m.IntN(3))
		}
		args = append(args, word)
	}
	return args
}

var (
	sortedWrites = []string{
		"ZADD %key %score %member", "ZADD %key NX %score %member", "ZADD %key XX CH %score %member",
		"ZADD %key GT CH %score %member", "ZADD %key LT %score %member", "ZADD text 0 %member",
		"ZINCRBY %key %step %member", "ZREM %key %member %member", "ZREM text %member",
		"ZPOPMIN %key %few", "ZPOPMAX %key",
	}
	sortedWipes = []string{
		"ZREMRANGEBYRANK %key %rank %rank", "ZREMRANGEBYSCORE %key %bound %bound", "ZREMRANGEBYLEX text %text %text",
		"DEL %key", "RENAME a b",
	}
	sortedReads = []string{
		"ZCARD %key", "ZSCORE %key %member", "ZMSCORE %key %member %member", "ZRANK %key %member", "ZREVRANK %key %member",
		"ZCOUNT %key %bound %bound", "ZLEXCOUNT text %text %text", "EXISTS a b", "TYPE %key",
		"ZRANGE %key %rank %rank WITHSCORES", "ZRANGE %key %rank %rank REV", "ZREVRANGE %key %rank %rank",
		"ZRANGE %key %bound %bound BYSCORE LIMIT %few %few", "ZRANGE %key %bound %bound BYSCORE REV WITHSCORES",
		"ZRANGEBYSCORE %key %bound %bound", "ZREVRANGEBYSCORE %key %bound %bound WITHSCORES LIMIT %few %few",
		"ZRANGEBYLEX text %text %text LIMIT 0 %few", "ZREVRANGEBYLEX text %text %text LIMIT %few -1",
		"ZRANGE text %text %text BYLEX",
	}
)

func TestSortedSetsAnswerAsMiniredisDoes(t *testing.T) {
	for _, members := range []int{6, 4 * flatMembers} {
		t.Run(fmt.Sprint(members, " members"), func(t *testing.T) {
			model := miniredis.NewMiniRedis()
			defer model.Close()
			conn, err := model.Dial()
			require.NoError(t, err)
			theirs := newClient(conn)
			_, ours := open(t, t.TempDir())
			agree := func(args []string) {
				require.Equal(t, theirs.do(args...), ours.do(args...), "%q", args)
			}
			m := commandMaker{rand.New(rand.NewPCG(1, uint64(members))), members}
			for range 8 {
				agree(m.fill("ZADD a" + strings.Repeat(" %score %member", members/2)))
				agree(m.fill("ZADD text" + strings.Repeat(" 0 %member", members/2)))
				for range 40 {
					agree(m.fill(m.pick(sortedWrites...)))
					for range 3 {
						agree(m.fill(m.pick(sortedReads...)))
					}
				}
				agree(m.fill(m.pick(sortedWipes...)))
				require.Equal(t, theirs.contents(), ours.contents())
			}
		})
	}
}

func TestZRangeStoreReplacesItsTarget(t *testing.T) {
	_, c := open(t, t.TempDir())
	c.line("ZADD from 1 a 2 b 3 c")
	c.line("ZADD to 9 old")
	require.Equal(t, 2, c.line("ZRANGESTORE to from 1 -1"))
	require.Equal(t, []string{"b", "2", "c", "3"}, texts(c.line("ZRANGE to 0 -1 WITHSCORES")))
	require.Equal(t, 1, c.line("ZRANGESTORE from from 0 0"))
	require.Equal(t, []string{"a"}, texts(c.line("ZRANGE from 0 -1")))
	require.Equal(t, 0, c.line("ZRANGESTORE to from 5 9"))
	require.Equal(t, 0, c.line("EXISTS to"))
}

func TestZAddWithOneBadScoreAddsNothing(t *testing.T) {
	_, c := open(t, t.TempDir())
	requireRefused(t, c.line("ZADD z 1 a nan b"), "not a valid float")
	require.Empty(t, c.contents())
}
