-- Puts the alerts that are set aside back in the queue, due or not, and gives their number.
local limit = tonumber(ARGV[1])

redis.call('LLEN', queue)
local members = redis.call('ZRANGE', set_aside, 0, limit - 1)
for _, member in ipairs(members) do
  redis.call('LPUSH', queue, (split_set_aside(member)))
  redis.call('ZREM', set_aside, member)
end
return #members
