--- Profile:columns: one part of a profile as columns, for a report that looks at all of it.

local columns = require "profkit.base.column"
local resolve = require("profkit.base.options").resolve
local selector = require "profkit.base.selector"
local span_arguments = require "profkit.model.span_arguments"
local util = require "profkit.base.util"

---@class profkit.Profile
local Profile = require("profkit.model.profile").methods

---Columns by name, which are all `count` long.
---@alias profkit.Columns table<string, any>

local MARK = { true }

---Makes the ids in a column stand for what its name says that they are.
---@param data profkit.Data
---@param name string
---@param column profkit.Column
---@return profkit.Column
local function named(data, name, column)
  if name == "fn" or name == "caller" or name == "callee" then
    return columns.naming(column, data:records())
  elseif name == "file" then
    return columns.naming(column, data:strings())
  elseif name == "labels" then
    return columns.naming(column, data:label_sets())
  elseif name == "estimated" or name == "self_estimated" or name == "merged" then
    return columns.naming(column, MARK)
  end
  return column
end

---@param data profkit.Data
---@param names (string|false)[]
---@param ... profkit.Column one for each name
---@return profkit.Columns
local function by_name(data, names, ...)
  local result = { count = #(...) } ---@type profkit.Columns
  for i, column in ipairs { ... } do
    if names[i] then
      result[names[i]] = named(data, names[i] --[[@as string]], column)
    end
  end
  return result
end

---A table in which each column is made when it is first read.
---@param count integer
---@param names string[]
---@param make fun(name: string): any
---@return profkit.Columns
local function on_demand(count, names, make)
  local is_name = util.set(names)
  return setmetatable({ count = count }, {
    __index = function(result, name)
      rawset(result, name, is_name[name] and make(name) or nil)
      return rawget(result, name)
    end,
    __pairs = function(result)
      for _, name in ipairs(names) do
        local _ = result[name]
      end
      return next, result
    end,
  })
end

---@param result profkit.Columns
---@param name string
---@param is_estimate boolean
local function mark_all(result, name, is_estimate)
  if is_estimate then
    result[name] = columns.new(MARK):spread(columns.new { result.count })
  end
end

local FIGURES = { "self", "total", "calls", "primitive_calls", "estimated", "self_estimated" }

---@type table<string, fun(profile: profkit.Profile, options: table): profkit.Columns>
local PARTS = {}

---@param profile profkit.Profile
---@param graph profkit.core.Graph
---@param is_ranked boolean
---@return profkit.Columns
local function functions_of(profile, graph, is_ranked)
  local all = { graph:columns(false) }
  local ids <close> = is_ranked and columns.new((graph:rank "self")) or all[3]:where()
  local kept = util.map(all, function(column)
    local by_id <close> = column
    return by_id:gather(ids)
  end)
  local result = by_name(profile._data, util.joined({ false, "fn" }, FIGURES), table.unpack(kept))
  mark_all(result, "estimated", profile.estimated)
  mark_all(result, "self_estimated", profile.self_estimated)
  return result
end

function PARTS.functions(profile)
  local graph, _ <close> = profile._data:temporary_graph(profile._index, true)
  return functions_of(profile, graph, true)
end

function PARTS.arcs(profile, options)
  local graph, _ <close> = profile._data:temporary_graph(profile._index)
  local result =
    by_name(profile._data, util.joined({ "caller", "callee" }, FIGURES), graph:columns(true))
  mark_all(result, "estimated", profile.estimated)
  mark_all(result, "self_estimated", profile.estimated)
  result.functions = options.functions and functions_of(profile, graph, false) or nil
  return result
end

function PARTS.nodes(profile)
  local data = profile._data
  local _, count = data.store:sizes()
  return on_demand(count, { "parent", "fn", "line", "file", "depth" }, function(name)
    return named(data, name, data.store:field("nodes." .. name))
  end)
end

function PARTS.samples(profile, options)
  local data = profile._data
  local function costs(metric)
    local view = profile:use(metric)
    return data.store:costs(view._index, options.whole and view:_whole_costs(data.store) or nil)
  end
  local _, _, count = data.store:sizes()
  local names = { "node", "fn", "cost", "costs", "line", "file", "labels", "calls", "instruction" }
  return on_demand(count, names, function(name)
    if name == "cost" then
      return costs(profile.metric)
    elseif name == "costs" then
      return options.metrics and util.map(options.metrics, costs)
    elseif name == "instruction" then
      local decoder = require("profkit.model.instructions").decoder(data.store, profile._addresses)
      return columns.naming(data.store:field "samples.instruction", decoder)
    end
    return named(data, name, data.store:field("samples." .. name))
  end)
end

function PARTS.events(profile, options)
  local data, names = profile._data, { "time", "duration", "cost", "sample", "merged" }
  return by_name(data, names, data.store:events(options.calls and 0 or profile._index))
end

function PARTS.spans(profile)
  local data, names = profile._data, { "time", "duration", "node", "fn", "labels", "arguments" }
  local result = by_name(data, names, data.store:spans())
  columns.naming(result.arguments, span_arguments.decoder(data.store))
  result.dropped, result.least = select(3, data.store:span_counts())
  return result
end

---A table of this many lines fits in the processor's cache.
local LINES_PER_BATCH = 65536

---Finds the functions that may have one of the hottest lines, by ranking the lines of a few
---functions at a time. That takes a fraction of the memory that one table of all lines would.
---@param store profkit.core.Store
---@param wanted table<integer, any>?
---@param rank fun(wanted: table): integer, number, profkit.Column
---@return table<integer, boolean> finalists
---@return { count_without_limit: integer, without_line: number } sums over all the wanted functions
local function shortlist(store, wanted, rank)
  local functions, _, samples = store:sizes()
  local step = functions // math.min(samples // LINES_PER_BATCH, 16) + 1
  local finalists, count, without_line = {}, 0, 0
  for first = 1, functions, step do
    local batch = {}
    for id = first, math.min(first + step - 1, functions) do
      batch[id] = not wanted or wanted[id] or nil
    end
    local lines, unplaced, ids = rank(batch)
    count, without_line = count + lines, without_line + unplaced
    for _, id in ipairs(ids) do
      finalists[id] = true
    end
  end
  return finalists, { count_without_limit = count, without_line = without_line }
end

function PARTS.lines(profile, options)
  local data = profile._data
  local wanted = options.of ~= nil and selector.pick(options.of, data:used()) or nil
  local needs_graph = profile.shape == "graph" and select(2, profile:has_lines())
  local graph = needs_graph and data:graph(profile._index, true) or nil
  local limit = math.min(options.limit or 0, 0x7fffffff)
  local function rank(functions)
    return data.store:lines(profile._index, functions, graph, options.calls, limit)
  end
  local is_long, sums = select(3, data.store:sizes()) > 2 * LINES_PER_BATCH, nil
  if is_long and limit > 0 and profile.shape ~= "stacks" and not options.calls then
    wanted, sums = shortlist(data.store, wanted, rank)
  end
  local function listed(all, without_line, ...)
    local names = { "fn", "file", "line", "callee", "self", "total", "calls", "estimated" }
    sums = sums or { count_without_limit = all, without_line = without_line }
    return util.merged(by_name(data, names, ...), sums)
  end
  local result = listed(rank(wanted))
  mark_all(result, "estimated", profile.estimated or profile.self_estimated)
  return result
end

local OPTIONS = {
  of = {},
  calls = false,
  functions = false,
  limit = { type = "integer" },
  lines = false,
  whole = false,
  metrics = { many = true },
}

---@class profkit.ColumnOptions
---@field lines? boolean nodes and samples differ if their calls were made from different lines
---@field metrics? string[] samples have `costs`, a column for each
---@field whole? boolean costs of samples are whole numbers, in the unit that `whole_unit` gives
---@field of? profkit.Selector only the lines of these functions
---@field calls? boolean the calls that were made from the lines, or the events that count calls
---@field functions? boolean arcs also have the table `functions`, in one order for every metric
---@field limit? integer only the hottest lines

---One part of the profile as a table of columns, with their length in `count`. Nodes, samples and
---events refer to each other by place, if they were asked for with the same options.
---@param part "functions"|"arcs"|"nodes"|"samples"|"events"|"spans"|"lines"
---@param options profkit.ColumnOptions?
---@return profkit.Columns
function Profile:columns(part, options)
  if not PARTS[part] then
    util.raise("columns takes one of: %s", table.concat(util.sorted_keys(PARTS), ", "))
  end
  options = resolve("columns", OPTIONS, options)
  local profile = options.metrics and self:_with_all_metrics() or self
  local has_time = part == "events" or part == "spans"
  if not options.lines and (part == "nodes" or part == "samples" or has_time) then
    profile = profile:_with { _data = profile._data:without_call_lines(has_time) }
  end
  return PARTS[part](profile, options)
end

---Whether some self cost has a line, and whether some call has.
---@return boolean
---@return boolean
function Profile:has_lines()
  return self._data.store:has_lines()
end
