-- The keys of searches and suggestions, and the clock. Needs: keys.
local searchLogKey = prefix .. 'searchlog'
local searchStateKey = prefix .. 'searchstate'
local searchesKey = prefix .. 'searches'
local searchRanksKey = prefix .. 'searchranks'
local searchAgesKey = prefix .. 'searchages'
local suggestKey = prefix .. 'suggest'
local blockedKey = prefix .. 'blocked'

local function pieceKey(kind, version, piece) return prefix .. 'piece:' .. kind .. ':' .. version .. ':' .. piece end

-- Unix milliseconds.
local function clock()
  local time = call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

-- Returns a version above last. One that a failover lost is not used again.
local function nextVersion(last) return math.max(tonumber(last or 0) + 1, clock()) end
