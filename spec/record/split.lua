--- Spends 60%, 30% and 10% of some seconds of CPU time in three functions, on any Lua. Each watches
--- the clock, so the shares hold even if the machine's speed varies.

local split = {}

local STEPS = rawget(_G, "jit") and 200000 or 30000 -- between two looks at the clock
local ROUNDS = 4

function split.sixty(finish)
  local sum = 0
  while os.clock() < finish do
    for i = 1, STEPS do
      sum = (sum + i) % 1009
    end
  end
  return sum
end

function split.thirty(finish)
  local sum = 0
  while os.clock() < finish do
    for i = 1, STEPS do
      sum = (sum + i) % 1009
    end
  end
  return sum
end

function split.ten(finish)
  local sum = 0
  while os.clock() < finish do
    for i = 1, STEPS do
      sum = (sum + i) % 1009
    end
  end
  return sum
end

function split.run(seconds)
  local round = seconds / ROUNDS
  for _ = 1, ROUNDS do
    local start = os.clock()
    split.sixty(start + 0.6 * round)
    split.thirty(start + 0.9 * round)
    split.ten(start + round)
  end
end

return split
