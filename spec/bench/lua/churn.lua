-- Allocation-heavy workload: short-lived tables, strings and closures, with a
-- ring of survivors so that the collector has something to mark.
local function tree(depth)
  if depth == 0 then
    return {}
  end
  return { tree(depth - 1), tree(depth - 1) }
end

local function grow(n)
  local list = {}
  for i = 1, n do
    list[i] = { id = i, weight = i * 0.5 }
  end
  return list
end

local function text(round, n)
  local parts = {}
  for i = 1, n do
    parts[i] = "item-" .. round .. "-" .. i
  end
  return table.concat(parts, ","):upper()
end

local function adder(k)
  return function(v)
    return v + k
  end
end

local function closures(n)
  local sum = 0
  for i = 1, n do
    sum = adder(i)(sum)
  end
  return sum
end

local ring, total = {}, 0 -- luacheck: ignore ring
for round = 1, 5000 do
  local entry = { tree = tree(6), list = grow(100), text = text(round, 60) }
  ring[round % 64 + 1] = entry
  total = total + #entry.tree + #entry.list + #entry.text + closures(100)
end
print("churn", total)
