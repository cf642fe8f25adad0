-- Runs a batch of releases and then a batch of claims, all in one namespace.
--
-- KEYS: the namespace's four keys, the keys to release, and the keys of each claim in turn.
-- ARGV[1]: the channel prefix.
-- ARGV[2]: the index of the last key to release.
-- ARGV[3]: the TTL, if all claims have the same one and a single key; else empty.
-- ARGV[4]: "keys ttl wait ticket handOver " for each claim.
-- ARGV[i]: for KEYS[i], the token of its release, or the token and owner of its claim.
--
-- Reply: the serial of the grants, if any. Unless all went at once, a list of that serial, the
-- index of each key that was not released, and for each refusal {index of the blocking key,
-- ticket, the key's owner, its time left}.
--
-- A lock's value is its token of 32 characters and then its owner. A place is one member for
-- each of its keys, "key NUL ticket token", both in the queue, which is sorted by member, and
-- in the deadlines, scored by time. The tickets map each token that has a place to its ticket
-- of 16 digits, followed by its owner if a release may hand it the lock.
--
-- During a deploy, other versions of this script work on the same data.
local call, sub, KEYS, ARGV = redis.call, string.sub, KEYS, ARGV
local counter, queue, deadlines, tickets = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local lastReleased = tonumber(ARGV[2])
local contended = call('EXISTS', queue) == 1
local reply = {0}

local micros, millis
if contended or KEYS[lastReleased + 1] then
  local time = call('TIME')
  micros = (time[1] - 1735689600) * 1000000 + time[2]
  millis = math.floor(micros / 1000)
end

local function digits(number) return string.format('%.0f', number) end

-- The counter carries serials over a clock that steps back. Staying within 1 ms of the clock
-- carries them over a loss of data.
local function nextSerial()
  local serial = call('INCR', counter)
  if serial < micros - 1000 then
    serial = micros
    call('SET', counter, digits(serial), 'PX', '3600000')
  end
  return serial
end

local undecided = lastReleased + 1 -- the first key of the next claim

-- With nobody waiting, two commands release the whole batch, and one grants each plain claim.
-- That gives a fifth more locks a second in benchmark S13.
if not contended then
  if lastReleased > 4 then
    local values = call('MGET', unpack(KEYS, 5, lastReleased))
    -- The keys to delete take the place of the values that have been read.
    local freed, count, isFreed = values, 0, {}
    for i = 5, lastReleased do
      local key, held = KEYS[i], values[i - 4]
      if held and sub(held, 1, 32) == ARGV[i] and not isFreed[key] then
        count = count + 1
        freed[count] = key
        isFreed[key] = true
      else
        reply[#reply + 1] = i
      end
    end
    if count > 0 then call('DEL', unpack(freed, 1, count)) end
  end
  if ARGV[3] ~= '' then
    -- The claims of a batch give a key to one token at most, so they can share a serial.
    reply[1] = nextSerial()
    while KEYS[undecided] and call('SET', KEYS[undecided], ARGV[undecided], 'NX', 'PX', ARGV[3]) do
      undecided = undecided + 1
    end
  end
  if not KEYS[undecided] then return reply[2] and reply or reply[1] end
end

-- The rest is for queues, held keys and claims of several keys.

local function dropPlace(member)
  call('ZREM', queue, member)
  call('ZREM', deadlines, member)
  call('HDEL', tickets, sub(member, -32))
end

local function dropLapsedPlaces()
  for _, member in ipairs(call('ZRANGEBYSCORE', deadlines, '-inf', millis, 'LIMIT', '0', '1000')) do dropPlace(member) end
end

-- The first live place in a key's queue that sorts before the given ending, and its time left.
local function firstBefore(key, ending)
  while true do
    local member = call('ZRANGEBYLEX', queue, '[' .. key .. '\0', '(' .. key .. '\0' .. ending, 'LIMIT', '0', '1')[1]
    if not member then return nil end
    local left = (call('ZSCORE', deadlines, member) or 0) - millis
    if left > 0 then return member, left end
    dropPlace(member)
  end
end

-- Frees a key and wakes its first waiter. If the waiter allows it, the key becomes its lock
-- until its place would have lapsed, and the message carries the serial.
local function passOn(key)
  local member, left = firstBefore(key, '~')
  if not member then return call('DEL', key) end
  local token = sub(member, -32)
  local message = token
  local owner = sub(call('HGET', tickets, token) or '', 17)
  if owner == '' then
    call('DEL', key)
  else
    dropPlace(member) -- a full server refuses a script only if its first write takes memory
    message = token .. digits(nextSerial())
    call('SET', key, token .. owner, 'PX', digits(left))
  end
  -- A user who may not publish must still be able to release.
  redis.pcall('PUBLISH', ARGV[1] .. sub(token, 1, 12), message)
end

local function releaseToWaiters()
  local token, ticket
  for i = 5, lastReleased do
    local key = KEYS[i]
    local held = call('GET', key)
    local own = held and sub(held, 1, 32) == ARGV[i]
    if not own then
      reply[#reply + 1] = i
      if ARGV[i] ~= token then -- dropPlace forgets the ticket, which the token's other keys need
        token = ARGV[i]
        ticket = call('HGET', tickets, token)
      end
      if ticket then dropPlace(key .. '\0' .. sub(ticket, 1, 16) .. token) end
    end
    if own or not held then passOn(key) end
  end
end

if contended then
  -- A lapsed place blocks nobody, so it is enough to clear them away in one script of about 16.
  if micros % 16 == 0 then dropLapsedPlaces() end
  releaseToWaiters()
end

-- Grants the keys from first to last, or returns the refusal.
local function claim(first, last, ttl, wait, ticket, handOver)
  local value = ARGV[first]
  local token = sub(value, 1, 32)
  local hasPlace = contended and call('HGET', tickets, token)
  if hasPlace then
    ticket = sub(hasPlace, 1, 16)
  else
    ticket = ticket ~= '0' and string.format('%016.0f', tonumber(ticket))
  end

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
    if reply[1] == 0 then reply[1] = nextSerial() end
    for i = first, last do
      local key = KEYS[i]
      if not call('SET', key, value, 'NX', 'PX', ttl) and call('PTTL', key) < tonumber(ttl) then call('PEXPIRE', key, ttl) end
      if hasPlace then dropPlace(key .. '\0' .. ticket .. token) end
    end
    return nil
  end

  if wait > 0 then
    ticket = ticket or string.format('%016.0f', nextSerial())
    for i = first, last do
      local member = KEYS[i] .. '\0' .. ticket .. token
      call('ZADD', queue, '0', member)
      call('ZADD', deadlines, digits(millis + wait), member)
    end
    call('HSET', tickets, token, handOver and ticket .. sub(value, 33) or ticket)
    if call('PTTL', tickets) < wait then
      for i = 2, 4 do call('PEXPIRE', KEYS[i], 2 * wait) end
    end
    contended = true
  end
  return {blocker, wait > 0 and tonumber(ticket) or 0, holder or '', holder and call('PTTL', KEYS[blocker]) or 0}
end

local last = lastReleased
for keys, ttl, wait, ticket, handOver in string.gmatch(ARGV[4], '(%d+) (%d+) (%d+) (%d+) (%d) ') do
  local first = last + 1
  last = last + tonumber(keys)
  local refusal = first >= undecided and claim(first, last, ttl, tonumber(wait), ticket, handOver == '1')
  if refusal then reply[#reply + 1] = refusal end
end
return reply
