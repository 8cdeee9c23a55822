-- Takes one step in the making of a snapshot. A draft's version is also its
-- lease: only "claim" needs none, and every step but the last two renews it.
-- Args:    born, kind, milliseconds of lease, step, version, then by step:
--            claim    (version is the live one that the draft will replace)
--            renew
--            piece    its number, its bytes
--            publish  the number of pieces, the snapshot's description
--            abandon
-- Replies: {"ok", the draft's version}, {"stale"} or {"closed"}
-- Cost:    linear in the bytes of one piece, or in the number of pieces dropped
-- Repeat:  is stale, or renews the lease
local born, kind, lease, step, version = ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4], ARGV[5]
local liveField, piecesField, aboutField = kind .. ':version', kind .. ':pieces', kind .. ':about'
local draftField, draftedField, untilField = kind .. ':draft', kind .. ':drafted', kind .. ':until'

if closed(born) then return {'closed'} end
local state = call('HMGET', suggestKey, liveField, piecesField, draftField, draftedField, untilField)
local live, pieces, draft, drafted = state[1] or '0', tonumber(state[2] or 0), state[3], tonumber(state[4] or 0)

local function drop(of, count)
  for piece = 0, count - 1 do call('UNLINK', pieceKey(kind, of, whole(piece))) end
end

if step == 'claim' then
  if live ~= version or tonumber(state[5] or 0) > clock() then return {'stale'} end
  drop(draft, drafted)
  version, drafted = whole(nextVersion(draft or live)), 0
elseif draft ~= version then
  return {'stale'}
elseif step == 'piece' then
  call('SET', pieceKey(kind, version, ARGV[6]), ARGV[7])
  drafted = math.max(drafted, tonumber(ARGV[6]) + 1)
elseif step == 'abandon' then
  drop(draft, drafted)
  call('HDEL', suggestKey, draftField, draftedField, untilField)
  return {'ok', version}
elseif step == 'publish' then
  if drafted ~= tonumber(ARGV[6]) then return {'stale'} end
  call('HDEL', suggestKey, draftField, draftedField, untilField)
  call('HSET', suggestKey, liveField, version, piecesField, ARGV[6], aboutField, ARGV[7])
  drop(live, pieces)
  return {'ok', version}
end
call('HSET', suggestKey, 'born', born, draftField, version, draftedField, whole(drafted), untilField, whole(clock() + lease))
return {'ok', version}
