-- Runs a batch of releases and then a batch of claims, all in one namespace.
--
-- KEYS: the namespace's four keys, then the lock keys of each step in turn.
-- ARGV: the channel prefix and the number of releases; for each release its
--   token, followed by its number of keys if that is not 1; for each claim its
--   value (token and owner) and its terms, "keys ttl wait ticket".
-- Reply: for a release its count; for a grant its serial; for a refusal
--   {ticket, index of the blocking key, its owner, its time left}.
--
-- A place is one member for each of its keys, "key NUL ticket token", both in
-- the queue, which is sorted by member, and in the deadlines, scored by time.
-- The tickets map each token that has a place to its 16-digit ticket.
local call, sub = redis.call, string.sub
local KEYS, ARGV = KEYS, ARGV
local counter, queue, deadlines, tickets = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local releases = tonumber(ARGV[2])
local firstClaim = 3 + releases
local claiming = firstClaim <= #ARGV
local contended = call('EXISTS', queue) == 1
local replies, k = {}, 5

local micros, millis
if claiming or contended then
  local time = call('TIME')
  micros = (time[1] - 1735689600) * 1000000 + time[2]
  millis = math.floor(micros / 1000)
end

if contended then
  for _, member in ipairs(call('ZRANGEBYSCORE', deadlines, '-inf', millis, 'LIMIT', 0, 1000)) do
    call('ZREM', queue, member)
    call('ZREM', deadlines, member)
    call('HDEL', tickets, sub(member, -32))
  end
end

local function leave(first, last, ticket, token)
  for i = first, last do
    local member = KEYS[i] .. '\0' .. ticket .. token
    call('ZREM', queue, member)
    call('ZREM', deadlines, member)
  end
  call('HDEL', tickets, token)
end

-- The first member of a key's queue that sorts before the given ending.
local function firstBefore(key, ending)
  return call('ZRANGEBYLEX', queue, '[' .. key .. '\0', '(' .. key .. '\0' .. ending, 'LIMIT', '0', '1')[1]
end

if releases > 0 then
  local count = 0
  for a = 3, firstClaim - 1 do count = count + (#ARGV[a] == 32 and 1 or tonumber(sub(ARGV[a], 33))) end
  local values, freed, total = call('MGET', unpack(KEYS, 5, 4 + count)), {}, 0
  for a = 3, firstClaim - 1 do
    local token, last, before = ARGV[a], k, total
    if #token > 32 then
      last = k + tonumber(sub(token, 33)) - 1
      token = sub(token, 1, 32)
    end
    local ticket = contended and call('HGET', tickets, token)
    if ticket then leave(k, last, ticket, token) end
    for i = k, last do
      local value = values[i - 4]
      local own = value and sub(value, 1, 32) == token
      if own then
        total = total + 1
        freed[total] = KEYS[i]
      end
      local due = contended and (own or not value) and firstBefore(KEYS[i], '~')
      -- A user who may not publish must still be able to release.
      if due then redis.pcall('PUBLISH', ARGV[1] .. sub(due, -32, -21), sub(due, -32)) end
    end
    replies[a - 2] = total - before
    k = last + 1
  end
  if total > 0 then call('DEL', unpack(freed)) end
end
if not claiming then return replies end

-- The clock carries serials and tickets over a loss of data; the counter, over a clock that steps back.
local serial = math.max(tonumber(call('GET', counter) or 0), micros)

local function claim(first, last, value, ttl, wait, ticket)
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
      if call('PTTL', KEYS[i]) < tonumber(ttl) then call('SET', KEYS[i], value, 'PX', ttl) end
    end
    if kept then leave(first, last, kept, token) end
    return serial
  end

  if wait > 0 then
    ticket = ticket or string.format('%016.0f', serial)
    for i = first, last do
      local member = KEYS[i] .. '\0' .. ticket .. token
      call('ZADD', queue, 0, member)
      call('ZADD', deadlines, millis + wait, member)
    end
    call('HSET', tickets, token, ticket)
    if call('PTTL', tickets) < wait then
      for i = 2, 4 do call('PEXPIRE', KEYS[i], 2 * wait) end
    end
    contended = true
  end
  return {wait > 0 and tonumber(ticket) or 0, blocker - first, holder or '', holder and call('PTTL', KEYS[blocker]) or 0}
end

local step, terms, keys, ttl, wait, ticket = releases
for a = firstClaim, #ARGV, 2 do
  if ARGV[a + 1] ~= terms then
    terms = ARGV[a + 1]
    keys, ttl, wait, ticket = string.match(terms, '(%d+) (%d+) (%d+) (%d+)')
    keys = tonumber(keys)
  end
  step, serial = step + 1, serial + 1
  if keys == 1 and not contended and call('SET', KEYS[k], ARGV[a], 'NX', 'PX', ttl) then
    replies[step] = serial
  else
    replies[step] = claim(k, k + keys - 1, ARGV[a], ttl, tonumber(wait), ticket)
  end
  k = k + keys
end
call('SET', counter, string.format('%.0f', serial), 'PX', '3600000')
return replies
