--- The lines above a report that say what the profile is: its source, its total and its filters.

local shareable = require "profkit.output.shareable"
local text = require "profkit.base.text"
local units = require "profkit.base.units"
local util = require "profkit.base.util"

local IDLE_SHARE, LEAST_IDLE = 0.5, 1e8 -- of the run, and in ns

---How long the run took, and how much of the cost is waiting.
---@param profile profkit.Profile
---@return string words to follow the total
---@return string? advice if a profile of the CPU leaves most of that time unexplained
local function describe_time(profile)
  local words, duration, waiting = profile:describe_time()
  local metric, has_wall = profile.metrics[profile._index], false
  local nanoseconds = metric.kind == "sampled"
    and (metric.interval or units.factor(metric.unit, "ns"))
  for _, other in ipairs(profile.metrics) do
    has_wall = has_wall or other.name == "wall"
  end
  local is_idle = nanoseconds
    and duration > LEAST_IDLE
    and profile.total * 1.0 * nanoseconds < duration * IDLE_SHARE
  if is_idle and waiting == 0 and #profile.filters == 0 and metric.name ~= "wall" then
    local how = has_wall and "--metric wall shows" or "profkit record --clock wall COMMAND records"
    return words, ("Most of that time was not on a CPU: %s where it went."):format(how)
  end
  return words
end

---What a level gained in a range of time is no share of where it ended.
---@param profile table
---@return boolean?
local function is_growth(profile)
  return shareable.is_profile(profile) and profile._range and profile.metrics[profile._index].level
end

local HEADING_WIDTH = 80

---@param profile table
---@return string?
local function other_metrics(profile)
  local current, others = profile._index, {}
  for index, metric in ipairs(current and profile.metrics or {}) do
    others[#others + 1] = index ~= current and text.printable(metric.name) or nil
  end
  local function line(count)
    local more = count < #others and (", and %d more"):format(#others - count) or ""
    return "other metrics (--metric): " .. table.concat(others, ", ", 1, count) .. more
  end
  local count = math.min(#others, HEADING_WIDTH)
  while count > 1 and text.width(line(count)) > HEADING_WIDTH do
    count = count - 1
  end
  return others[1] and text.shorten(line(count), HEADING_WIDTH)
end

---@param profile table a profile, or the summary of one side of a comparison
---@param names_metrics boolean whether to name the metrics that are not shown
---@return string[] lines
return function(profile, names_metrics)
  local total = (profile.self_estimated and "~" or "") .. units.format(profile.total, profile.unit)
  local function add_share(label, whole)
    local share = units.percent(profile.total, whole)
    total = ("%s, %s of %s%s"):format(total, share, label, units.format(whole, profile.unit))
  end
  if (profile.percent_base or profile.total) ~= profile.total then
    add_share("the base, ", profile.percent_base)
  elseif profile.unfiltered_total ~= profile.total and not is_growth(profile) then
    add_share("", profile.unfiltered_total)
  end
  local time, advice = "", nil
  if shareable.is_profile(profile) then
    time, advice = describe_time(profile)
  end
  local shape = profile.estimated and profile.shape == "stacks" and "estimated stacks"
    or profile.shape
  local about = shareable.description(profile)
  local source = about.source or "profile"
  local lines = {
    ("%s (%s, %s)  %s: %s"):format(source, profile.format, shape, profile.metric, total .. time),
    advice,
  }
  lines[#lines + 1] = names_metrics and other_metrics(profile) or nil
  if #about.filters > 0 then
    lines[#lines + 1] = "filters: " .. table.concat(about.filters, "; ")
  end
  return util.joined(lines, about.matches)
end
