--- The phases of a level, such as a heap's size: stretches in which it grows, holds or falls at a
--- steady rate. A stretch is cut where it is furthest from a straight line, until all are near one.

local TOLERANCE = 0.1 -- of the range of the level

---@param levels number[] at the end of each bucket; it is 0 before the first
---@param first integer
---@param last integer
---@return number distance
---@return integer bucket
local function furthest(levels, first, last)
  local start, most, at = levels[first] or 0, 0, first
  for i = first + 1, last - 1 do
    local distance =
      math.abs(levels[i] - start - (levels[last] - start) * ((i - first) / (last - first)))
    if distance > most then
      most, at = distance, i
    end
  end
  return most, at
end

---@param levels number[]
---@param limit integer
---@return integer[] ends the last bucket of each phase, from 0
---@return number tolerance
local function ends_of(levels, limit)
  local ends = { 0, #levels }
  local tolerance = TOLERANCE
    * (math.max(0, table.unpack(levels)) - math.min(0, table.unpack(levels)))
  while #ends <= limit do
    local most, place, cut = tolerance, nil, nil
    for i = 2, #ends do
      local distance, bucket = furthest(levels, ends[i - 1], ends[i])
      if distance > most then
        most, place, cut = distance, i, bucket
      end
    end
    if not place then
      break
    end
    table.insert(ends, place, cut)
  end
  return ends, tolerance
end

---@param costs profkit.CostOverTime by function
---@param limit integer
---@return table[] # each is marked by the function that has most of its growth or its fall, if it has one
return function(costs, limit)
  local ends, tolerance = ends_of(costs.all, limit)
  local rows = {}
  for i = 2, #ends do
    local first, last = ends[i - 1], ends[i]
    local growth = costs.all[last] - (costs.all[first] or 0)
    local row = {
      from = costs.edges[first + 1],
      to = costs.edges[last + 1],
      cost = growth,
      level = costs.all[last],
    }
    for _, series in ipairs(math.abs(growth) > tolerance / 2 and costs.series or {}) do
      local share = 100 * (series[last] - (series[first] or 0)) / growth
      if share > (row.share or 0) then
        row.name, row.file, row.line, row.share = series.name, series.fn.file, series.fn.line, share
      end
    end
    rows[i - 1] = row
  end
  return rows
end
