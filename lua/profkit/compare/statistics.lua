--- Whether two sets of runs differ by more than their noise. docs/comparing.md has the method.

local statistics = {}

local NORMAL = 400 -- degrees of freedom at which Student's t is as good as the normal law

---The chance that |t| is larger, for whole degrees of freedom, where the integral is a finite sum.
---@param t number
---@param freedom integer
---@return number
function statistics.tail(t, freedom)
  local angle = math.atan(t / math.sqrt(freedom))
  local is_odd, cosine = freedom % 2 == 1, math.cos(angle)
  local sum, term = 0, is_odd and cosine or 1
  for power = is_odd and 1 or 0, freedom - 2, 2 do
    sum, term = sum + term, term * cosine * cosine * (power + 1) / (power + 2)
  end
  return 1 - (is_odd and (angle + math.sin(angle) * sum) * 2 / math.pi or math.sin(angle) * sum)
end

local criticals = {}

---The |t| that is passed with at most this chance. Chances are rounded down to a few hundred
---steps, so that thousands of functions share their answers.
---@param chance number
---@param freedom integer
---@return number
function statistics.critical(chance, freedom)
  local step = math.ceil(-4 * math.log(math.max(chance, 1e-12), 2))
  local key = step * 1000 + freedom
  if not criticals[key] then
    local low, high = 0.0, 30.0 -- as logarithms
    for _ = 1, 40 do
      local middle = (low + high) / 2
      if statistics.tail(math.exp(middle) - 1, freedom) > 2 ^ (-step / 4) then
        low = middle
      else
        high = middle
      end
    end
    criticals[key] = math.exp(high) - 1
  end
  return criticals[key]
end

---@class profkit.Side
---@field mean number
---@field variance number between runs; 0 for one run
---@field runs integer

---@param values table<integer, number> by run; a missing one is 0
---@param runs integer
---@return profkit.Side
function statistics.side(values, runs)
  -- Summed as differences from the first, so that equal counters give exactly no variance.
  local first, sum, squares = values[1] or 0, 0.0, 0
  for run = 2, runs do
    sum = sum + ((values[run] or 0) - first)
  end
  local has_floats = false
  for run = 1, runs do
    has_floats = has_floats or math.type(values[run]) == "float"
    squares = squares + ((values[run] or 0) - first - sum / runs) ^ 2
  end
  local offset = sum / runs
  if has_floats and squares <= (first * 1e-12) ^ 2 then
    squares = 0 -- what scaling left in the last bits is not noise
  end
  return {
    mean = first + (math.tointeger(offset) or offset),
    variance = squares / math.max(runs - 1, 1),
    runs = runs,
  }
end

---Half the width of the interval for the difference of two means: Welch's, with each variance at
---least that of sampling. Nothing if there is no way to know.
---@param a profkit.Side
---@param b profkit.Side
---@param metric profkit.Metric
---@param chance number of a false alarm
---@return number?
function statistics.margin(a, b, metric, chance)
  local period = metric.kind == "sampled" and metric.period or 0
  local function error_of(side, other)
    local measured = side.runs > 1 and side.variance or other.variance
    return math.max(measured, period * math.abs(side.mean)) / side.runs
  end
  local x, y = error_of(a, b), error_of(b, a)
  local freedom = math.max(a.runs, b.runs) - 1
  if freedom == 0 and period == 0 and metric.kind ~= "exact" then
    return nil
  elseif x + y == 0 then
    return 0
  elseif a.runs > 1 and b.runs > 1 then
    freedom = math.floor((x + y) ^ 2 / (x ^ 2 / (a.runs - 1) + y ^ 2 / (b.runs - 1)) + 1e-9)
  end
  return math.sqrt(x + y)
    * statistics.critical(chance, freedom >= 1 and math.min(freedom, NORMAL) or NORMAL)
end

return statistics
