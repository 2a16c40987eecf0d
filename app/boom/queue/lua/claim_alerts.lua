-- Moves elements into a new claim, and gives [failed attempts, [elements], [their waits in ms]].
-- A claim that exists already is only read again: the first reply was lost.
local claim, limit, lease_ms = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local worker_is_idle = ARGV[4] == '1'
local suspect_attempts, suspects_in_a_claim = tonumber(ARGV[5]), tonumber(ARGV[6])
local from_set_aside, longest_pause_ms = ARGV[7] == '1', tonumber(ARGV[8])

-- Of the list's next element, or 0 if it is no suspect: one failed attempt is usually a kill.
local function next_failed_attempts(list)
  if not any_attempts then return 0 end
  local failed = tonumber(redis.call('HGET', attempts, redis.call('LINDEX', list, -1))) or 0
  return failed >= suspect_attempts and failed or 0
end

local function take_from_queue()
  local count = math.min(limit, redis.call('LLEN', queue))
  local yields = queue ~= live_queue and redis.call('LLEN', live_queue) > 0
  if count == 0 or yields then return end
  local failed = next_failed_attempts(queue)
  if failed > 0 then
    if not worker_is_idle then return end
    count = math.min(count, failed == suspect_attempts and suspects_in_a_claim or 1)
  end
  redis.call('ZADD', leases, now_ms + lease_ms, claim)
  for _ = 1, count do
    if next_failed_attempts(queue) ~= failed then break end
    redis.call('LMOVE', queue, claim, 'RIGHT', 'LEFT')
  end
end

local waits = {}

local function take_from_set_aside()
  bring_forward(set_aside, longest_pause_ms)
  local due = redis.call('ZRANGEBYSCORE', set_aside, '-inf', now_ms, 'LIMIT', 0, limit)
  if #due > 0 then redis.call('ZADD', leases, now_ms + lease_ms, claim) end
  for i, member in ipairs(due) do
    local element, waited_ms = split_set_aside(member)
    redis.call('RPUSH', claim, element)
    redis.call('ZREM', set_aside, member)
    waits[i] = waited_ms
  end
end

if redis.call('EXISTS', claim) == 0 then
  if from_set_aside then take_from_set_aside() else take_from_queue() end
end
local elements = redis.call('LRANGE', claim, 0, -1)
return {#elements > 0 and next_failed_attempts(claim) or 0, elements, waits}
