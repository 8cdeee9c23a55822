-- Appends a search to its partition's log.
-- Args:    born, most uncounted entries, text, hash of the user
-- Replies: "ok", "full" or "closed"
-- Cost:    constant
-- Repeat:  logs it again
local born, backlog, text, user = ARGV[1], tonumber(ARGV[2]), ARGV[3], ARGV[4]

if closed(born) then return 'closed' end
local state = call('HMGET', searchStateKey, 'logged', 'counted')
local serial = tonumber(state[1] or 0) + 1
if serial - tonumber(state[2] or 0) > backlog then return 'full' end

call('XADD', searchLogKey, whole(serial) .. '-' .. whole(clock()), user, text)
call('HSET', searchStateKey, 'logged', whole(serial))
return 'ok'
