-- Gives the members of sl_depths, in their order.
local claims, in_flight = redis.call('ZRANGE', leases, 0, -1), 0
for _, claim in ipairs(claims) do in_flight = in_flight + redis.call('LLEN', claim) end
return {
  redis.call('LLEN', queue),
  in_flight,
  #claims,
  redis.call('LLEN', dead_letters),
  redis.call('LLEN', filter_queue),
  redis.call('ZCARD', set_aside),
}
