-- Sends a claim's elements on and deletes it. Gives 0, and does nothing, if its lease is gone.
local claim, forwarded, dead, returned = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local worker_failed = ARGV[5] == '1'

if not redis.call('ZSCORE', leases, claim) then return 0 end
for _, list in ipairs({queue, dead_letters, filter_queue}) do redis.call('LLEN', list) end

for line in lines(forwarded) do redis.call('LPUSH', filter_queue, line) end
for line in lines(dead) do redis.call('LPUSH', dead_letters, line) end
local is_returned = {}
for element in lines(returned) do
  if worker_failed then count_attempt(element) end
  redis.call('RPUSH', queue, element)
  is_returned[element] = true
end
forget_elements(attempts, claim, is_returned)
redis.call('DEL', claim)
redis.call('ZREM', leases, claim)
return 1
