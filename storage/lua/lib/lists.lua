-- Changes the by-name copy of links, with its counts: for a change made in this
-- partition and for one delivered from another. Needs: meta, shards.
local lists, changedLists = {t = {}, u = {}}, {}

local function listOf(relation, name)
  local list = lists[relation][name]
  if not list then
    list = newList(relation, name)
    lists[relation][name] = list
    changedLists[#changedLists + 1] = list
  end
  return list
end

local function count(list, place, change)
  list.change = list.change + change
  -- A recount that has passed this place would not see the change.
  if meta.recounting and meta.recounting == list.relation .. list.name
    and before(place, call('HGET', metaKey, 'recountAt')) then
    call('HINCRBY', metaKey, 'recountSum', change)
  end
end

local function addToList(list, at, item)
  local place = placeOf(at, item)
  local key, entry = locate(list, place)
  if list.short then
    if call('ZCARD', key) >= shardSize then
      shardByMonth(list)
      return addToList(list, at, item)
    end
  else
    local month = monthOf(at)
    if not entry or tonumber(string.sub(entry, 1, 13)) < month then
      key = openMonth(list, month)
    elseif call('ZCARD', key) >= shardSize then
      key = makeRoom(list, key, entry, place)
    end
  end
  count(list, place, call('ZADD', key, at, item))
end

local function removeFromList(list, at, item)
  local place = placeOf(at, item)
  local key, entry = locate(list, place)
  if not key or call('ZREM', key, item) == 0 then return end
  if entry and call('EXISTS', key) == 0 then call('ZREM', list.directory, entry) end
  count(list, place, -1)
end

-- The actions: + adds, - removes; y and n record a doubt unless the link is, or is not, there.
local function apply(action, relation, name, item, at, doubt)
  local list = listOf(relation, name)
  if action == '+' then
    addToList(list, at, item)
  elseif action == '-' then
    removeFromList(list, at, item)
  elseif (holds(list, at, item) and 'y' or 'n') ~= action then
    call('SADD', doubtsKey, doubt)
  end
end

-- Counts are kept negative, so that one ascending order is most used first, ties by name.
local function saveCounts()
  local keys = {t = countsKey('t'), u = countsKey('u')}
  for _, list in ipairs(changedLists) do
    if list.change ~= 0 then
      local key = keys[list.relation]
      -- Redis formats a Lua number slowly, and nearly every change is +1.
      local score = call('ZINCRBY', key, list.change == 1 and '-1' or -list.change, list.name)
      if tonumber(score) >= 0 then call('ZREM', key, list.name) end
      if list.relation == 't' then meta.edits = meta.edits + 1 end
    end
  end
end

