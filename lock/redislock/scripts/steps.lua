-- Runs a batch of releases and then a batch of claims, all in one namespace.
--
-- KEYS: the namespace's four keys, the keys to release, and the keys of each claim in turn.
-- ARGV[1]: the channel prefix.
-- ARGV[2]: the index of the last key to release.
-- ARGV[3]: the TTL, if all claims have the same one and a single key; else empty.
-- ARGV[4]: "keys ttl wait ticket " for each claim.
-- ARGV[i]: for KEYS[i], the token of its release, or the token and owner of its claim.
--
-- Reply: the serial of the grants, if any. Unless all went at once, a list of that serial, the
-- index of each key that was not released, and for each refusal {index of the blocking key,
-- ticket, the key's owner, its time left}.
local call, sub, KEYS, ARGV = redis.call, string.sub, KEYS, ARGV
local counter, queue, lastReleased = KEYS[1], KEYS[2], tonumber(ARGV[2])
local contended = call('EXISTS', queue) == 1
-- A lone release is spared the tables of a batch.
if #KEYS == 5 and lastReleased == 5 and not contended and sub(call('GET', KEYS[5]) or '', 1, 32) == ARGV[5] then
  call('DEL', KEYS[5])
  return 0
end
local reply, serial, micros = {0}, 0

if lastReleased > 4 then
  -- The keys to delete take the place of the values that have been read.
  local list, freed, seen = call('MGET', unpack(KEYS, 5, lastReleased)), 0, {}
  for i = 5, lastReleased do
    local key, value = KEYS[i], list[i - 4]
    if value and sub(value, 1, 32) == ARGV[i] and not seen[key] then
      freed = freed + 1
      list[freed], seen[key] = key, true
    else
      reply[#reply + 1] = i
    end
  end
  if freed > 0 then call('DEL', unpack(list, 1, freed)) end
end

local at = lastReleased + 1 -- the first key of the next claim
if KEYS[at] or contended then
  local time = call('TIME')
  micros = (time[1] - 1735689600) * 1000000 + time[2]
end
if KEYS[at] then
  -- A batch grants a key once at most, so its grants can share a serial. The counter carries
  -- serials over a clock that steps back; staying within 1 ms of the clock, over a loss of data.
  serial = call('INCR', counter)
  if serial < micros - 1000 then
    serial = micros
    call('SET', counter, string.format('%.0f', serial), 'PX', '3600000')
  end
  if not contended and ARGV[3] ~= '' then
    while KEYS[at] and call('SET', KEYS[at], ARGV[at], 'NX', 'PX', ARGV[3]) do at = at + 1 end
  end
end
if not contended and not KEYS[at] and not reply[2] then return serial end

-- Most scripts have ended by now. The rest is for queues, held keys and claims of several keys.
--
-- A place is one member for each of its keys, "key NUL ticket token", both in
-- the queue, which is sorted by member, and in the deadlines, scored by time.
-- The tickets map each token that has a place to its 16-digit ticket.
local deadlines, tickets, millis = KEYS[3], KEYS[4], micros and math.floor(micros / 1000)

local function drop(member)
  call('ZREM', queue, member)
  call('ZREM', deadlines, member)
  call('HDEL', tickets, sub(member, -32))
end

-- The first member of a key's queue that sorts before the given ending.
local function firstBefore(key, ending)
  return call('ZRANGEBYLEX', queue, '[' .. key .. '\0', '(' .. key .. '\0' .. ending, 'LIMIT', '0', '1')[1]
end

if contended then
  for _, member in ipairs(call('ZRANGEBYSCORE', deadlines, '-inf', millis, 'LIMIT', '0', '1000')) do drop(member) end
  local token, ticket
  for i = 5, lastReleased do
    if ARGV[i] ~= token then token, ticket = ARGV[i], call('HGET', tickets, ARGV[i]) end
    if ticket then drop(KEYS[i] .. '\0' .. ticket .. token) end
    local due = firstBefore(KEYS[i], '~')
    if due and call('EXISTS', KEYS[i]) == 0 then
      -- A user who may not publish must still be able to release.
      redis.pcall('PUBLISH', ARGV[1] .. sub(due, -32, -21), sub(due, -32))
    end
  end
end

-- Grants the keys from first to last, or returns the refusal.
local function claim(first, last, ttl, wait, ticket)
  local value = ARGV[first]
  local token = sub(value, 1, 32)
  local kept = contended and call('HGET', tickets, token)
  ticket = kept or (ticket ~= '0' and string.format('%016.0f', tonumber(ticket)))

  local blocker, holder
  for i = first, last do
    local held = call('GET', KEYS[i])
    if held and sub(held, 1, 32) ~= token then
      blocker, holder = i, sub(held, 33)
      break
    elseif contended and not held and not blocker and firstBefore(KEYS[i], ticket and ticket .. token or '~') then
      blocker = i
    end
  end

  if not blocker then
    for i = first, last do
      local key = KEYS[i]
      if not call('SET', key, value, 'NX', 'PX', ttl) and call('PTTL', key) < tonumber(ttl) then call('PEXPIRE', key, ttl) end
      if kept then drop(key .. '\0' .. kept .. token) end
    end
    return nil
  end

  if wait > 0 then
    ticket = ticket or string.format('%016.0f', call('INCR', counter))
    for i = first, last do
      local member = KEYS[i] .. '\0' .. ticket .. token
      call('ZADD', queue, '0', member)
      call('ZADD', deadlines, millis + wait, member)
    end
    call('HSET', tickets, token, ticket)
    if call('PTTL', tickets) < wait then
      for i = 2, 4 do call('PEXPIRE', KEYS[i], 2 * wait) end
    end
    contended = true
  end
  return {blocker, wait > 0 and tonumber(ticket) or 0, holder or '', holder and call('PTTL', KEYS[blocker]) or 0}
end

local last = lastReleased
for keys, ttl, wait, ticket in string.gmatch(ARGV[4], '(%d+) (%d+) (%d+) (%d+) ') do
  local first = last + 1
  last = last + tonumber(keys)
  local refusal = first >= at and claim(first, last, ttl, tonumber(wait), ticket)
  if refusal then reply[#reply + 1] = refusal end
end
reply[1] = serial
return reply
