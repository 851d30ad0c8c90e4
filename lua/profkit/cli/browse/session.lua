--- What is being browsed: the runs that were loaded, the filters on them, and the metric.
--- Only what the views have needed so far is loaded. A change that fails changes nothing.

local filter_steps = require "profkit.cli.filter_steps"
local pk = require "profkit"
local set_of_needs = require("profkit.base.needs").set
local util = require "profkit.base.util"

---@alias profkit.BrowsedRuns { base?: profkit.Profile[], new: profkit.Profile[] }

---Gives the runs, and the needs that they meet: nil for all.
---@alias profkit.Loader fun(needs: string[]?): profkit.BrowsedRuns, string[]?

---@class profkit.Session
---@field profile profkit.Profile after the filters; the new side of a comparison
---@field diff? profkit.Diff
---@field steps profkit.FilterStep[]
---@field metric? string if one was chosen
---@field comparing { normalize?: boolean, metric?: string }
---@field private load profkit.Loader
---@field private loaded? string[] the needs that are met; nil for all
---@field private stages profkit.BrowsedRuns[] as loaded, and then after each step, so that undoing is free
---@field private by_name? table<string, profkit.Function[]>
local Session = {}
Session.__index = Session

---@param load profkit.Loader
---@param steps profkit.FilterStep[]
---@param comparing table
---@return profkit.Session
function Session.new(load, steps, comparing)
  local self = setmetatable({ load = load, comparing = comparing, steps = {} }, Session)
  local runs, loaded = load(filter_steps.needs(steps))
  self:rebuild({ runs }, steps)
  self.loaded = loaded
  return self
end

---@param runs profkit.BrowsedRuns
---@param change fun(profile: profkit.Profile, side: string): profkit.Profile
---@return profkit.BrowsedRuns
local function map_runs(runs, change)
  local changed = {}
  for side, profiles in pairs(runs) do
    changed[side] = util.map(profiles, function(profile)
      return change(profile, side)
    end)
  end
  return changed
end

---Applies the steps for which there is no stage yet, and makes the result current.
---@private
---@param stages profkit.BrowsedRuns[]
---@param steps profkit.FilterStep[]
---@param metric string?
function Session:rebuild(stages, steps, metric)
  local function in_metric(profile)
    return metric and profile.metric ~= metric and profile:use(metric) or profile
  end
  for i = #stages, #steps do
    stages[i + 1] = map_runs(stages[i], function(profile, side)
      return filter_steps.apply(in_metric(profile), steps[i], side)
    end)
  end
  local runs, diff, problem = map_runs(stages[#stages], in_metric), nil, nil
  if runs.base then
    diff, problem = pk.diff(runs.base, runs.new, self.comparing)
  end
  if problem then
    error(problem, 0)
  end
  self.profile = diff and #runs.new > 1 and diff.new or runs.new[1]
  self.stages, self.steps, self.metric, self.diff, self.by_name = stages, steps, metric, diff, nil
end

---Whether the files must be read again to meet some needs.
---@param needs string[]? nil for all
---@return boolean
function Session:lacks(needs)
  local loaded = set_of_needs(self.loaded)
  for need in pairs(set_of_needs(needs)) do
    if not loaded[need] then
      return true
    end
  end
  return false
end

---@param needs string[]? nil for all
function Session:load_more(needs)
  local runs, loaded = self.load(needs and util.joined(self.loaded, needs))
  self:rebuild({ runs }, self.steps, self.metric)
  self.loaded = loaded
end

---@param steps profkit.FilterStep[]
---@param metric string? if it changes too
function Session:add(steps, metric)
  self:rebuild(util.joined(self.stages, {}), util.joined(self.steps, steps), metric or self.metric)
end

---@param place integer of a step
function Session:remove(place)
  local steps = util.joined(self.steps, {})
  table.remove(steps, place)
  self:rebuild(table.move(self.stages, 1, place, 1, {}), steps, self.metric)
end

---@return profkit.Metric[]
function Session:metrics()
  return self.stages[#self.stages].new[1].metrics
end

---The functions that have a name, the costliest first.
---@param name string
---@return profkit.Function[]
function Session:named(name)
  if not self.by_name then
    local by_name = {}
    for _, profile in ipairs { self.profile, self.diff and self.diff.base } do
      for _, fn in ipairs(profile:columns("functions").fn:list()) do
        by_name[fn.name] = by_name[fn.name] or {}
        table.insert(by_name[fn.name], fn)
      end
    end
    self.by_name = by_name
  end
  return self.by_name[name] or {}
end

---The function that a row of any report is about. Some rows have only a part of its record.
---@param row table?
---@return profkit.Function?
function Session:function_of(row)
  if not row or row.label or type(row.name) ~= "string" then
    return nil
  end
  local best, most = nil, -1
  for _, fn in ipairs(self:named(row.name)) do
    local agreeing = 0
    for _, field in ipairs { "file", "module", "line", "column" } do
      agreeing = agreeing + (fn[field] == row[field] and 1 or 0)
    end
    if agreeing > most then
      best, most = fn, agreeing
    end
  end
  return best
end

return Session
