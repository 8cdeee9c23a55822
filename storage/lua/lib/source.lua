-- The frame of a script that changes items: it sends each change to the name's
-- list, directly in this partition and through an outbox to any other.
-- Needs: lists.
-- Args:    catalog version, this partition, JSON of name -> partition ('' if there is only one)
-- Replies: {"stale", version} if the partition has a newer catalog, else what commit returns
local version, here = ARGV[1], ARGV[2]
local places = ARGV[3] ~= '' and cjson.decode(ARGV[3])

if tonumber(version) < tonumber(meta.version) then return {'stale', meta.version} end
meta.version = version

local outgoing, awaited = {}, {}

-- Makes the request wait for all that is on its way to a name's partition.
local function await(name)
  local target = places and places[name]
  if target and target ~= here then
    awaited[target] = true
    return target
  end
end

-- A repeated request no longer knows which names it removed the first time.
local function awaitRemovals(relation, item)
  if not places then return end
  for _, target in ipairs(call('HKEYS', outboxesKey)) do
    if call('ZSCORE', removalsKey(target), relation .. item) then awaited[target] = true end
  end
end

local function send(action, relation, name, item, at, doubt)
  local target = await(name)
  if not target then return apply(action, relation, name, item, at, doubt) end
  outgoing[target] = outgoing[target] or {}
  table.insert(outgoing[target], {action, relation, name, item, at, doubt})
end

-- An entry is "id previous-id changes". Ids follow the clock, in microseconds,
-- so that a partition that lost writes cannot use one twice.
local function appendEntry(target, changes, now)
  local previous = call('HGET', metaKey, 'sent:' .. target) or '0'
  local id = whole(math.max(now, tonumber(previous) + 1))
  call('RPUSH', outboxKey(target), id .. ' ' .. previous .. ' ' .. cjson.encode(changes))
  call('HSET', metaKey, 'sent:' .. target, id)
  call('HSET', outboxesKey, target, id)
  for _, change in ipairs(changes) do
    if change[1] == '-' then call('ZADD', removalsKey(target), id, change[2] .. change[4]) end
  end
  return id
end

-- Returns {"ok", {partition, last entry id, ...}, result}: the outboxes that the
-- caller must drain, and how far, before it acknowledges.
local function commit(result)
  local ends, now = {}, nil
  for target in pairs(awaited) do
    local last
    if outgoing[target] then
      if not now then
        local time = call('TIME')
        now = tonumber(time[1]) * 1000000 + tonumber(time[2])
      end
      last = appendEntry(target, outgoing[target], now)
    else
      last = call('HGET', outboxesKey, target)
    end
    if last then
      ends[#ends + 1] = target
      ends[#ends + 1] = last
    end
  end
  saveLists()
  saveMeta()
  return {'ok', ends, result}
end

