-- Queues the oldest dead letters again, and gives their number. One that this version cannot read
-- goes to the other end of its list.
local limit = tonumber(ARGV[1])

local replayed = 0
for _ = 1, math.min(limit, redis.call('LLEN', dead_letters)) do
  local is_json, letter = pcall(cjson.decode, redis.call('LINDEX', dead_letters, -1))
  if is_json and type(letter) == 'table' and letter.format == 1
      and type(letter.candid) == 'string' then
    redis.call('LPUSH', queue, letter.candid)
    redis.call('RPOP', dead_letters)
    replayed = replayed + 1
  else
    redis.call('LMOVE', dead_letters, dead_letters, 'RIGHT', 'LEFT')
  end
end
return replayed
