-- Runs commands in one slot as one step, if a hash field still has a given value.
-- Args:    the hash, the field, its value ('' for none), JSON of commands
-- Replies: 1, or 0 if the value is another
-- Cost:    that of the commands
-- Repeat:  replies 0 if the commands changed the field
local key, field, expected = ARGV[1], ARGV[2], ARGV[3]
if (call('HGET', key, field) or '') ~= expected then return 0 end

pastMaxmemory()
for _, command in ipairs(cjson.decode(ARGV[4])) do call(unpack(command)) end
return 1
