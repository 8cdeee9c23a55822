-- Changes the by-name copy of links, with its counts: for a change made in this
-- partition and for one delivered from another. Needs: meta, shards.
--
-- A call to Redis costs far more than the work it does, so adds are gathered: one
-- ZADD usually writes all of a name's, and one more all the counts. Counts are kept
-- negative, so that one ascending order is most used first, ties by name.
local gathered, gatheredNames = {t = {}, u = {}}, {t = {}, u = {}} -- name -> time and item in turn

local function countChanged(relation)
  if relation == 't' then meta.edits = meta.edits + 1 end
end

local function beingRecounted(relation, name) return meta.recounting and meta.recounting == relation .. name end

-- A recount that has passed a place would not see a change there.
local function tellRecount(list, place, change)
  if beingRecounted(list.relation, list.name) and before(place, call('HGET', metaKey, 'recountAt')) then
    call('HINCRBY', metaKey, 'recountSum', change)
  end
end

-- Returns 1, or 0 if the link was there.
local function addLink(list, at, item)
  local place = placeOf(at, item)
  local key, entry = locate(list, place)
  if list.short then
    if call('ZCARD', key) >= shardSize then
      shardByMonth(list)
      return addLink(list, at, item)
    end
  else
    local month = monthOf(tonumber(at))
    if not entry or timeOf(entry) < month then
      key = openMonth(list, month)
    elseif call('ZCARD', key) >= shardSize then
      key = makeRoom(list, key, entry, place)
    end
  end
  local added = call('ZADD', key, at, item)
  tellRecount(list, place, added)
  return added
end

-- Returns the one shard that all the adds belong in, if there is one and it has room.
local function shardWithRoom(relation, name, adds)
  local n, last = #adds, adds[1]
  local earliest = tonumber(last)
  local latest = earliest
  for i = 3, n, 2 do
    local at = tonumber(adds[i])
    if at < earliest then earliest = at elseif at > latest then latest, last = at, adds[i] end
  end
  -- For several links, \255 stands above every id of their last millisecond.
  local entry = entryAt(directoryKey(relation, name), placeOf(last, n == 2 and adds[2] or '\255'))
  if not entry then return nil end
  local bound = timeOf(entry)
  if bound < monthOf(latest) or (n > 2 and bound >= earliest) then return nil end
  local key = shardKey(relation, labelOf(entry), name)
  return call('ZCARD', key) + n / 2 <= shardSize and key
end

local function writeAdds(relation)
  local names, addsOf = gatheredNames[relation], gathered[relation]
  if not names[1] then return end
  gatheredNames[relation], gathered[relation] = {}, {}

  -- A list with a small count is short, unless it has shrunk.
  local counts, small, directories = call('ZMSCORE', countsKey(relation), unpack(names)), {}, {}
  for i = 1, #names do
    counts[i] = -tonumber(counts[i] or 0)
    small[i] = counts[i] + #addsOf[names[i]] / 2 <= shardSize
    if small[i] then directories[#directories + 1] = directoryKey(relation, names[i]) end
  end
  local noneShrunk = directories[1] and call('EXISTS', unpack(directories)) == 0

  local scores, n = {}, 0
  for i = 1, #names do
    local name, added = names[i], 0
    local adds = addsOf[name]
    local key = small[i] and noneShrunk and shortListKey(relation, name) or shardWithRoom(relation, name, adds)
    if key and not beingRecounted(relation, name) then
      added = call('ZADD', key, unpack(adds))
    else
      local list = newList(relation, name)
      for j = 1, #adds, 2 do added = added + addLink(list, adds[j], adds[j + 1]) end
    end
    if added > 0 then -- only a repair adds what is there
      scores[n + 1], scores[n + 2] = format('%d', -counts[i] - added), name
      n = n + 2
    end
  end
  if n > 0 then
    call('ZADD', countsKey(relation), unpack(scores))
    countChanged(relation)
  end
end

local function removeLink(list, at, item)
  local place = placeOf(at, item)
  local key, entry = locate(list, place)
  if not key or call('ZREM', key, item) == 0 then return end
  if entry and call('EXISTS', key) == 0 then call('ZREM', list.directory, entry) end
  tellRecount(list, place, -1)
  local counts = countsKey(list.relation)
  if tonumber(call('ZINCRBY', counts, '1', list.name)) >= 0 then call('ZREM', counts, list.name) end
  countChanged(list.relation)
end

-- The actions: + adds, - removes; y and n record a doubt unless the link is, or is not, there.
-- saveLists must follow the last.
local function apply(action, relation, name, item, at, doubt)
  if action == '+' then
    local adds = gathered[relation][name]
    if adds then
      local n = #adds
      adds[n + 1], adds[n + 2] = at, item
    else
      local names = gatheredNames[relation]
      gathered[relation][name], names[#names + 1] = {at, item}, name
    end
    return
  end
  if gathered[relation][name] then writeAdds(relation) end
  local list = newList(relation, name)
  if action == '-' then
    removeLink(list, at, item)
  elseif (holds(list, at, item) and 'y' or 'n') ~= action then
    call('SADD', doubtsKey, doubt)
  end
end

local function saveLists()
  writeAdds('t')
  writeAdds('u')
end
