#!lua flags=allow-oom
-- Comes before every other script here. They only move elements, and a server whose memory is
-- full of queued alerts needs them to, hence the flag.
--
-- Valkey does not roll back a script that fails half way. So the scripts check the types of their
-- keys before they write, and move elements one at a time: unpack() fails on long lists.
local queue, leases, attempts, dead_letters, live_queue, filter_queue = unpack(KEYS)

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

-- Drops the entries that `hash` has for a list's elements, but for those in the set `except`.
local function forget_elements(hash, list, except)
  if redis.call('HLEN', hash) == 0 then return end
  for _, element in ipairs(redis.call('LRANGE', list, 0, -1)) do
    if not except[element] then redis.call('HDEL', hash, element) end
  end
end
