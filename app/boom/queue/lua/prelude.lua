#!lua flags=allow-oom
-- Comes before every other script here. They only move elements, and a server whose memory is
-- full of queued alerts needs them to, hence the flag.
--
-- Valkey does not roll back a script that fails half way. So the scripts check the types of their
-- keys before they write, and move elements one at a time: unpack() fails on long lists.
local queue, leases, attempts, set_aside, dead_letters, live_queue, filter_queue = unpack(KEYS)

local clock = redis.call('TIME')
local now_ms = clock[1] * 1000 + math.floor(clock[2] / 1000)

local function lines(text)
  return string.gmatch(text, '[^\n]+')
end

local any_attempts = redis.call('HLEN', attempts) > 0
local already_counted = {}

local function count_attempt(element)
  if not already_counted[element] then redis.call('HINCRBY', attempts, element, 1) end
  already_counted[element] = true
end

-- Of a list's elements, but for those in the set `except`.
local function forget_attempts(list, except)
  if not any_attempts then return end
  for _, element in ipairs(redis.call('LRANGE', list, 0, -1)) do
    if not except[element] then redis.call('HDEL', attempts, element) end
  end
end

-- Gives the element, and the milliseconds for which it has been set aside.
local function split_set_aside(member)
  local element, waited_ms = string.match(member, '^(.*) (%d+)$')
  return element or member, tonumber(waited_ms) or 0
end

-- A deadline lies further ahead than anyone would set it only after the clock has stepped back.
local function bring_forward(deadlines, furthest_ms)
  local latest_ms = now_ms + furthest_ms
  for _, member in ipairs(redis.call('ZRANGEBYSCORE', deadlines, latest_ms + 1, '+inf')) do
    redis.call('ZADD', deadlines, latest_ms, member)
  end
end
