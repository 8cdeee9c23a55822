-- Gives each item that has an old tag the new one too, at the earlier of their
-- times. Quotas do not apply: the old link goes next.
-- Args:    those of lib/source, old tag, new tag, item ids...
-- Replies: those of lib/source
-- Cost:    linear in items
-- Repeat:  changes nothing
local old, new = ARGV[4], ARGV[5]

await(new)
for i = 6, #ARGV do
  local item = ARGV[i]
  local key = itemKey('t', item)
  local oldAt, newAt = call('ZSCORE', key, old), call('ZSCORE', key, new)
  if oldAt and (not newAt or tonumber(oldAt) < tonumber(newAt)) then
    meta.links.t = meta.links.t + call('ZADD', key, oldAt, new)
    meta.writes = meta.writes + 1
    if newAt then send('-', 't', new, item, newAt) end
    send('+', 't', new, item, oldAt)
  end
end
return commit({})
