-- KEYS: the lock keys. ARGV: the token and the TTL. Reply: 1 if the token holds them all.
for _, key in ipairs(KEYS) do
  if string.sub(redis.call('GET', key) or '', 1, 32) ~= ARGV[1] then return 0 end
end
for _, key in ipairs(KEYS) do
  if redis.call('PTTL', key) < tonumber(ARGV[2]) then redis.call('PEXPIRE', key, ARGV[2]) end
end
return 1
