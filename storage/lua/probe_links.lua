-- Asks each link's list whether it agrees with the item. The question travels
-- behind every earlier change to that link, so live writes cannot fool it.
-- Args:    those of lib/source, '1' to repair too,
--          JSON of links, each {relation, name, item, time seen, doubt to record if it is wrong}
-- Replies: those of lib/source
-- Cost:    linear in links
-- Repeat:  changes nothing
local repair = ARGV[4] == '1'

for _, link in ipairs(cjson.decode(ARGV[5])) do
  local relation, name, item, seen, doubt = unpack(link)
  local at = call('ZSCORE', itemKey(relation, item), name)
  if at ~= seen then send('n', relation, name, item, seen, doubt) end
  if at then send('y', relation, name, item, at, doubt) end
  if repair and at ~= seen then send('-', relation, name, item, seen) end
  if repair and at then send('+', relation, name, item, at) end
end
return commit({})
