--- The change in each function's cost between two sets of runs whose functions have been matched.

local identity = require "profkit.base.identity"
local statistics = require "profkit.compare.statistics"

local changes = {}

---Two-sided significance levels (chances of a false alarm): for all functions, and the total.
local FUNCTIONS_ALPHA, TOTAL_ALPHA = 0.03, 0.01

---@class profkit.Runs
---@field profiles profkit.Profile[] the base ones, then the new
---@field base integer how many are base ones
---@field metric profkit.Metric

---@class profkit.Change
---@field base number the mean of the runs
---@field new number
---@field change number
---@field low? number the interval, where the noise is known
---@field high? number
---@field status "slower"|"faster"|"same"

---@class profkit.Row: profkit.Change
---@field status "slower"|"faster"|"same"|"new"|"gone"|"renamed"
---@field was? string its name before a rename
---@field path_change number along its `path`

---@param runs profkit.Runs
---@param costs table<integer, number> by run; a missing one is 0
---@param alpha_for fun(size: number): number
---@return profkit.Change
local function measure(runs, costs, alpha_for)
  local base = statistics.side(costs, runs.base)
  local new_costs = table.move(costs, runs.base + 1, #runs.profiles, 1, {})
  local new = statistics.side(new_costs, #runs.profiles - runs.base)
  local size, change = math.abs(base.mean * 1.0) + math.abs(new.mean * 1.0), new.mean - base.mean
  if math.type(change) == "float" and math.abs(change) <= size * 1e-12 then
    change = 0
  end
  local margin = statistics.margin(base, new, runs.metric, alpha_for(size))
  local status = "same"
  if math.abs(change) > (margin or 0) then
    status = change > 0 and "slower" or "faster"
  end
  return {
    base = base.mean,
    new = new.mean,
    change = change,
    low = margin and change - margin,
    high = margin and change + margin,
    status = status,
  }
end

---@param runs profkit.Runs
---@return profkit.Change
function changes.of_total(runs)
  local costs = {}
  for run, profile in ipairs(runs.profiles) do
    costs[run] = profile.total
  end
  return measure(runs, costs, function()
    return TOTAL_ALPHA
  end)
end

---@param runs profkit.Runs
---@return table[] entries each function's record and costs
---@return number size of all self costs
local function gather(runs)
  local entries, known, size = {}, {}, 0.0
  for run, profile in ipairs(runs.profiles) do
    local side = run <= runs.base and "base" or "new"
    for _, row in ipairs(profile:functions()) do
      local key = identity(row)
      if not known[key] then
        known[key] = { fn = row, self = {}, total = {}, sides = {}, has_total = true }
        entries[#entries + 1] = known[key]
      end
      local entry = known[key]
      entry.self[run], entry.total[run], entry.sides[side] = row.self, row.total, true
      entry.has_total = entry.has_total and row.total ~= nil
      entry.estimated = entry.estimated or row.estimated
      entry.self_estimated = entry.self_estimated or row.self_estimated
      size = size
        + math.abs(row.self) / (side == "base" and runs.base or #runs.profiles - runs.base)
    end
  end
  return entries, size
end

---A row for each function. The chance of a false alarm is shared among them by their cost, so
---thousands of tiny functions do not blunt the test for the few that matter.
---@param runs profkit.Runs
---@return table[]
function changes.of_functions(runs)
  local entries, whole = gather(runs)
  local function alpha_for(size)
    return FUNCTIONS_ALPHA * (whole > 0 and math.min(size / whole, 1) or 1)
  end
  local rows = {}
  for i, entry in ipairs(entries) do
    local fn, own = entry.fn, measure(runs, entry.self, alpha_for)
    local total = entry.has_total and measure(runs, entry.total, alpha_for) or { status = "same" }
    local status = own.status --[[@as string]]
    local is_real = own.status ~= "same" or total.status ~= "same"
    if is_real and not entry.sides.base then
      status = "new"
    elseif is_real and not entry.sides.new then
      status = "gone"
    end
    -- stylua: ignore
    rows[i] = {
      name = fn.name, file = fn.file, line = fn.line, column = fn.column, module = fn.module,
      base = own.base, new = own.new, change = own.change, low = own.low, high = own.high,
      base_total = total.base, new_total = total.new, change_total = total.change,
      low_total = total.low, high_total = total.high,
      estimated = entry.estimated, self_estimated = entry.self_estimated, status = status,
    }
  end
  return rows
end

return changes
