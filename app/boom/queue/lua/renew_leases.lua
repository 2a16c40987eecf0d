-- Extends a worker's leases, and returns every overdue claim to the queue.
-- Gives [elements returned, the worker's claims that have no lease...].
local own_claims, lease_ms = ARGV[1], tonumber(ARGV[2])
local held_up_by_outage, lets_go = ARGV[3] == '1', ARGV[4] == '1'
local SAFE_LEASE_MS = 3000 -- a live worker renews each second, however long its own lease

for claim in lines(own_claims) do
  if not lets_go then redis.call('ZADD', leases, 'XX', now_ms + lease_ms, claim) end
  if held_up_by_outage then forget_attempts(claim, {}) end
end

bring_forward(leases, math.max(lease_ms, SAFE_LEASE_MS))
local returned = 0
for _, claim in ipairs(redis.call('ZRANGEBYSCORE', leases, '-inf', now_ms)) do
  for _ = 1, redis.call('LLEN', claim) do
    count_attempt(redis.call('LMOVE', claim, queue, 'LEFT', 'RIGHT'))
    returned = returned + 1
  end
  redis.call('ZREM', leases, claim)
end

-- BOOM's own workers may finish a returned alert, so counts that nothing can use are dropped.
if any_attempts and redis.call('EXISTS', queue, leases) == 0 then redis.call('DEL', attempts) end

local reply = {returned}
for claim in lines(own_claims) do
  if not redis.call('ZSCORE', leases, claim) then table.insert(reply, claim) end
end
return reply
