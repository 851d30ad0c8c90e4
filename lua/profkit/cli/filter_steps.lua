--- The filters of a command line or of the browser, each with its argument and options.

local pk = require "profkit"

---@class profkit.FilterStep
---@field name? string of a filter
---@field argument? any
---@field options? table
---@field side? string the only side of a comparison that it applies to
---@field words? string the argument for the command line, if it is not a string
---@field code? string Lua that was typed in the browser, in place of a filter
---@field apply? fun(profile: profkit.Profile): profkit.Profile what that code does

local filter_steps = {}

---What some filters and a report say that they need; nil if one does not say.
---@param steps profkit.FilterStep[]
---@param report profkit.Report?
---@param values table? of the command line; without them, the needs of every option count
---@return profkit.Needs?
function filter_steps.needs(steps, report, values)
  local entries, needs = { report }, {}
  for _, step in ipairs(steps) do
    table.insert(entries, pk.filters[step.name])
  end
  for _, entry in ipairs(entries) do
    if not entry.needs then
      return nil
    end
    for option, need in pairs(entry.needs) do
      needs[#needs + 1] = (math.type(option) or not values or values[option]) and need or nil
    end
  end
  return needs
end

---@param profile profkit.Profile
---@param step profkit.FilterStep
---@param side string? which side of a comparison the profile is
---@return profkit.Profile
function filter_steps.apply(profile, step, side)
  if (step.side or side) ~= side then
    return profile
  elseif step.apply then
    return step.apply(profile)
  end
  return profile[step.name](profile, step.argument or step.options, step.argument and step.options)
end

---Warns if the current metric has no cost while others have.
---@param profile profkit.Profile
---@return profkit.Profile
local function with_metric_advice(profile)
  local others = {}
  for _, metric in ipairs(profile.total == 0 and profile.metrics or {}) do
    if profile:use(metric.name).total ~= 0 then
      others[#others + 1] = "--metric " .. metric.name
    end
  end
  local costliest = others[1] and profile:top(1)[1]
  if not others[1] or (costliest and costliest.self ~= 0) then -- gains and losses may add up to 0
    return profile
  end
  local message = "every cost in %s is 0; try %s"
  return profile:with_warning(message:format(profile.metric, table.concat(others, " or ")))
end

---The profile after the filters of a command line.
---@param profile profkit.Profile
---@param values table
---@param side string?
---@return profkit.Profile
function filter_steps.filtered(profile, values, side)
  for _, step in ipairs(values.filter_steps) do
    profile = filter_steps.apply(profile, step, side)
  end
  return with_metric_advice(profile)
end

return filter_steps
