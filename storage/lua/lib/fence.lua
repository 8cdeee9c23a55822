-- Opens every script. The gateway adds a last argument, which this takes away
-- again: the time on Redis's clock, in milliseconds, after which the script
-- must not start. So a write that sat in a stalled node's socket while its
-- sender gave up cannot undo a later one.
do
  local latest = table.remove(ARGV)
  if latest ~= '' then
    local now = redis.call('TIME')
    if now[1] * 1000 + now[2] / 1000 > tonumber(latest) then
      return redis.error_reply('LATE the script arrived after its deadline')
    end
  end
end
