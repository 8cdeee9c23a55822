-- Links an item to tags, in both directions, and keeps the counts.
-- Args:    item id, time, month, tags...
-- Replies: the tags that were new on the item
local item, at, month = ARGV[1], ARGV[2], ARGV[3]
local added = {}
for i = 4, #ARGV do
  local tag = ARGV[i]
  if redis.call('SADD', '{bench}item:' .. item, tag) == 1 then
    redis.call('ZADD', '{bench}tag:' .. month .. ':' .. tag, at, item)
    redis.call('HINCRBY', '{bench}months:' .. tag, month, 1)
    redis.call('ZINCRBY', '{bench}counts', 1, tag)
    added[#added + 1] = tag
  end
end
return added
