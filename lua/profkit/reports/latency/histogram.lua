--- Draws how many durations lie between round times, which grow in steps of 1, 2 and 5.

local pk = require "profkit"

local BAR_WIDTH = 40

---How many of some sorted numbers are below a bound.
---@param sorted profkit.Column
---@param bound number
---@return integer
local function count_below(sorted, bound)
  local low, high = 0, #sorted
  while low < high do
    local middle = (low + high + 1) // 2
    if sorted[middle] < bound then
      low = middle
    else
      high = middle - 1
    end
  end
  return low
end

---@param durations profkit.Column in ns
---@return string[] lines
return function(durations)
  local sorted <close> = durations:gather(durations:order())
  local buckets, from, counted, most = {}, 0, 0, 0
  for step = 0, math.huge do
    local to = ({ 1, 2, 5 })[step % 3 + 1] * 10 ^ (step // 3)
    local count = count_below(sorted, to) - counted
    buckets[#buckets + 1] = counted + count > 0 and { from = from, to = to, count = count } or nil
    from, counted, most = to, counted + count, math.max(most, count)
    if counted == #sorted then
      break
    end
  end
  local lines, count_width = {}, #pk.units.count(most)
  local function time(ns)
    return pk.units.format(ns, "ns")
  end
  for i, bucket in ipairs(buckets) do
    local count = pk.units.count(bucket.count)
    count = (" "):rep(count_width - #count) .. count
    local share = math.max(bucket.count / most, 1 / BAR_WIDTH / 8) -- any count at all gets a bar
    local bar = bucket.count > 0 and "  " .. pk.units.bar(share, BAR_WIDTH) or ""
    lines[i] = ("%8s to %8s  %s%s"):format(time(bucket.from), time(bucket.to), count, bar)
  end
  return lines
end
