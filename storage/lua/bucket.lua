-- Takes a gateway's spending out of a product's token bucket, which is one
-- second deep, fills by Redis's clock, and can be overdrawn.
-- Args:    gateway id, tokens a second, browsers' share of that, tokens spent,
--          those of them that browsers spent
-- Replies: {tokens left, tokens left for browsers, gateways that share them};
--          tokens in thousandths
-- Cost:    linear in gateways
-- Repeat:  charges again
local gateway, rate = 'gateway:' .. ARGV[1], tonumber(ARGV[2])
local browser_rate = rate * tonumber(ARGV[3])
local spent, browser_spent = tonumber(ARGV[4]), tonumber(ARGV[5])

local key = KEYS[1] .. 'bucket'
local active_ms = 3000
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local stored, gateways = {}, 1
local fields = redis.call('HGETALL', key)
for i = 1, #fields, 2 do
  local field, value = fields[i], tonumber(fields[i + 1])
  if field:sub(1, 8) ~= 'gateway:' then
    stored[field] = value
  elseif now - value > active_ms then
    redis.call('HDEL', key, field)
  elseif field ~= gateway then
    gateways = gateways + 1
  end
end

-- A new quota starts with a full bucket, and without the old one's debts.
local all, browser = rate, browser_rate
if stored.rate == rate then
  local elapsed = math.max(now - stored.at, 0) / 1000
  browser = math.min(stored.browser + elapsed * browser_rate, browser_rate)
  all = math.min(stored.all + elapsed * rate, rate + math.min(browser, 0))
end
all, browser = all - spent, browser - browser_spent

redis.call('HSET', key, 'rate', rate, 'at', now, 'all', all, 'browser', browser, gateway, now)
-- The key goes once it would say no more than "full".
redis.call('PEXPIRE', key, active_ms + math.ceil(math.max(-all / rate, -browser / browser_rate, 0) * 1000))
return {math.floor(all * 1000), math.floor(browser * 1000), gateways}
