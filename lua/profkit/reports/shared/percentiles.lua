--- How many calls there were in each group, and how long they took. Percentiles are by nearest rank.

local PERCENTILES = { p50 = 50, p90 = 90, p99 = 99, max = 100 }

---The places that sort by group, and within each by duration. One sort does, if both fit in a number.
---@param groups profkit.Column
---@param durations profkit.Column
---@return profkit.Column
local function order_of(groups, durations)
  local stride = (durations:max() or 0) + 1
  if (groups:max() or 0) < math.maxinteger // stride - 1 then
    local starts <close> = groups * stride
    local keys <close> = starts + durations
    return keys:order()
  end
  local by_length <close> = durations:order()
  return by_length:gather(groups:gather(by_length):order())
end

---@param groups profkit.Column the place of each span's group, in order of arrival
---@param durations profkit.Column
---@return table<string, profkit.Column> figures `count`, `total`, `p50`, `p90`, `p99` and `max`, by group
return function(groups, durations)
  local order <close> = order_of(groups, durations)
  local figures = { count = select(2, groups:group()), total = select(2, groups:group(durations)) }
  local before = figures.count:sums() - figures.count
  for name, percent in pairs(PERCENTILES) do
    local ranks = figures.count:map(function(count)
      return (count * percent + 99) // 100
    end)
    figures[name] = durations:gather(order:gather(before + ranks))
  end
  return figures
end
