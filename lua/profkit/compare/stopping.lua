--- When a comparison that makes its own runs has enough of them.
---
--- To stop at the first change that stands out from the noise would give chance many tries at a false
--- alarm. So the runs are looked at only now and then, and a change ends them early only if it is
--- far beyond its margin, where chance all but never gets (the rule of Haybittle and Peto). The
--- comparison at the end can then use the usual margins.

local stopping = {}

local FIRST_LOOK, GROWTH = 5, 1.5 -- in runs a side
local FAR_BEYOND = 1.5 -- margins of error
local SPREAD = 0.25 -- of the total's change: a function with less does not explain it
local NEGLIGIBLE = 5 -- percent of the base total

---Whether the runs are looked at when there are this many a side: 5, 8, 12, 18, 27 and so on.
---@param runs integer
---@return boolean
function stopping.is_look(runs)
  local look = FIRST_LOOK
  while look < runs do
    look = math.ceil(look * GROWTH)
  end
  return look == runs
end

---@param figures profkit.Change
---@return number # how many margins of error the change is; 1 is enough to count
local function strength(figures)
  local nearest = figures.change > 0 and figures.low or figures.high
  if figures.change == 0 or not nearest then
    return 0
  end
  return math.abs(figures.change / (figures.change - nearest))
end

---Whether the function that changed most did so beyond doubt. Where the change is spread over many,
---the total stands in for it.
---@param diff profkit.Diff
---@param size fun(change: number): number
---@return boolean
local function is_plain(diff, size)
  local largest
  for _, row in ipairs(diff:rows()) do
    if size(row.change) > (largest and size(largest.change) or 0) then
      largest = row
    end
  end
  if not largest then
    return false
  end
  local is_spread = size(largest.change) < SPREAD * size(diff.total.change)
  return strength(is_spread and diff.total or largest) > FAR_BEYOND
end

---@param change number
---@return number
local function rise(change)
  return math.max(change, 0)
end

---Whether more runs are needless: a change is plain, or there is none and the total is known well.
---@param diff profkit.Diff
---@param allowance number? percent, for a check, to which only a larger rise matters
---@return boolean
function stopping.is_settled(diff, allowance)
  local total = diff.total
  local bound = math.abs(total.base) * math.max(allowance or 0, NEGLIGIBLE) / 100
  local low, high = total.low or total.change, total.high or total.change
  if allowance then
    local verdict = diff:verdict(allowance).verdict
    return verdict == "failed" and is_plain(diff, rise) or verdict == "passed" and high <= bound
  end
  local first = diff:rows()[1] -- real changes come first
  local is_same = total.status == "same" and (not first or first.status == "same")
  return is_plain(diff, math.abs) or is_same and -bound <= low and high <= bound
end

return stopping
