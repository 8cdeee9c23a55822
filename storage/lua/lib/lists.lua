-- Changes the by-name copy of links, with its counts: for a change made in this
-- partition and for one delivered from another. Needs: meta, shards.
--
-- A call to Redis costs far more than the work it does, so each name's adds are
-- gathered, and usually written by one ZADD.
local gathered, gatheredNames = {t = {}, u = {}}, {t = {}, u = {}} -- name -> time and item in turn
local countsKeys = {t = countsKey('t'), u = countsKey('u')}

-- Returns the new count. Counts are kept negative, so that one ascending order is
-- most used first, ties by name.
local function addToCount(relation, name, change)
  -- Redis formats a Lua number slowly, and nearly every change is +1.
  local count = -tonumber(call('ZINCRBY', countsKeys[relation], change == 1 and '-1' or -change, name))
  if count <= 0 then call('ZREM', countsKeys[relation], name) end
  if relation == 't' then meta.edits = meta.edits + 1 end
  return count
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
    local month = monthOf(at)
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

-- Returns the one key that all the adds belong in, if there is one and it has room.
-- The count only says where to look first.
local function keyWithRoom(relation, name, adds, count)
  local room = shardSize - #adds / 2
  if count <= shardSize then
    local key = shortListKey(relation, name)
    local size = call('ZCARD', key)
    if size > 0 or call('EXISTS', directoryKey(relation, name)) == 0 then return size <= room and key end
  end
  local first, last = tonumber(adds[1]), adds[1]
  for i = 3, #adds, 2 do
    local at = tonumber(adds[i])
    if at < first then first = at elseif at > tonumber(last) then last = adds[i] end
  end
  -- For several links, \255 stands above every id of their last millisecond.
  local entry = entryAt(directoryKey(relation, name), placeOf(last, #adds == 2 and adds[2] or '\255'))
  if not entry or timeOf(entry) < monthOf(last) then return nil end
  if #adds > 2 and timeOf(entry) >= first then return nil end
  local key = shardKey(relation, labelOf(entry), name)
  return call('ZCARD', key) <= room and key
end

local function writeAdds(relation, name)
  local adds = gathered[relation][name]
  if not adds then return end
  gathered[relation][name] = nil
  local expected, added = #adds / 2, 0
  local count = addToCount(relation, name, expected)
  local key = not beingRecounted(relation, name) and keyWithRoom(relation, name, adds, count)
  if key then
    added = call('ZADD', key, unpack(adds))
  else
    local list = newList(relation, name)
    for i = 1, #adds, 2 do added = added + addLink(list, adds[i], adds[i + 1]) end
  end
  if added ~= expected then addToCount(relation, name, added - expected) end -- only a repair adds what is there
end

local function removeLink(list, at, item)
  local place = placeOf(at, item)
  local key, entry = locate(list, place)
  if not key or call('ZREM', key, item) == 0 then return end
  if entry and call('EXISTS', key) == 0 then call('ZREM', list.directory, entry) end
  tellRecount(list, place, -1)
  addToCount(list.relation, list.name, -1)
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
  writeAdds(relation, name)
  local list = newList(relation, name)
  if action == '-' then
    removeLink(list, at, item)
  elseif (holds(list, at, item) and 'y' or 'n') ~= action then
    call('SADD', doubtsKey, doubt)
  end
end

local function saveLists()
  for relation, names in pairs(gatheredNames) do
    for i = 1, #names do writeAdds(relation, names[i]) end
  end
end

