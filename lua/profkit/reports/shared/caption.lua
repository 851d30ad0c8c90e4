--- What a picture or a page is of, and how costs are worded, as plain text.

local pk = require "profkit"

local caption = {}

---Scaled costs that differ by less than this share differ only by the order of their additions.
local ROUNDING = 1e-9

---@param profile profkit.Profile
---@return string
local function name_of(profile)
  local path = profile.sources[1] or profile.source or "profile"
  local first = path:match "^.*/(.+)" or path
  return #profile.sources > 1 and ("%s and %d more"):format(first, #profile.sources - 1) or first
end

---The title that was given, or else the name of the file.
---@param profile profkit.Profile
---@param options { title?: string, diff?: profkit.Diff }
---@return string
function caption.title(profile, options)
  return options.title
    or options.diff and name_of(options.diff.base) .. " → " .. name_of(profile)
    or name_of(profile)
end

---The filters that were applied; each with its side, if a comparison's sides had different ones.
---@param profile profkit.Profile
---@param diff profkit.Diff? the comparison whose new side it is
---@return string[]
function caption.filters(profile, diff)
  if not diff or table.concat(diff.base.filters, "\n") == table.concat(profile.filters, "\n") then
    return profile.filters
  end
  local list = {}
  for _, side in ipairs { { "base: ", diff.base }, { "new: ", profile } } do
    for _, filter in ipairs(side[2].filters) do
      table.insert(list, side[1] .. filter)
    end
  end
  return list
end

---Where a function is defined: its file and line, or else its module.
---@param fn profkit.Function
---@return string?
function caption.place(fn)
  return fn.file and fn.line and fn.file .. ":" .. fn.line or fn.file or fn.module
end

---"1.20 ms (3.0%)"
---@param profile profkit.Profile
---@param cost number
---@return string
function caption.cost(profile, cost)
  local share = pk.units.percent(cost, profile.percent_base)
  return ("%s (%s)"):format(pk.units.format(cost, profile.unit), share)
end

---"+1.20 ms (+3.0%)"
---@param base number
---@param new number
---@param unit string
---@return string
function caption.change(base, new, unit)
  new = math.abs(new - base) <= math.abs(base) * ROUNDING and base or new
  local sign = new > base and "+" or ""
  local share = base ~= 0 and (" (%s%s)"):format(sign, pk.units.percent(new - base, math.abs(base)))
  return sign .. pk.units.format(new - base, unit) .. (share or "")
end

---What a comparison makes of the change in the total: "slower, by +1.00 ms to +1.40 ms".
---@param diff profkit.Diff
---@return string
function caption.verdict(diff)
  local total = diff.total
  local function signed(cost)
    return (cost > 0 and "+" or "") .. pk.units.format(cost, diff.unit)
  end
  local interval = total.low
    and total.low < total.high
    and signed(total.low) .. " to " .. signed(total.high)
  if diff.normalized then
    return "scaled to equal totals"
  elseif total.status ~= "same" then
    local sizes = diff.unit == "bytes" and { slower = "larger", faster = "smaller" } or {}
    return (sizes[total.status] or total.status) .. (interval and ", by " .. interval or "")
  elseif interval then
    return "within the noise: " .. interval
  end
  return total.change == 0 and "the same" or "within the noise"
end

---What a level gained in a part of the run is no share of where it ended.
---@param profile profkit.Profile
---@return boolean?
local function is_growth(profile)
  return profile.metrics[profile:metric_index(profile.metric)].level
    and select(2, profile:describe_time()) < (profile.duration or 0)
end

---@param profile profkit.Profile
---@param diff profkit.Diff? the comparison whose new side it is
---@return string
function caption.total(profile, diff)
  local unit, whole = profile.unit, profile.unfiltered_total
  local total = (profile.self_estimated and "~" or "") .. pk.units.format(profile.total, unit)
  local function with_share(label, of)
    local share = pk.units.percent(profile.total, of)
    return ("%s, %s of %s%s"):format(total, share, label, pk.units.format(of, unit))
  end
  if diff then
    local change = caption.change(diff.base.total, profile.total, unit)
    return ("%s → %s, %s"):format(pk.units.format(diff.base.total, unit), total, change)
  elseif profile.percent_base ~= profile.total then
    return with_share("the base, ", profile.percent_base)
  elseif whole ~= profile.total and not is_growth(profile) then
    return with_share("", whole)
  end
  return total
end

return caption
