package tagging

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tagwell/problem"
)

func TestVerifyFindsEachKindOfDamageAndRepairMendsIt(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.fill("long", 300, byIndex)
		r.fill("short", 5, byIndex)
		counts := func(pattern string) string { return tagOfKey(r.key(pattern)) + "ct" }
		for _, damage := range []struct {
			name, kind string
			do         func()
		}{
			{"link missing from its list", "link", func() { r.raw("ZREM", r.key("lt:short"), numbered(1)) }},
			{"link at another time", "link", func() { r.raw("ZADD", r.key("lt:short"), "77", numbered(2)) }},
			{"link with no item", "link", func() { r.raw("ZADD", r.key("lt:short"), "77", "ghost") }},
			{"link in the wrong shard", "directory", func() { r.raw("ZADD", r.key("st:*:long"), "77", "ghost") }},
			{"lost shard", "link", func() { r.raw("DEL", r.key("st:*:long")) }},
			{"lost directory entry", "directory", func() { r.raw("ZREMRANGEBYRANK", r.key("dt:long"), "1", "1") }},
			{"lost directory", "directory", func() { r.raw("DEL", r.key("dt:long")) }},
			{"wrong count", "count", func() { r.raw("ZINCRBY", counts("dt:long"), "3", "long") }},
			{"lost count", "count", func() { r.raw("ZREM", counts("lt:short"), "short") }},
			{"lost list", "link", func() { r.raw("DEL", r.key("lt:short")) }},
			{"wrong total", "total", func() { r.raw("HINCRBY", tagOfKey(r.key("it:*"))+"meta", "links:t", "2") }},
		} {
			want := [][]ItemEdge{r.list("long"), r.list("short")}
			damage.do()
			found := r.verify(false).Problems
			require.True(r.t, slices.ContainsFunc(found, func(p Problem) bool { return p.Kind == damage.kind && !p.Repaired }), "%s: %v", damage.name, found)
			require.NotEmpty(r.t, r.verify(true).Problems, "%s: looking must not repair", damage.name)
			require.Equal(r.t, VerifyStep{Links: 305}, r.verify(false), damage.name)
			require.Equal(r.t, want, [][]ItemEdge{r.list("long"), r.list("short")}, damage.name)
			require.Equal(r.t, []TagCount{{Name: "long", Count: 300}, {Name: "short", Count: 5}}, r.ranking(5), damage.name)
		}
	})
}

func TestOneRepairMendsALinkRemovedFromItsItem(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.add("p1", 1, "a", "b")
		r.raw("ZREM", r.key("it:p1"), "a")
		require.NotEmpty(r.t, r.verify(true).Problems)
		require.Equal(r.t, VerifyStep{Links: 1}, r.verify(false))
		require.Equal(r.t, []TagCount{{Name: "b", Count: 1}}, r.ranking(5))
	})
}

func TestVerifyUnderLiveWritesRaisesNoFalseAlarmAndStillCounts(t *testing.T) {
	everywhere(t, func(r *rig) {
		// One link a month makes more shards than one step of a recount takes.
		monthly := func(i int) (string, int64) { return numbered(i), int64(i) * 31 * 86_400_000 }
		r.fill("wide", 600, monthly)
		for seed := range uint64(3) {
			writer, random := r.another(), rand.New(rand.NewPCG(seed, 0))
			defer r.meanwhile(func(int) (err error) {
				if item, at := monthly(random.IntN(600)); random.IntN(2) == 0 {
					_, err = writer.Add(r.ctx, r.product, Tags, item, []string{"wide", fmt.Sprint("t", random.IntN(5))}, millis(at))
				} else {
					_, err = writer.DeleteItem(r.ctx, r.product, item)
				}
				return err
			})()
		}
		for range 3 {
			require.Empty(r.t, r.verify(false).Problems)
		}
		r.raw("ZINCRBY", tagOfKey(r.key("dt:wide"))+"ct", "-1", "wide")
		require.Len(r.t, r.verify(true).Problems, 1)
		require.Empty(r.t, r.verify(false).Problems)
	})
}

func TestAnEditedCursorCannotMakeARepairLowerTheLinkTotal(t *testing.T) {
	onPartitions(t, []int{1}, func(r *rig) {
		r.fill("a", 7, byIndex)
		var refused error
		for cursor := ""; refused == nil; {
			var step VerifyStep
			if step, refused = r.VerifyStep(r.ctx, r.product, cursor, true); step.Next == "" {
				break
			}
			state, err := base64.RawURLEncoding.DecodeString(step.Next)
			require.NoError(r.t, err)
			cursor = base64.RawURLEncoding.EncodeToString([]byte(strings.ReplaceAll(string(state), `"t":7`, `"t":0`)))
		}
		links, err := r.LinkCount(r.ctx, r.product)
		require.NoError(r.t, err)
		require.EqualValues(r.t, 7, links)
		requireCode(r.t, problem.BadInput, "cursor", refused)
	})
}

// apart returns a tag that lives in another partition than an item, with both hash tags.
func (r *rig) apart(item string) (tag, source, target string) {
	for i := 0; source == target; i++ {
		tag = fmt.Sprint("tag", i)
		r.add(item, 1, tag)
		source, target = tagOfKey(r.key("it:"+item)), tagOfKey(r.key("lt:"+tag))
		r.remove(item, tag)
	}
	require.Eventually(r.t, func() bool { return len(r.keys("out*")) == 0 }, time.Minute, 5*time.Millisecond)
	return tag, source, target
}

// halfDone makes a write's second script fail, as if its gateway had died before it.
func (r *rig) halfDone(target string, write func() error) {
	saved, err := r.raw("HGETALL", target+"meta").AsStrSlice()
	require.NoError(r.t, err)
	r.raw("SET", target+"meta", "in the way")
	require.Error(r.t, write())
	r.raw("DEL", target+"meta")
	r.raw("HSET", target+"meta", saved...)
}

func TestWhatADeadGatewayLeftIsDeliveredByARetryOrByTheSweeper(t *testing.T) {
	onPartitions(t, []int{5}, func(r *rig) {
		tag, _, target := r.apart("p1")
		add := func() error {
			_, err := r.Add(r.ctx, r.product, Tags, "p1", []string{tag}, nil)
			return err
		}
		clearItem := func() error {
			_, err := r.DeleteItem(r.ctx, r.product, "p1")
			return err
		}
		for want, write := range []func() error{add, clearItem} {
			r.halfDone(target, write)
			require.NoError(r.t, write())
			require.Equal(r.t, 1-want, r.count(Tags, tag), "a retry that changes nothing still delivers")
		}

		r.halfDone(target, add)
		r.start()
		require.Eventually(r.t, func() bool { return len(r.keys("out*")) == 0 }, time.Minute, 20*time.Millisecond)
		require.Equal(r.t, VerifyStep{Links: 1}, r.verify(false))
	})
}

func TestAPartitionThatLostWritesIsNoticedAndRepaired(t *testing.T) {
	onPartitions(t, []int{5}, func(r *rig) {
		tag, source, _ := r.apart("p1")
		saved, err := r.raw("HGETALL", source+"meta").AsStrSlice()
		require.NoError(r.t, err)
		r.add("p1", june, tag)
		r.fill(tag, 200, func(i int) (string, int64) { return fmt.Sprint("kept", i), 1 })
		// The source falls back to before that add, which the target has applied.
		r.raw("DEL", r.key("it:p1"))
		r.raw("HSET", source+"meta", saved...)

		r.add("p1", 5, tag)
		require.Len(r.t, r.list(tag), 202)
		r.start()
		require.Eventually(r.t, func() bool { return r.count(Tags, tag) == 201 }, time.Minute, 20*time.Millisecond)
		require.Equal(r.t, ItemEdge{At: 5, Item: "p1"}, r.list(tag)[0])
	})
}
