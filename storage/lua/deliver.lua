-- Applies outbox entries from other partitions, each exactly once and in order.
-- Senders start at the head of the outbox, so an entry that does not follow the
-- last one applied means that one side lost writes: it is applied all the same,
-- and the partition is marked for repair.
-- Args:    version at the product's birth, then source partition and entry in turn
-- Replies: "ok"
-- Cost:    linear in changes
-- Repeat:  changes nothing
local born = ARGV[1]
if closed(born) then return 'ok' end

local applied, damaged = {}, false
for i = 2, #ARGV, 2 do
  local field, entry = 'applied:' .. ARGV[i], ARGV[i + 1]
  local _, header, id, previous = string.find(entry, '^(%d+) (%d+) ')
  local last = applied[field] or call('HGET', metaKey, field) or '0'
  if tonumber(id) > tonumber(last) then
    damaged = damaged or previous ~= last
    for _, change in ipairs(cjson.decode(string.sub(entry, header + 1))) do apply(unpack(change)) end
    last = id
  end
  applied[field] = last
end

saveLists()
for field, last in pairs(applied) do call('HSET', metaKey, field, last) end
if damaged then call('HSET', metaKey, 'damaged', '1') end
saveMeta()
return 'ok'
