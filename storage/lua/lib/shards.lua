-- Finds and makes the sorted sets that hold a name's list. Needs: keys, partition, order.
--
-- A list is one short set until it passes shardSize, and from then until it is
-- empty a directory of shards. A directory entry is the shard's lowest possible
-- place, then \1, then its label; ids hold no control characters.
--
-- Readers rely on this: a label is never used twice, and a shard that gives
-- links away gets a new one. So a shard that still exists has lost no link but
-- by removal.
local shardSize = 128 -- Redis packs a sorted set flat up to here

local function newList(relation, name)
  return {relation = relation, name = name, directory = directoryKey(relation, name)}
end

local function boundOf(entry) return string.sub(entry, 1, string.find(entry, '\1', 14, true) - 1) end
local function timeOf(entry) return tonumber(string.sub(entry, 1, 13)) end
local function labelOf(entry) return string.sub(entry, string.find(entry, '\1', 14, true) + 1) end
local function keyOf(list, entry) return shardKey(list.relation, labelOf(entry), list.name) end

local function entryAt(directory, place)
  return call('ZREVRANGEBYLEX', directory, '[' .. place .. '\2', '-', 'LIMIT', '0', '1')[1]
end

-- Returns the key that would hold a place, and for a shard its entry. Returns
-- nothing for a place below every shard.
local function locate(list, place)
  if not list.short then
    local entry = entryAt(list.directory, place)
    if entry then return keyOf(list, entry), entry end
    if call('EXISTS', list.directory) == 1 then return nil end
    list.short = shortListKey(list.relation, list.name)
  end
  return list.short
end

local function holds(list, at, item)
  local key = locate(list, placeOf(at, item))
  return key and call('ZSCORE', key, item) == at
end

-- Enters a shard in the directory and returns its key; the caller fills it.
local function openShard(list, bound)
  local _, year, month = monthOfDay(dayOf(timeOf(bound)))
  local label = format('%d-%02d.%d', year, month, call('HINCRBY', metaKey, 'serial', '1'))
  call('ZADD', list.directory, '0', bound .. '\1' .. label)
  return shardKey(list.relation, label, list.name)
end

local function openMonth(list, start) return openShard(list, placeOf(whole(start), '')) end

local function shardByMonth(list)
  local short, first = list.short, 0
  list.short = nil
  local size = call('ZCARD', short)
  while first < size do
    local start = monthOf(tonumber(call('ZRANGE', short, first, first, 'WITHSCORES')[2]))
    local nextMonth = monthOf(start + 31 * 86400000)
    first = first + call('ZRANGESTORE', openMonth(list, start), short, whole(start), '(' .. whole(nextMonth), 'BYSCORE')
  end
  call('DEL', short)
end

local function placeAtRank(key, rank)
  local link = call('ZRANGE', key, rank, rank, 'WITHSCORES')
  return placeOf(link[2], link[1])
end

-- Returns the key in which a place finds room, given its full shard. A place
-- beyond either end opens a shard for the whole gap, so that links that arrive
-- in order, or in reverse, leave full shards behind.
local function makeRoom(list, key, entry, place)
  local last = placeAtRank(key, '-1')
  if before(last, place) then return openShard(list, last .. '\3') end

  local first = placeAtRank(key, '0')
  call('ZREM', list.directory, entry)
  if before(place, first) then
    call('ZADD', list.directory, '0', first .. '\1' .. labelOf(entry))
    return openShard(list, boundOf(entry))
  end

  -- Writers that race arrive nearly in order: cut close to the end they write at.
  local cut = call('ZCOUNT', key, '-inf', string.sub(place, 1, 13))
  if cut >= shardSize or cut < 1 or (cut > shardSize / 8 and cut < shardSize * 7 / 8) then cut = shardSize / 2 end
  local bound = placeAtRank(key, cut)
  local lower, upper = openShard(list, boundOf(entry)), openShard(list, bound)
  call('ZRANGESTORE', upper, key, cut, '-1')
  call('ZREMRANGEBYRANK', key, cut, '-1')
  call('RENAME', key, lower)
  return before(place, bound) and lower or upper
end

