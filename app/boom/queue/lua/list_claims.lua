-- Gives [name, length, milliseconds of lease left] for each claim.
local reply = {}
for _, claim in ipairs(redis.call('ZRANGE', leases, 0, -1)) do
  local left_ms = redis.call('ZSCORE', leases, claim) - now_ms
  table.insert(reply, {claim, redis.call('LLEN', claim), left_ms})
end
return reply
