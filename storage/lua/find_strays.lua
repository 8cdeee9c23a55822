-- Finds the links of a short list or shard that the directory would not look for there.
-- Args:    the key, relation, name, '1' to remove them
-- Replies: {item, time, ...}
-- Cost:    constant for a sound key, else linear in its links
-- Repeat:  finds none after removing them
local key, list, repair = ARGV[1], newList(ARGV[2], ARGV[3]), ARGV[4] == '1'

if call('EXISTS', key) == 0 then return {} end
if locate(list, placeAtRank(key, '0')) == key and locate(list, placeAtRank(key, '-1')) == key then return {} end

local strays, links = {}, call('ZRANGE', key, '0', '-1', 'WITHSCORES')
for i = 1, #links, 2 do
  if locate(list, placeOf(links[i + 1], links[i])) ~= key then
    strays[#strays + 1] = links[i]
    strays[#strays + 1] = links[i + 1]
    if repair then call('ZREM', key, links[i]) end
  end
end
return strays
