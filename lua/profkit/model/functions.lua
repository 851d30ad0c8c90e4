--- Questions about a profile's functions and the calls between them.

local Graph = require "profkit.model.graph"
local Rows = require "profkit.output.rows"
local headings = require "profkit.model.headings"
local resolve = require("profkit.base.options").resolve
local selector = require "profkit.base.selector"
local util = require "profkit.base.util"

---@class profkit.Profile
local Profile = require("profkit.model.profile").methods

local OPTIONS =
  { sort = { choices = Graph.SORTS }, limit = { type = "integer" }, metrics = { many = true } }

local NO_COUNTS = "this profile does not count calls, so the functions are in order of total cost"

---@class profkit.FunctionOptions
---@field sort? string the column to sort by
---@field limit? integer how many rows; 0 for all
---@field metrics? string[] other metrics to show, each by a part of its name

---@param profile profkit.Profile
---@param parts string[]?
---@return string[]? names in full
local function metrics_named(profile, parts)
  return parts and util.map(parts, function(part)
    return profile:_metric_named(part)
  end)
end

---Every function, the largest self cost first unless `sort` says otherwise.
---@param options profkit.FunctionOptions?
---@return profkit.Rows
function Profile:functions(options)
  options = resolve("functions", OPTIONS, options)
  local sort, metrics = options.sort or "self", metrics_named(self, options.metrics)
  local graph = Graph.new(self, false, metrics)
  local list, ids, count = {}, graph.core:rank(sort, options.limit ~= 0 and options.limit or nil)
  for i, id in ipairs(ids) do
    list[i] = graph:function_row(id)
  end
  return Rows.new(list, {
    profile = self,
    columns = headings.of_functions(self, metrics, sort),
    count = count,
    noun = "functions",
    warnings = { sort:find "call" and list[1] and not list[1].calls and NO_COUNTS or nil },
  })
end

---The `count` (by default 20) functions with the largest self cost.
---@param count integer?
---@param options profkit.FunctionOptions?
---@return profkit.Rows
function Profile:top(count, options)
  if type(count) == "table" then
    return self:functions(util.merged({ limit = 20 }, count))
  end
  return self:functions(util.merged(resolve("top", OPTIONS, options), { limit = count or 20 }))
end

---@param profile profkit.Profile
---@param question string
local function require_calls(profile, question)
  if profile.shape == "flat" then
    util.raise(
      "%s: this profile is flat, and does not say who called whom"
        .. "; record it with call stacks, or see its functions with top",
      question
    )
  end
end

---Rows for the arcs at one end of which is a selected function.
---@param profile profkit.Profile
---@param wanted profkit.Selector
---@param options profkit.FunctionOptions?
---@param question "callers"|"callees"
---@return profkit.Rows
local function neighbours(profile, wanted, options, question)
  require_calls(profile, question)
  options = resolve(question, OPTIONS, options)
  local sort, metrics = options.sort or "total", metrics_named(profile, options.metrics)
  local graph, list = Graph.new(profile, true, metrics), {}
  local data = graph.data
  local picked, match, warning = selector.pick(wanted, data:used())
  local arcs = {}
  for id in pairs(picked) do
    local own = graph.core:arcs_of(id, question == "callers")
    table.move(own, 1, #own, #arcs + 1, arcs)
  end
  table.sort(arcs)
  for _, arc in ipairs(arcs) do
    local other, subject = graph.core:arc_at(arc)
    if question == "callees" then
      other, subject = subject, other
    end
    local row = graph:fill(data:record(other), Graph.arc_figures, arc)
    local of = data:records()[subject]
    row.of, row.of_file, row.of_line = of.name, of.file, of.line
    list[#list + 1] = row
  end
  local rows = Rows.new(list, {
    profile = profile,
    columns = headings.of_calls(profile, metrics, sort, question),
    notes = { ("%s of %s (matches %s)"):format(question, match:match "^(.*): (.*)") },
    warnings = { warning },
    noun = question,
  })
  return rows:sort("name"):sort(sort):limit(options.limit or 0)
end

---Who calls the selected functions. A row's figures are the part of `of` under that caller.
---@param wanted profkit.Selector
---@param options profkit.FunctionOptions?
---@return profkit.Rows
function Profile:callers(wanted, options)
  return neighbours(self, wanted, options, "callers")
end

---Whom the selected functions call. A row's figures are the part of that callee under `of`.
---@param wanted profkit.Selector
---@param options profkit.FunctionOptions?
---@return profkit.Rows
function Profile:callees(wanted, options)
  return neighbours(self, wanted, options, "callees")
end

---The groups of two or more functions that all reach each other, the costliest first.
---@return profkit.Rows
function Profile:cycles()
  require_calls(self, "cycles")
  local list = {}
  for i, cycle in ipairs(self._data:graph(self._index, true):cycles()) do
    local members = util.map(cycle, function(id)
      return self._data:records()[id]
    end)
    list[i] = {
      functions = members,
      size = #members,
      self = cycle.self,
      total = cycle.total,
      estimated = cycle.estimated or self.estimated,
    }
  end
  return Rows.new(list, { profile = self, columns = headings.of_cycles(), noun = "cycles" })
    :sort "total"
end

---The functions that are called, but for which the profile has no record of self cost.
---@return profkit.Function[]
function Profile:unrecorded()
  return util.map(self._data.store:unrecorded(), function(id)
    return (self._data:record(id))
  end)
end

---How many functions, stack nodes, calls between functions, rows of cost and timed events it holds,
---and in how many bytes.
---@return { functions: integer, nodes: integer, arcs: integer, samples: integer, events: integer, bytes: integer }
function Profile:sizes()
  local _, nodes, samples = self._data:without_call_lines().store:sizes()
  local _, _, _, bytes, events = self._data.store:sizes()
  local graph = self._data:graph(self._index, true)
  local _, functions = graph:rank("self", 0)
  return {
    functions = functions,
    nodes = self.shape == "stacks" and nodes or 0,
    arcs = graph:arc_count(),
    samples = samples,
    events = events,
    bytes = bytes,
  }
end
