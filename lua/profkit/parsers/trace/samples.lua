--- Adds the samples of a trace to the metric `cpu`. Each lasts until the next of its run.

local pk = require "profkit"
local sort_by_time = require "profkit.parsers.shared.sort_by_time"

local NS_PER_US = 1000
local UNKNOWN = "(unknown)"

---@class profkit.trace.Node
---@field id number|string
---@field parent? number|string its id
---@field frame integer|false false for the root
---@field first_line? integer of its function

---One thread, from a sampler's start to its end. Times are in microseconds.
---@class profkit.trace.Run
---@field pid? string
---@field tid? string
---@field nodes profkit.trace.Node[] runs may share them
---@field ids (number|string)[] the node of each sample
---@field times number[]
---@field lines table<integer, any> where the sample has one
---@field start? number
---@field ending? number

---@class profkit.trace.Tree
---@field nodes profkit.trace.Node[]
---@field indexes table<number|string, integer> by id
---@field paths integer[] the builder's node for each

---A node whose parent was lost hangs from `(unknown)`.
---@param nodes profkit.trace.Node[]
---@param input profkit.Input
---@param builder profkit.Builder
---@return profkit.trace.Tree
local function add_tree(nodes, input, builder)
  local indexes, frames, parents, lost = {}, {}, {}, #nodes + 1
  for index, node in ipairs(nodes) do
    indexes[node.id], frames[index] = index, node.frame
  end
  for index, node in ipairs(nodes) do
    parents[index] = node.parent and (indexes[node.parent] or lost)
    if parents[index] == lost then
      frames[lost] = UNKNOWN
      builder:warn(("%s: some sampled stacks lack their callers: %s"):format(input.name, UNKNOWN))
    end
  end
  local paths, looping = builder:tree(frames, parents)
  if not paths then
    local id = pk.text.quote(nodes[looping].id)
    input:fail(("expected a tree, but the node with the id %s is its own ancestor"):format(id))
  end
  return { nodes = nodes, indexes = indexes, paths = paths }
end

---Puts a run's samples in order of time, and ends its `times` with the end of the last.
---@param run profkit.trace.Run
---@return integer[] order the place of each sample in `ids` and `lines`
local function put_in_order(run)
  local order = {}
  for i = 1, #run.times do
    order[i] = i
  end
  order, run.times = sort_by_time(order, run.times)
  local last = run.times[#order]
  run.start, run.ending = run.start or run.times[1], math.max(run.ending or last, last)
  run.times[#order + 1] = run.ending
  return order
end

---Two samplers that watch one thread at once see the same time, so only the first counts.
---@param runs profkit.trace.Run[]
---@param input profkit.Input
---@param builder profkit.Builder
---@return profkit.trace.Run[]
local function without_doubles(runs, input, builder)
  local places, kept, latest = {}, {}, {}
  for place, run in ipairs(runs) do
    places[run] = place
  end
  table.sort(runs, function(a, b)
    return a.start < b.start or (a.start == b.start and places[a] < places[b])
  end)
  for _, run in ipairs(runs) do
    local thread = ("s4s4"):pack(run.pid or "", run.tid or "")
    local earlier = latest[thread]
    if not earlier or earlier.ending <= run.start then
      kept[#kept + 1], latest[thread] = run, run
    elseif run.ending - earlier.ending > (run.ending - run.start) / 10 then -- not just slower to stop
      local message = "%s: two profiles cover one thread at once; the second is left out, with "
        .. "the %s by which it outlasts the first"
      builder:warn(message:format(input.name, pk.units.format(run.ending - earlier.ending, "us")))
    end
  end
  return kept
end

---V8 gives native code the line of its caller, and 0 for none.
---@param line any
---@param first_line integer?
---@return integer?
local function own_line(line, first_line)
  if first_line and type(line) == "number" and line >= first_line and line < 1 << 31 then
    return math.tointeger(line)
  end
end

---@param runs profkit.trace.Run[] each has a sample
---@param labels_of fun(run: profkit.trace.Run): table<string, string>
---@param input profkit.Input
---@param builder profkit.Builder
return function(runs, labels_of, input, builder)
  local orders, trees, length, count = {}, {}, 0.0, 0
  for _, run in ipairs(runs) do
    orders[run] = put_in_order(run)
  end
  runs = without_doubles(runs, input, builder)
  for _, run in ipairs(runs) do
    length, count = length + (run.ending - run.times[1]), count + #run.ids
  end
  local period = length > 0 and length / count or nil
  local metric = builder:metric { name = "cpu", unit = "us", kind = "sampled", period = period }
  for _, run in ipairs(runs) do
    trees[run.nodes] = trees[run.nodes] or add_tree(run.nodes, input, builder)
    local tree, times = trees[run.nodes], run.times
    local cost, detail = {}, { labels = builder:labels(labels_of(run)) }
    for i, sample in ipairs(orders[run]) do
      local index = tree.indexes[run.ids[sample]]
      cost[metric], detail.time = times[i + 1] - times[i], times[i] * NS_PER_US
      detail.line = index and own_line(run.lines[sample], tree.nodes[index].first_line)
      if not index then
        builder:warn(("%s: some samples lack their stacks: %s"):format(input.name, UNKNOWN))
        builder:stack({ UNKNOWN }, cost, detail)
      elseif tree.paths[index] == 0 then
        builder:stack({}, cost, detail)
      else
        builder:charge(tree.paths[index], cost, detail)
      end
    end
  end
end
