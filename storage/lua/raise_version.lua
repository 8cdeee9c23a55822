-- Makes a partition refuse writes under an older catalog, and says what it has
-- yet to deliver.
-- Args:    catalog version, '1' if that version deletes the product
-- Replies: {partition, last entry id, ...} for each outbox that is not empty
-- Cost:    linear in partitions
-- Repeat:  changes nothing
local version, closing = ARGV[1], ARGV[2] == '1'

pastMaxmemory()
call('HINCRBY', metaKey, 'writes', '0') -- as touch(), and verify expects the field
if tonumber(version) > tonumber(call('HGET', metaKey, 'version') or 0) then
  call('HSET', metaKey, 'version', version)
end
if closing and not closed(tonumber(version) - 1) then
  -- Only these two fields outlive the product, to keep late writers out.
  call('DEL', metaKey)
  call('HSET', metaKey, 'version', version, 'floor', version)
end
return call('HGETALL', outboxesKey)
