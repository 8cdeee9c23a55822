package main

import (
	"context"
	_ "embed"
	"encoding/csv"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/redis/rueidis"
)

// The textbook layout:
//
//	{bench}item:<id>           set   the item's tags
//	{bench}tag:<month>:<name>  zset  item ids, scored by time
//	{bench}months:<name>       hash  month -> how many items it has
//	{bench}counts              zset  tags, scored by item count
//	{bench}prefix:<text>       zset  tags, scored by minus their count; built once
type store struct{ redis rueidis.Client }

//go:embed add.lua
var addSource string

var addScript = rueidis.NewLuaScript(addSource)

func addArgs(item string, at time.Time, tags ...string) []string {
	return append([]string{item, strconv.FormatInt(at.UnixMilli(), 10), at.UTC().Format("200601")}, tags...)
}

func (s store) tagsOf(ctx context.Context, item string) ([]string, error) {
	return s.redis.Do(ctx, s.redis.B().Smembers().Key("{bench}item:"+item).Build()).AsStrSlice()
}

func (s store) suggest(ctx context.Context, prefix string, n int) ([]rueidis.ZScore, error) {
	cmd := s.redis.B().Zrange().Key("{bench}prefix:" + prefix).Min("0").Max(strconv.Itoa(n - 1)).Withscores().Build()
	return s.redis.Do(ctx, cmd).AsZScores()
}

// newest reads just the months that it needs, in one pipeline.
func (s store) newest(ctx context.Context, tag string, n int) ([]rueidis.ZScore, error) {
	sizes, err := s.redis.Do(ctx, s.redis.B().Hgetall().Key("{bench}months:"+tag).Build()).AsIntMap()
	if err != nil {
		return nil, err
	}
	var cmds rueidis.Commands
	for _, month := range slices.Backward(slices.Sorted(maps.Keys(sizes))) {
		if n <= 0 {
			break
		}
		cmds = append(cmds, s.redis.B().Zrevrange().Key("{bench}tag:"+month+":"+tag).Start(0).Stop(int64(n-1)).Withscores().Build())
		n -= int(sizes[month])
	}
	var links []rueidis.ZScore
	for _, reply := range s.redis.DoMulti(ctx, cmds...) {
		month, err := reply.AsZScores()
		if err != nil {
			return nil, err
		}
		links = append(links, month...)
	}
	return links, nil
}

func (s store) loadLinks(ctx context.Context, file io.Reader) error {
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(rows[1:], 5000) {
		calls := make([]rueidis.LuaExec, len(batch))
		for i, row := range batch {
			at, err := time.Parse(time.RFC3339, row[2])
			if err != nil {
				return err
			}
			calls[i].Args = addArgs(row[0], at, row[1])
		}
		if err := allErrors(addScript.ExecMulti(ctx, s.redis, calls...)); err != nil {
			return err
		}
	}
	return nil
}

func (s store) buildPrefixes(ctx context.Context) error {
	tags, err := s.redis.Do(ctx, s.redis.B().Zrange().Key("{bench}counts").Min("0").Max("-1").Withscores().Build()).AsZScores()
	if err != nil {
		return err
	}
	var cmds rueidis.Commands
	for _, tag := range tags {
		for i := range tag.Member {
			cmds = append(cmds, s.redis.B().Zadd().Key("{bench}prefix:"+tag.Member[:i+1]).ScoreMember().ScoreMember(-tag.Score, tag.Member).Build())
		}
	}
	return allErrors(s.redis.DoMulti(ctx, cmds...))
}

func allErrors(replies []rueidis.RedisResult) (err error) {
	for _, reply := range replies {
		err = errors.Join(err, reply.Error())
	}
	return err
}
