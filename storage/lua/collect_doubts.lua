-- Takes the answers to probe_links out of a partition.
-- Args:    doubts...
-- Replies: for each, 1 if it was recorded, else 0
-- Cost:    linear in doubts
-- Repeat:  finds none
local found = {}
for i, doubt in ipairs(ARGV) do found[i] = call('SREM', doubtsKey, doubt) end
return found
