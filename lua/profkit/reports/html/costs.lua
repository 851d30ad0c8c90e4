--- A profile's stacks and tables, in as much detail as the page has room for.
--- Tables are embedded only where the page cannot derive them exactly from the stacks.
--- Stacks that do not fit come as two trees, which scripts/model/trimmed.js explains.

local module = (...):match "^(.*)%."

local Blob = require(module .. ".blob")
local pk = require "profkit"

local printable = pk.text.printable

---A graph gets estimated stacks for all its metrics if it has no more arcs than this in them all.
local ARCS_TO_UNFOLD = 100000
local FEWEST_ROWS = 20000
---Roughly what a row takes once compressed; and how many rows a graph has for each that the limit
---allows: its arcs, the other metrics' arcs, and half as many nodes and samples in each of two trees.
local ROW_BYTES, ROWS_PER_LIMIT = 7, 4
---Columns seldom shrink by more than this, so a larger blob need not be compressed to be refused.
local BEST_RATIO = 3

---What one try at fitting the page has so far.
---@class profkit.Attempt
---@field blob profkit.Blob
---@field limit integer rows for a table, or 0 for any number
---@field longest integer rows in the longest table so far
---@field with_lines boolean

---@param attempt profkit.Attempt
---@param columns profkit.Columns
---@return table
local function add(attempt, columns)
  attempt.longest = math.max(attempt.longest, columns.count --[[@as integer]])
  return attempt.blob:columns(columns)
end

---@param by_id table<integer, any>
---@param convert fun(value: any): any
---@return table[] # pairs of id and value, in order
local function entries(by_id, convert)
  local list = {}
  for id, value in pairs(by_id) do
    table.insert(list, { id, convert(value) })
  end
  table.sort(list, function(a, b)
    return a[1] < b[1]
  end)
  return list
end

---@param labels table<string, string>
---@return table<string, string>
local function printable_labels(labels)
  local result = {}
  for key, value in pairs(labels) do
    result[printable(key)] = printable(value)
  end
  return result
end

---@param attempt profkit.Attempt
---@param value any
---@return profkit.Slice
local function add_json(attempt, value)
  return attempt.blob:add(pk.json.encode(value))
end

---@param attempt profkit.Attempt
---@param packed table from `p:pack "stacks"`, or its subset
---@return table
local function add_tree(attempt, packed)
  local costs = {}
  for i, columns in ipairs(packed.costs) do
    costs[i] = add(attempt, columns)
  end
  return {
    nodes = add(attempt, packed.nodes),
    samples = add(attempt, packed.samples),
    events = add(attempt, packed.events),
    costs = costs,
  }
end

---@param attempt profkit.Attempt
---@param stacks profkit.Profile
---@param metrics string[]
---@param limit integer
---@return table
---@return string? misfit how estimated stacks miss the measured totals
local function stacks_of(attempt, stacks, metrics, limit)
  local options = { metrics = metrics, limit = limit, lines = attempt.with_lines, subset = true }
  local packed = stacks:pack("stacks", options)
  return {
    tree = add_tree(attempt, packed),
    subset = packed.subset and add_tree(attempt, packed.subset),
    files = add_json(attempt, entries(packed.files, printable)),
    label_sets = add_json(attempt, entries(packed.label_sets, printable_labels)),
    threshold = packed.threshold,
    counted = packed.counted,
  },
    packed.warning and printable(packed.warning)
end

---@param attempt profkit.Attempt
---@param profile profkit.Profile
---@param limit integer
---@return table
local function tables_of(attempt, profile, limit)
  local graph = profile:pack("graph", { limit = limit })
  local tables = {
    functions = attempt.blob:columns(graph.functions),
    arcs = add(attempt, graph.arcs),
    least_arc = graph.least,
  }
  if attempt.with_lines then
    local packed = profile:pack("lines", { limit = limit })
    tables.lines, tables.least_line = add(attempt, packed.lines), packed.least
    tables.files = add_json(attempt, entries(packed.files, printable))
  end
  return tables
end

---@param attempt profkit.Attempt
---@param views profkit.Profile[] one profile, with each metric current in turn
---@return table
local function side_of(attempt, views)
  local first, side, names = views[1], { stacks = {}, metrics = {} }, {}
  for i, view in ipairs(views) do
    names[i] = view.metric
  end
  if first.shape ~= "graph" then
    side.stacks[1] = stacks_of(attempt, first, names, attempt.limit)
  end
  local unfolds_all = first.shape == "graph" and first:sizes().arcs * #views <= ARCS_TO_UNFOLD
  for i, view in ipairs(views) do
    local metric, limit = {}, i == 1 and attempt.limit or attempt.limit // #views
    if first.shape ~= "graph" then
      metric.stacks, metric.column = 0, i - 1
    elseif i == 1 or unfolds_all then
      metric.stacks, metric.column = i - 1, 0
      side.stacks[i], metric.misfit = stacks_of(attempt, view, { view.metric }, limit // 2)
    end
    if first.shape ~= "stacks" or side.stacks[1].threshold > 0 then
      metric.tables = tables_of(attempt, view, limit)
    end
    side.metrics[i] = metric
  end
  return side
end

---Each try packs every metric of a graph again, so one that clearly cannot fit is not tried whole.
---@param sides profkit.Profile[][]
---@param room integer
---@return integer
local function first_limit(sides, room)
  local arcs = 0
  for _, views in ipairs(sides) do
    if views[1].shape == "graph" then
      local sizes = views[1]:sizes()
      arcs, room = arcs + sizes.arcs * #views, room - sizes.functions * #views * ROW_BYTES
    end
  end
  local limit = math.max(room // (ROW_BYTES * ROWS_PER_LIMIT * #sides), FEWEST_ROWS)
  return arcs > 0 and arcs * 2 * ROW_BYTES > room and limit or 0
end

---@param sides profkit.Profile[][] for each side, its views
---@param room integer bytes, compressed
---@param with_lines boolean
---@return table[] sides
---@return profkit.Blob
return function(sides, room, with_lines)
  local limit = first_limit(sides, room)
  while true do
    local attempt = { blob = Blob.new "costs", limit = limit, longest = 0, with_lines = with_lines }
    local list = {}
    for i, views in ipairs(sides) do
      list[i] = side_of(attempt, views)
    end
    local size = attempt.blob.size
    size = size > room * BEST_RATIO and size // 2 or #attempt.blob:compressed()
    if size <= room or limit == FEWEST_ROWS then
      return list, attempt.blob
    end
    local longest = limit > 0 and math.min(limit, attempt.longest) or attempt.longest
    limit = math.max(math.floor(longest * 0.8 * room / size), FEWEST_ROWS)
  end
end
