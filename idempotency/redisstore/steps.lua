-- Applies one step to each key. ARGV[1] has a verb for each step; after it come each
-- step's claim and its expiry in milliseconds, and for verb 'r' the record.
--
-- Reply: 1 if every step is done. Else for each step 1, the key's value if that is another
-- attempt's, or an error of its own. Every step knows its own value, so a script that arrives
-- twice does no harm.
local call, pcall, byte, KEYS, ARGV = redis.call, redis.pcall, string.byte, KEYS, ARGV
local CLAIM, RECORD, RELEASE = byte('crx', 1, 3)

-- Reading first keeps replays going when Redis is out of memory and refuses SET.
local replies = call('MGET', unpack(KEYS))
local verbs, at, allDone = ARGV[1], 2, true

for i = 1, #KEYS do
  local key, held, verb, claim, expiry = KEYS[i], replies[i], byte(verbs, i), ARGV[at], ARGV[at + 1]
  local value, reply = claim, 1
  at = at + 2
  if verb == RECORD then
    value = ARGV[at]
    at = at + 1
  end

  if held and held ~= claim and held ~= value then
    reply = held
  elseif verb == RELEASE then
    if held then call('DEL', key) end
  elseif not held then
    local set = pcall('SET', key, value, 'NX', 'PX', expiry)
    if not set then -- an earlier step of this script has taken the key
      reply = call('GET', key)
    elseif set.err then
      reply = set
    end
  elseif verb ~= CLAIM then
    local set = pcall('SET', key, value, 'PX', expiry)
    if set.err and string.find(set.err, 'OOM', 1, true) then
      -- Work that has begun must still be renewed and recorded. Redis lets a script that has
      -- written go on writing, and PEXPIRE is a write that it never refuses for memory.
      call('PEXPIRE', key, expiry)
      set = pcall('SET', key, value, 'PX', expiry)
    end
    if set.err then reply = set end
  end
  -- A replica refuses every step. As the script's own error, this makes the client reconnect.
  if type(reply) == 'table' and string.find(reply.err, 'READONLY', 1, true) then return reply end
  replies[i], allDone = reply, allDone and reply == 1
end
return allDone and 1 or replies
