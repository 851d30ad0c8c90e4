--- A profile's stacks and tables, in as much detail as the page has room for.
--- Tables are embedded only where the page cannot derive them exactly from the stacks.
--- Stacks that do not fit come as two trees, which scripts/model/trimmed.js explains.

local module = (...):match "^(.*)%."

local Blob = require(module .. ".blob")
local packing = require(module .. ".packing")
local pk = require "profkit"

---A graph gets estimated stacks for all its metrics if it has no more arcs than this in them all.
local ARCS_TO_UNFOLD = 100000
local FEWEST_ROWS = 20000
---About how many bytes a row takes once it is compressed.
local ROW_BYTES = 7
---A page has this many rows for each that the limit allows. A graph has its arcs, the other metrics'
---arcs, and half as many nodes and samples in each of two trees. Stacks have nodes, samples and events
---in each of two trees.
local ROWS_PER_LIMIT = { graph = 4, stacks = 6, flat = 6 }
---A function has a row in each metric, and its largest figures compress as badly as so many more.
local EXTRA_ROWS_PER_FUNCTION = 2
---Columns seldom shrink by more than this, so a larger blob need not be compressed to be refused.
local BEST_RATIO = 3

---What one attempt at fitting the page has so far.
---@class profkit.Attempt
---@field blob profkit.Blob
---@field limit integer rows for a table, or 0 for any number
---@field longest integer rows in the longest table so far
---@field with_lines boolean
---@field numbers table<profkit.Function, integer> the catalog's

local ONE = { [true] = 1 }

---@param attempt profkit.Attempt
---@param count integer
---@param columns table<string, profkit.Column>
---@return table
local function add(attempt, count, columns)
  attempt.longest = math.max(attempt.longest, count)
  return attempt.blob:columns(count, columns)
end

---Each number less the one before, which compresses better than a rising series.
---@param column profkit.Column
---@return profkit.Column
local function steps(column)
  return column - pk.column({ 0, column }):slice(1, #column)
end

---@param attempt profkit.Attempt
---@param events profkit.Columns
---@return table
local function add_events(attempt, events)
  return add(attempt, events.count, {
    time_step = steps(events.time),
    duration = events.duration,
    sample = events.sample,
    amount = events.cost,
    merged = events.merged:map(ONE),
  })
end

---@param attempt profkit.Attempt
---@param stacks profkit.Profile trimmed
---@param metrics string[]
---@param ids { file: table<string, integer>, set: fun(labels: table): integer }
---@return table
local function add_tree(attempt, stacks, metrics, ids)
  local options = { lines = true }
  local nodes, samples = stacks:columns("nodes", options), stacks:columns("samples", options)
  local tree = {
    nodes = add(attempt, nodes.count, {
      to_parent = pk.range(nodes.count) - nodes.parent:fill(0),
      fn = nodes.fn:map(attempt.numbers),
      line = nodes.line,
      file = nodes.file:map(ids.file),
    }),
    samples = add(attempt, samples.count, {
      node_step = steps(samples.node),
      labels = samples.labels:map(ids.set),
      line = samples.line,
      file = samples.file:map(ids.file),
      calls = samples.calls,
    }),
    events = { add_events(attempt, stacks:columns("events", { lines = true, calls = true })) },
    costs = {},
  }
  for i, metric in ipairs(metrics) do
    local view = stacks:use(metric)
    tree.costs[i] = add(attempt, samples.count, { cost = view:columns("samples", options).cost })
    tree.events[i + 1] = add_events(attempt, view:columns("events", options))
  end
  return tree
end

---@param attempt profkit.Attempt
---@param profile profkit.Profile
---@param metrics string[]
---@param limit integer
---@return table
---@return string? misfit how estimated stacks miss the measured totals
local function stacks_of(attempt, profile, metrics, limit)
  local file_ids, files = packing.numbering()
  local set_of, sets = packing.label_numbering()
  local ids = { file = file_ids, set = set_of }
  local options = { limit = limit, merge_lines = not attempt.with_lines }
  local stacks = {}
  local misfit
  do
    local trimmed, threshold = profile:trim(options)
    misfit = trimmed.warnings[#profile.warnings + 1]
    stacks.threshold, stacks.counted = threshold, trimmed.counted
    stacks.tree = add_tree(attempt, trimmed, metrics, ids)
  end
  if stacks.threshold > 0 then
    collectgarbage() -- so that the second tree takes the first one's memory
    options.subset = true
    stacks.subset = add_tree(attempt, profile:trim(options), metrics, ids)
  end
  stacks.files, stacks.label_sets = attempt.blob:lines(files), attempt.blob:lines(sets)
  return stacks, misfit
end

---The places of the largest totals, as gains or as losses.
---@param totals profkit.Column
---@param limit integer
---@return profkit.Column places
---@return number least no total that was left out is larger; 0 if none was
local function heaviest(totals, limit)
  if limit == 0 or #totals <= limit then
    return pk.range(#totals), 0
  end
  local known <close> = totals:fill(0)
  local floats <close> = known:min() < 0 and known / 1 -- so that their squares cannot overflow
  local squares <close> = floats and floats * floats
  local order <close> = (squares or known):order()
  return order:slice(#totals - limit + 1), math.abs(known[order[#totals - limit]])
end

---Where the rows of functions, arcs or lines go in the page. They are sorted by function, which
---compresses well.
---@class profkit.Arrangement
---@field places profkit.Column of the rows that are kept
---@field numbers table<string, profkit.Column> the catalog's, for each column of functions
---@field least number no total that was left out is larger

---@param attempt profkit.Attempt
---@param rows profkit.Columns
---@param limit integer
---@return profkit.Arrangement
local function arrange(attempt, rows, limit)
  local kept <close>, least = heaviest(rows.total, limit)
  local numbers = {}
  for _, name in ipairs { "fn", "caller", "callee" } do
    local fns <close> = rows[name] and rows[name]:gather(kept)
    numbers[name] = fns and fns:map(attempt.numbers)
  end
  local order <close> = (numbers.caller or numbers.fn):order()
  for name, column in pairs(numbers) do
    local unsorted <close> = column
    numbers[name] = unsorted:gather(order)
  end
  return { places = kept:gather(order), numbers = numbers, least = least }
end

---Adds some rows. Each figure has a second column that marks its nil cells.
---@param attempt profkit.Attempt
---@param rows profkit.Columns which are closed
---@param arrangement profkit.Arrangement
---@param file_ids table<string, integer>?
---@return table
local function add_figures(attempt, rows, arrangement, file_ids)
  local meanings, columns = { file = file_ids, estimated = ONE, self_estimated = ONE }, {}
  for name, value in pairs(rows) do
    local whole <close> = type(value) == "userdata" and value or nil
    if arrangement.numbers[name] then
      columns[name] = arrangement.numbers[name]:slice(1) -- the blob closes what it is given
    elseif whole and meanings[name] then
      local column <close> = whole:gather(arrangement.places)
      columns[name] = column:map(meanings[name])
    elseif whole then
      columns[name] = whole:gather(arrangement.places)
      local zeros <close> = columns[name] * 0
      columns["no_" .. name] = zeros:fill(1)
    end
  end
  return attempt.blob:columns(#arrangement.places, columns)
end

---@param attempt profkit.Attempt
---@param profile profkit.Profile
---@param limit integer
---@param shared { functions: profkit.Arrangement? } by the metrics of one side
---@return table
local function tables_of(attempt, profile, limit, shared)
  local options = { metrics = { profile.metric }, functions = true } -- so the records are those of the catalog
  local arcs = profile:columns("arcs", options)
  shared.functions = shared.functions or arrange(attempt, arcs.functions, 0)
  local tables = { functions = add_figures(attempt, arcs.functions, shared.functions) }
  local kept = arrange(attempt, arcs, limit)
  tables.arcs, tables.least_arc = add_figures(attempt, arcs, kept), kept.least
  attempt.longest = math.max(attempt.longest, tables.arcs.count)
  if attempt.with_lines then
    local file_ids, files = packing.numbering()
    tables.lines, tables.least_line = {}, 0
    for i, are_calls in ipairs { false, true } do
      options.calls = are_calls
      local rows = profile:columns("lines", options)
      kept = arrange(attempt, rows, limit)
      local lines = add_figures(attempt, rows, kept, file_ids)
      tables.lines[i], tables.least_line = lines, math.max(tables.least_line, kept.least)
      attempt.longest = math.max(attempt.longest, lines.count)
    end
    tables.files = attempt.blob:lines(files)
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
  local shared = {}
  local unfolds_all = first.shape == "graph" and first:sizes().arcs * #views <= ARCS_TO_UNFOLD
  for i, view in ipairs(views) do
    local metric, limit = {}, i == 1 and attempt.limit or attempt.limit // #views
    if first.shape ~= "stacks" or side.stacks[1].threshold > 0 then
      metric.tables = tables_of(attempt, view, limit, shared)
    end
    if first.shape ~= "graph" then
      metric.stacks, metric.column = 0, i - 1
    elseif i == 1 or unfolds_all then
      metric.stacks, metric.column = i - 1, 0
    end
    -- Such an attempt is usually the last, so compressing can start while the rest is made.
    if first.shape == "graph" or attempt.limit > 0 then
      attempt.blob:flush()
    end
    side.metrics[i] = metric
  end
  for i, view in ipairs(views) do -- after the tables, as estimated stacks stay in memory
    local metric, limit = side.metrics[i], i == 1 and attempt.limit or attempt.limit // #views
    if first.shape == "graph" and metric.stacks then
      side.stacks[i], metric.misfit = stacks_of(attempt, view, { view.metric }, limit // 2)
    end
  end
  return side
end

---Each attempt encodes every metric again, so what clearly cannot fit starts with a limit.
---@param sides profkit.Profile[][]
---@param room integer
---@return integer
local function first_limit(sides, room)
  local rows, rows_per_limit = 0, 0
  for _, views in ipairs(sides) do
    local sizes, shape = views[1]:sizes(), views[1].shape
    rows = rows
      + (shape == "graph" and 2 * sizes.arcs * #views or (sizes.nodes + sizes.events) // BEST_RATIO)
    rows_per_limit = rows_per_limit + ROWS_PER_LIMIT[shape]
    room = room - sizes.functions * (#views + EXTRA_ROWS_PER_FUNCTION) * ROW_BYTES
  end
  local limit = math.max(room // (ROW_BYTES * rows_per_limit), FEWEST_ROWS)
  return rows * ROW_BYTES > room and limit or 0
end

---@param sides profkit.Profile[][] for each side, its views
---@param numbers table<profkit.Function, integer>
---@param room integer bytes, compressed
---@param with_lines boolean
---@return table[] sides
---@return profkit.Blob
return function(sides, numbers, room, with_lines)
  local limit = first_limit(sides, room)
  local is_guess = limit > 0
  while true do
    local attempt = { blob = Blob.new "costs", limit = limit, longest = 0 }
    attempt.with_lines, attempt.numbers = with_lines, numbers
    local list = {}
    for i, views in ipairs(sides) do
      list[i] = side_of(attempt, views)
    end
    local size = attempt.blob.size
    size = limit == 0 and size > room * BEST_RATIO and size // BEST_RATIO
      or #attempt.blob:compressed()
    local is_wasteful = is_guess and size < room // 4 -- regular samples compress far better than most
    if not is_wasteful and (size <= room or limit == FEWEST_ROWS) then
      return list, attempt.blob
    end
    local longest = limit > 0 and math.min(limit, attempt.longest) or attempt.longest
    longest = is_wasteful and limit or longest
    limit, is_guess = math.max(math.floor(longest * 0.8 * room / size), FEWEST_ROWS), false
  end
end
