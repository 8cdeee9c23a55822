-- Replaces the records of searches, if none has changed since it was read. With
-- a stretch of the log, it moves the checkpoint over that in the same step.
-- Args:    born, '1' if a public search changes, the ids of the stretch's first and
--          last entries or '' and '', who counted it, then for each search:
--          text, the stamp that was read, new record or '' to drop it, rank, oldest hour
-- Replies: {"ok", searches held}, {"stale"} or {"closed"}
-- Cost:    searches times the logarithm of those held
-- Repeat:  is stale, or changes nothing
local born, public, firstID, lastID, counter = ARGV[1], ARGV[2] == '1', ARGV[3], ARGV[4], ARGV[5]
local first, stride, stampSize = 6, 5, 8

if closed(born) then return {'closed'} end
-- Counted entries are trimmed, so the stretch must start the log. Its last entry
-- may be missing after a failover.
local function firstFrom(id) return (call('XRANGE', searchLogKey, id, '+', 'COUNT', '1')[1] or {})[1] end
if firstID ~= '' and (firstFrom('-') ~= firstID or firstFrom(lastID) ~= lastID) then return {'stale'} end

local texts = {}
for i = first, #ARGV, stride do texts[#texts + 1] = ARGV[i] end
local stored = call('HMGET', searchesKey, unpack(texts))
local dropped, records, ranks, ages = {}, {}, {}, {}
for n, text in ipairs(texts) do
  local i = first + (n - 1) * stride
  if string.sub(stored[n] or '', 1, stampSize) ~= ARGV[i + 1] then return {'stale'} end
  if ARGV[i + 2] == '' then
    dropped[#dropped + 1] = text
  else
    local at = #records
    records[at + 1], records[at + 2] = text, ARGV[i + 2]
    ranks[at + 1], ranks[at + 2] = ARGV[i + 3], text
    ages[at + 1], ages[at + 2] = ARGV[i + 4], text
  end
end

-- What frees memory comes first, so that it still runs on a full Redis.
if firstID ~= '' then
  local counted = string.match(lastID, '^%d+')
  call('XTRIM', searchLogKey, 'MAXLEN', whole(tonumber(call('HGET', searchStateKey, 'logged')) - tonumber(counted)))
  call('HSET', searchStateKey, 'counted', counted, 'counter', counter, 'countedAt', whole(clock()))
end
if #dropped > 0 then
  call('HDEL', searchesKey, unpack(dropped))
  call('ZREM', searchRanksKey, unpack(dropped))
  call('ZREM', searchAgesKey, unpack(dropped))
end
if #records > 0 then
  call('HSET', searchesKey, unpack(records))
  call('ZADD', searchRanksKey, unpack(ranks))
  call('ZADD', searchAgesKey, unpack(ages))
end
local held = call('HLEN', searchesKey)
call('HSET', searchStateKey, 'held', whole(held))
if public then call('HINCRBY', searchStateKey, 'revision', '1') end
return {'ok', whole(held)}
