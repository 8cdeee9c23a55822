-- What every script that writes in a partition needs. Needs: keys.

-- Spells a whole number in full. Redis's Lua would write 16 digits with an exponent.
local function whole(n) return string.format('%.0f', n) end

-- Tells whether the product born at that version has been deleted.
local function closed(born)
  return tonumber(call('HGET', metaKey, 'floor') or 0) > tonumber(born)
end

-- WAIT confirms only what its own connection wrote, so a script that changed
-- nothing, but vouches for what it read, writes this.
local function touch() call('HINCRBY', metaKey, 'touched', '1') end

-- A script that has written once runs on past maxmemory, and removing nothing
-- counts. For the small writes by which an operator frees memory.
local function pastMaxmemory() call('ZREM', KEYS[2], '') end

