-- Sends a claim's elements on, deletes it, and gives 1. If its lease is gone, it does nothing, and
-- gives 1 only if a receipt shows that it was settled here before and the reply was lost.
local claim, forwarded, dead, returned, unserved = unpack(ARGV, 1, 5)
local worker_failed, receipt = ARGV[6] == '1', ARGV[7]
local RECEIPT_SECONDS = 86400 -- the worker deletes it, unless it dies first

if not redis.call('ZSCORE', leases, claim) then return redis.call('EXISTS', receipt) end
for _, list in ipairs({queue, dead_letters, filter_queue}) do redis.call('LLEN', list) end
redis.call('ZCARD', set_aside)

for line in lines(forwarded) do redis.call('LPUSH', filter_queue, line) end
for line in lines(dead) do redis.call('LPUSH', dead_letters, line) end
for element, waited_ms, pause_ms in string.gmatch(unserved, '(%S+) (%d+) (%d+)') do
  redis.call('ZADD', set_aside, now_ms + pause_ms, element .. ' ' .. (waited_ms + pause_ms))
end
local is_returned = {}
for element in lines(returned) do
  if worker_failed then count_attempt(element) end
  redis.call('RPUSH', queue, element)
  is_returned[element] = true
end
forget_attempts(claim, is_returned)
redis.call('DEL', claim)
redis.call('ZREM', leases, claim)
redis.call('SET', receipt, 1, 'EX', RECEIPT_SECONDS)
return 1
