-- The partition's totals, read once and written once. Needs: keys.
local meta
do
  local stored = call('HMGET', metaKey, 'version', 'links:t', 'links:u', 'writes', 'edits', 'recounting')
  meta = {
    version = stored[1] or '0',
    links = {t = tonumber(stored[2] or 0), u = tonumber(stored[3] or 0)}, -- on this partition's items
    writes = tonumber(stored[4] or 0), -- rises when an item changes, so that verify can tell a quiet partition
    edits = tonumber(stored[5] or 0), -- rises when a tag's count changes, for the suggestion builder
    recounting = stored[6], -- the relation and name of a long list that is being recounted
  }
end

local function saveMeta()
  call('HSET', metaKey, 'version', meta.version, 'links:t', meta.links.t, 'links:u', meta.links.u,
    'writes', meta.writes, 'edits', meta.edits)
end

