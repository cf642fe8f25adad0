-- KEYS: the lock keys. Reply: for each its owner, empty if it is free, and its time left.
local replies = {}
for i, key in ipairs(KEYS) do
  replies[i] = {string.sub(redis.call('GET', key) or '', 33), redis.call('PTTL', key)}
end
return replies
