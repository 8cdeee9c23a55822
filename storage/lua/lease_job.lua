-- Takes or renews the lease on a running job, and records its holder's progress.
-- Args:    the job's key, the key of all jobs, job id, worker, '1' to take over a lapsed lease,
--          milliseconds to hold it, milliseconds to keep an ended job, then fields and values to record
-- Replies: the job's fields and values, or {} if it has ended or is another worker's
-- Cost:    constant
-- Repeat:  renews the lease
local key, jobsKey, id, worker, mayTake = ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5] == '1'
local lease, kept = tonumber(ARGV[6]), tonumber(ARGV[7])

local time = call('TIME')
local now = tonumber(time[1]) * 1000 + math.floor(tonumber(time[2]) / 1000)
local job = call('HMGET', key, 'state', 'worker', 'until')
if job[1] ~= 'RUNNING' then return {} end
if job[2] ~= worker and not (mayTake and tonumber(job[3] or 0) <= now) then return {} end

pastMaxmemory()
call('HSET', key, 'worker', worker, 'until', whole(now + lease), unpack(ARGV, 8))
if call('HGET', key, 'state') ~= 'RUNNING' then
  call('ZADD', jobsKey, whole(now), id)
  local keyPrefix = string.sub(key, 1, #key - #id)
  for _, old in ipairs(call('ZRANGEBYSCORE', jobsKey, '(0', whole(now - kept), 'LIMIT', '0', '10')) do
    call('DEL', keyPrefix .. old)
    call('ZREM', jobsKey, old)
  end
end
return call('HGETALL', key)
