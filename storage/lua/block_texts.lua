-- Adds texts to the block list, or takes them off it.
-- Args:    born, '1' to block, the most that the list may hold, texts...
-- Replies: {"ok", for each text "changed", "same" or "full"} or {"closed"}
-- Cost:    linear in texts
-- Repeat:  changes nothing
local born, blocking, most = ARGV[1], ARGV[2] == '1', tonumber(ARGV[3])

if closed(born) then return {'closed'} end
pastMaxmemory()
touch()
local room, answer, changed = most - call('HLEN', blockedKey), {'ok'}, false
for i = 4, #ARGV do
  local outcome = 'changed'
  if (call('HEXISTS', blockedKey, ARGV[i]) == 1) == blocking then
    outcome = 'same'
  elseif not blocking then
    call('HDEL', blockedKey, ARGV[i])
  elseif room > 0 then
    room = room - call('HSET', blockedKey, ARGV[i], '1')
  else
    outcome = 'full'
  end
  answer[#answer + 1], changed = outcome, changed or outcome == 'changed'
end
if changed then
  call('HSET', suggestKey, 'born', born, 'blocked', whole(nextVersion(call('HGET', suggestKey, 'blocked'))))
end
return answer
