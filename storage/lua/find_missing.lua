-- Says which links their lists lack. Changes may be on their way, so each is only a suspect.
-- Args:    JSON of links, each {relation, name, item, time}
-- Replies: the indexes of those missing, from 0
-- Cost:    linear in links
-- Repeat:  writes nothing
local missing = {}
for i, link in ipairs(cjson.decode(ARGV[1])) do
  if not holds(newList(link[1], link[2]), link[4], link[3]) then missing[#missing + 1] = i - 1 end
end
return missing
