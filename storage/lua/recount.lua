-- Counts a name's list, and compares that with its stored count. A long list takes
-- several steps, between which writers keep the running sum right (lib/lists); a
-- partition has room for one such recount at a time.
-- Args:    version at the product's birth, relation, name, '1' to repair,
--          step ('short' gives up on a long list, 'first', 'next'), a token for this recount
-- Replies: {"done", empty shards, links counted, stored count}, {"more", empty shards},
--          {"long"}, or {"lost"} if another recount took its room
-- Cost:    linear in shards, up to shardsPerStep
-- Repeat:  'next' goes on; the others start again
local born, list, repair, step, token = ARGV[1], newList(ARGV[2], ARGV[3]), ARGV[4] == '1', ARGV[5], ARGV[6]
local shardsPerStep = 256

if closed(born) then return {'lost'} end
if step == 'short' and call('ZCARD', list.directory) > shardsPerStep then return {'long'} end

local sum, from = 0, '-'
if step == 'next' then
  local running = call('HMGET', metaKey, 'recountToken', 'recountAt', 'recountSum')
  if running[1] ~= token then return {'lost'} end
  local place = running[2]
  sum, from = tonumber(running[3]), '(' .. place .. '\2'
  local key = locate(list, place)
  local links = key and call('ZRANGE', key, '0', '-1', 'WITHSCORES') or {}
  for i = 1, #links, 2 do
    if not before(placeOf(links[i + 1], links[i]), place) then sum = sum + 1 end
  end
elseif call('EXISTS', list.directory) == 0 then
  sum = call('ZCARD', shortListKey(list.relation, list.name))
end

local empty = 0
for i, entry in ipairs(call('ZRANGEBYLEX', list.directory, from, '+', 'LIMIT', '0', shardsPerStep + 1)) do
  if i > shardsPerStep then
    call('HSET', metaKey, 'recounting', list.relation .. list.name, 'recountToken', token,
      'recountAt', boundOf(entry), 'recountSum', sum)
    return {'more', empty}
  end
  local size = call('ZCARD', keyOf(list, entry))
  sum = sum + size
  if size == 0 then
    empty = empty + 1
    if repair then call('ZREM', list.directory, entry) end
  end
end

if step == 'next' then call('HDEL', metaKey, 'recounting', 'recountToken', 'recountAt', 'recountSum') end
local counts = countsKey(list.relation)
local stored = 0 - tonumber(call('ZSCORE', counts, list.name) or 0)
if repair and stored ~= sum then
  if sum == 0 then call('ZREM', counts, list.name) else call('ZADD', counts, -sum, list.name) end
  call('HINCRBY', metaKey, 'edits', '1')
end
return {'done', empty, sum, stored}
