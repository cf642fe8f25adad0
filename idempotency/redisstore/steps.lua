-- Applies one step to each key, in order. ARGV[1] has a verb for each step; after it come
-- each step's claim and its expiry in milliseconds, and for verb 'r' the record.
--
-- A step answers 1 if it is done, the key's value if that is another attempt's, or an error
-- of its own. Every step knows its own value, so a script that arrives twice does no harm.
local pcall, byte = redis.pcall, string.byte
local CLAIM, RECORD, RELEASE = byte('crx', 1, 3)

-- Reading first keeps replays going when Redis is out of memory and refuses SET.
local values = redis.call('MGET', unpack(KEYS))
local verbs, at, written = ARGV[1], 2, {}

for i = 1, #KEYS do
  local key, verb, claim, expiry = KEYS[i], byte(verbs, i), ARGV[at], ARGV[at + 1]
  local value = claim
  at = at + 2
  if verb == RECORD then
    value = ARGV[at]
    at = at + 1
  end

  local held = written[key]
  if held == nil then held = values[i] end

  if held and held ~= claim and held ~= value then
    values[i] = held
  elseif verb == RELEASE then
    redis.call('DEL', key)
    written[key], values[i] = false, 1
  else
    local reply = pcall('SET', key, value, 'PX', expiry)
    if reply.err and held and verb ~= CLAIM and string.find(reply.err, 'OOM', 1, true) then
      -- Work that has begun must still be renewed and recorded. Redis lets a script that has
      -- written go on writing, and PEXPIRE is a write that it never refuses for memory.
      redis.call('PEXPIRE', key, expiry)
      reply = pcall('SET', key, value, 'PX', expiry)
    end
    if reply.err then
      values[i] = reply
    else
      written[key], values[i] = value, 1
    end
  end
end
return values
