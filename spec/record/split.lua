--- Spends 60%, 30% and 10% of some seconds of CPU time in three functions, on any Lua. Each runs the
--- same loop, so the shares follow from its counts.

local split = {}

local ROUND = rawget(_G, "jit") and 300000 or 50000

function split.sixty()
  local sum = 0
  for i = 1, 6 * ROUND do
    sum = (sum + i) % 1009
  end
  return sum
end

function split.thirty()
  local sum = 0
  for i = 1, 3 * ROUND do
    sum = (sum + i) % 1009
  end
  return sum
end

function split.ten()
  local sum = 0
  for i = 1, ROUND do
    sum = (sum + i) % 1009
  end
  return sum
end

function split.run(seconds)
  local finish = os.clock() + seconds
  while os.clock() < finish do
    split.sixty()
    split.thirty()
    split.ten()
  end
end

return split
