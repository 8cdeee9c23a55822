-- Drops the outbox entries that their targets have.
-- Args:    target partition and last delivered id in turn
-- Replies: "ok"
-- Cost:    linear in entries dropped
-- Repeat:  changes nothing
for i = 1, #ARGV, 2 do
  local target, delivered = ARGV[i], ARGV[i + 1]
  local key = outboxKey(target)
  local last = call('HGET', outboxesKey, target)
  if last and tonumber(last) <= tonumber(delivered) then
    call('DEL', key, removalsKey(target))
    call('HDEL', outboxesKey, target)
  elseif last then
    local head = call('LINDEX', key, '0')
    while head and tonumber(string.match(head, '^%d+')) <= tonumber(delivered) do
      call('LPOP', key)
      head = call('LINDEX', key, '0')
    end
    call('ZREMRANGEBYSCORE', removalsKey(target), '-inf', delivered)
  end
end
return 'ok'
