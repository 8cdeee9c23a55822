-- The keys that scripts find for themselves; docs/architecture.md lists them all.
local call, format, tonumber, unpack = redis.call, string.format, tonumber, unpack -- locals are quicker
local prefix = KEYS[1]
local metaKey = prefix .. 'meta'
local outboxesKey = prefix .. 'outboxes'
local doubtsKey = prefix .. 'doubts'

local function itemKey(relation, item) return prefix .. 'i' .. relation .. ':' .. item end
local function shortListKey(relation, name) return prefix .. 'l' .. relation .. ':' .. name end
local function directoryKey(relation, name) return prefix .. 'd' .. relation .. ':' .. name end
local function shardKey(relation, label, name) return prefix .. 's' .. relation .. ':' .. label .. ':' .. name end
local function countsKey(relation) return prefix .. 'c' .. relation end
local function outboxKey(target) return prefix .. 'out:' .. target end
local function removalsKey(target) return prefix .. 'removals:' .. target end

