--- pk.runs: runs that are kept apart. Each is loaded and filtered only when its turn comes, so memory
--- need not hold them all.

local Profile = require "profkit.model.profile"
local directories = require "profkit.read.directories"
local load = require "profkit.read.load"
local merge = require "profkit.read.merge"
local outputs = require "profkit.base.outputs"
local registries = require "profkit.base.registry"
local reporting = require "profkit.output.reporting"
local util = require "profkit.base.util"

---The registered filters are methods too, and give new runs.
---@class profkit.Runs
---@field sources string[] the files
---@field warnings string[] always empty: each run has its own
---@field private start fun(): fun(): profkit.Profile?
local Runs = {}
local class = { __name = "profkit.Runs" }

---@param sources string[]
---@param start fun(): fun(): profkit.Profile? gives an iterator over the runs
---@return profkit.Runs
local function from_iterator(sources, start)
  return setmetatable({ sources = sources, start = start, warnings = {} }, class)
end

---Iterates over the runs. It raises if one cannot be loaded.
---@return fun(): profkit.Profile?
function Runs:each()
  return self.start()
end

---The sum of the runs, unless the report declares `each_run`.
---@param runs profkit.Runs
---@param name string|profkit.Report|nil
---@return table?
local function sum_for(runs, name)
  local report = type(name) == "table" and name or registries.get("reports", name or "top")
  if not report.each_run then
    local sum, problem = merge(runs:each())
    return sum or error(problem, 0)
  end
end

---@param name string
---@param options table?
---@return profkit.Rows
function Runs:rows(name, options)
  local sum = sum_for(self, name)
  return sum and sum:rows(name, options) or reporting.rows(self, name, options)
end

---@param name string?
---@param options table?
---@return string
function Runs:report(name, options)
  local sum = sum_for(self, name)
  return sum and sum:report(name, options) or reporting.to_string(self, name or "top", options)
end

---@param target string|file*
---@param options table?
---@return true? written
---@return string? message
function Runs:write(target, options)
  return util.attempt(function()
    local name = options and options.report
    if type(target) == "string" then
      name = name or reporting.name_for(target)
      if outputs.count_among(target, self.sources) > 0 then
        outputs.refuse(target)
      end
    end
    local sum = sum_for(self, name)
    if sum then
      return sum:write(target, options)
    end
    return reporting.write(self, target, options)
  end)
end

local methods = util.guarded(Runs, class, "runs")

function class.__index(_, name)
  if methods[name] or not registries.filters[name] then
    return methods[name]
  end
  return function(runs, argument, options)
    return from_iterator(runs.sources, function()
      local next_run = runs:each()
      return function()
        local run = next_run()
        return run and run[name](run, argument, options)
      end
    end)
  end
end

---@param items profkit.Runs|profkit.Profile|string|(profkit.Profile|string)[] profiles, files and directories
---@param options profkit.LoadOptions?
---@return profkit.Runs
local function new(items, options)
  if getmetatable(items) == class then
    return items --[[@as profkit.Runs]]
  end
  local list = (type(items) ~= "table" or Profile.is_profile(items)) and { items } or items
  for i = 1, math.max(util.last_index(list), 1) do
    if type(list[i]) ~= "string" and not Profile.is_profile(list[i]) then
      util.raise "runs are a profile, a file or a directory, or a list of one or more of those"
    end
  end
  list = directories.expanded(list)
  local sources = {}
  for _, item in ipairs(list) do
    local own = type(item) == "string" and { item } or item.sources
    table.move(own, 1, #own, #sources + 1, sources)
  end
  return from_iterator(sources, function()
    local at = 0
    return function()
      at = at + 1
      if type(list[at]) ~= "string" then
        return list[at]
      end
      local run, problem = load.file(list[at], options)
      return run or error(problem, 0)
    end
  end)
end

return { new = new, from_iterator = from_iterator }
