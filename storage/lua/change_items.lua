-- Adds, removes or sets names on items, in both directions. Each edit is all or nothing.
-- Args:    those of lib/source, most names on an item, most links here ('0' for any number),
--          JSON of edits, each {mode, relation, item, name, time, name, time, ...} for another item,
--          JSON of tag -> the tags being merged into it ('' if none)
-- Replies: those of lib/source, with for each edit {marks, removed names...}, where marks has a
--          1 for each name added and a 0 for each other, or is "item_full" or "product_full";
--          {"unplaced", names...} if a set would remove names whose partition it was not told
-- Cost:    linear in names
-- Repeat:  changes nothing
local mostNames, mostLinks = tonumber(ARGV[4]), tonumber(ARGV[5])
local edits = cjson.decode(ARGV[6])
local none = {}
local merging = ARGV[7] ~= '' and cjson.decode(ARGV[7]) or none

local mergesInto = {}
for tag, formers in pairs(merging) do
  for _, former in ipairs(formers) do mergesInto[former] = tag end
end

local function standsFor(relation, name) return relation == 't' and mergesInto[name] or name end

-- Thousands of tags may be merging into one, so this goes through the shorter
-- list: theirs, or the item's.
local function has(key, size, relation, name)
  if call('ZSCORE', key, name) then return true end
  local formers = relation == 't' and merging[name] or none
  if #formers > size then
    for _, held in ipairs(call('ZRANGE', key, '0', '-1')) do
      if mergesInto[held] == name then return true end
    end
    return false
  end
  for _, former in ipairs(formers) do
    if call('ZSCORE', key, former) then return true end
  end
  return false
end

-- Returns the links that an edit removes, as name and time in turn.
local function leaving(edit, key)
  local links = {}
  if edit[1] == 'remove' then
    for i = 4, #edit, 2 do
      local at = call('ZSCORE', key, edit[i])
      if at then
        links[#links + 1] = edit[i]
        links[#links + 1] = at
      end
    end
    return links
  end
  local kept = {}
  for i = 4, #edit, 2 do kept[edit[i]] = true end
  local all = call('ZRANGE', key, '0', '-1', 'WITHSCORES')
  for i = 1, #all, 2 do
    if not kept[standsFor(edit[2], all[i])] then
      links[#links + 1] = all[i]
      links[#links + 1] = all[i + 1]
    end
  end
  return links
end

local unplaced, keys = {'unplaced'}, {}
for e, edit in ipairs(edits) do
  keys[e] = itemKey(edit[2], edit[3])
  if edit[1] ~= 'add' then
    edit.leaving = leaving(edit, keys[e])
    for i = 1, #edit.leaving, 2 do
      if places and not places[edit.leaving[i]] then unplaced[#unplaced + 1] = edit.leaving[i] end
    end
  end
end
if #unplaced > 1 then return unplaced end

-- An import's items are mostly new, and one call shows that for all of them.
local allNew = #edits > 2 and edits[1][1] == 'add' and call('EXISTS', unpack(keys)) == 0

local function change(edit, key)
  local mode, relation, item, gone = edit[1], edit[2], edit[3], edit.leaving or none
  local size = (allNew or mode == 'remove') and 0 or call('ZCARD', key) -- only adding needs it
  local marks, new, n = {}, {}, 0
  for i = 4, #edit, 2 do
    if places then await(edit[i]) end
    if mode == 'remove' or (size > 0 and has(key, size, relation, edit[i])) then
      marks[i / 2 - 1] = '0'
    else
      marks[i / 2 - 1] = '1'
      new[n + 1], new[n + 2] = edit[i + 1], edit[i]
      n = n + 2
    end
  end

  local growth = (n - #gone) / 2
  if n > 0 and size + growth > mostNames then return {'item_full'} end
  if growth > 0 and mostLinks > 0 and meta.links[relation] + growth > mostLinks then return {'product_full'} end
  meta.links[relation] = meta.links[relation] + growth
  if n + #gone > 0 then meta.writes = meta.writes + 1 end
  if mode == 'set' then awaitRemovals(relation, item) end

  -- Adding comes first: a full Redis refuses only a script's first write.
  if n > 0 then call('ZADD', key, unpack(new)) end
  for i = 1, n, 2 do send('+', relation, new[i + 1], item, new[i]) end
  local result = {table.concat(marks)}
  for i = 1, #gone, 2 do
    call('ZREM', key, gone[i])
    send('-', relation, gone[i], item, gone[i + 1])
    result[#result + 1] = gone[i]
  end
  return result
end

local results = {}
for i, edit in ipairs(edits) do results[i] = change(edit, keys[i]) end
return commit(results)
