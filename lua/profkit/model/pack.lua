--- Profile:pack: a profile's tables as columns of bytes, for a report that hands them on whole.

local resolve = require("profkit.base.options").resolve
local util = require "profkit.base.util"

---@class profkit.Profile
local Profile = require("profkit.model.profile").methods

---A `count` of rows, and a string for each column that is not all 0.
---@alias profkit.PackedColumns table<string, string|integer>

---@type table<string, fun(profile: profkit.Profile, options: table): table>
local PARTS = {}

function PARTS.functions(profile)
  local graph, records = profile._data:graph(profile._index), profile._data:records()
  local ids, count = graph:rank "self"
  local fn, own, total = {}, {}, {}
  for i, id in ipairs(ids) do
    fn[i], own[i], total[i] = records[id], graph:function_at(id)
  end
  return { count = count, id = ids, fn = fn, self = own, total = total }
end

function PARTS.stacks(profile, options)
  local stacks, files = profile:_as_stacks(), {}
  local metrics = util.map(options.metrics or { profile.metric }, function(name)
    if profile.shape == "graph" and name ~= profile.metric then
      util.raise "pack: a graph's stacks are estimated for one metric at a time"
    end
    return stacks:metric_index(name)
  end)
  local function pack(is_subset)
    local nodes, samples, costs, events, share =
      stacks._data.store:pack_stacks(metrics, options.limit, options.lines, files, is_subset)
    return {
      nodes = nodes,
      samples = samples,
      costs = costs,
      events = events,
      threshold = share * 100,
    }
  end
  local packed = pack(false)
  return util.merged(packed, {
    subset = options.subset and packed.threshold > 0 and pack(true) or nil,
    files = files,
    label_sets = stacks._data:label_sets(),
    counted = stacks.counted,
    warning = stacks.warnings[#profile.warnings + 1],
  })
end

function PARTS.graph(profile, options)
  local graph, _ <close> = profile._data:temporary_graph(profile._index)
  local functions, arcs, least = profile._data.store:pack_graph(graph, options.limit)
  return { functions = functions, arcs = arcs, least = least }
end

function PARTS.lines(profile, options)
  local data, files = profile._data, {}
  local graph, temporary
  if profile.shape == "graph" and select(2, profile:has_lines()) then
    graph, temporary = data:temporary_graph(profile._index)
  end
  local _ <close> = temporary
  local lines, least = data.store:pack_lines(profile._index, options.limit, graph, files)
  return { lines = lines, files = files, least = least }
end

local OPTIONS =
  { limit = { type = "integer" }, lines = false, subset = false, metrics = { many = true } }

---One part of the profile. All but `functions` are tables of packed columns, which lose their
---lightest rows beyond `limit`.
---@param part "functions"|"stacks"|"graph"|"lines"
---@param options { limit?: integer, lines?: boolean, subset?: boolean, metrics?: string[] }?
---@return table
function Profile:pack(part, options)
  if not PARTS[part] then
    util.raise("pack takes one of: %s", table.concat(util.sorted_keys(PARTS), ", "))
  end
  options = resolve("pack", OPTIONS, options)
  options.limit = options.limit ~= 0 and options.limit or math.huge
  return PARTS[part](self:_with_all_metrics(), options)
end
