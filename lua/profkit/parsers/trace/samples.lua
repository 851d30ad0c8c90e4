--- Adds the samples of a trace to the metric `cpu`. Each lasts until the next of its run.

local activity = require "profkit.parsers.shared.v8_activity"
local pk = require "profkit"
local values = require((...):match "^.*%." .. "values")

local UNKNOWN = "(unknown)"

---Columns with a cell for each node.
---@class profkit.trace.Tree
---@field frames profkit.Column nil for the root
---@field ids profkit.Column
---@field parent_ids profkit.Column

---One thread, from a sampler's start to its end. Times are in microseconds.
---@class profkit.trace.Run
---@field pid? string
---@field tid? string
---@field tree profkit.trace.Tree runs may share one
---@field places profkit.Column of each sample's node; nil if the tree lacks it
---@field times profkit.Column
---@field is_v8? boolean
---@field lines? profkit.Column
---@field start? number
---@field ending? number

---The builder's node for each of the tree's. One whose parent was lost hangs from `(unknown)`.
---@param tree profkit.trace.Tree
---@param input profkit.Input
---@param builder profkit.Builder
---@return profkit.Column
local function add_tree(tree, input, builder)
  local frames, parents = tree.frames, tree.ids:find(tree.parent_ids)
  if #parents:where() < #tree.parent_ids:where() then
    builder:warn(("%s: some sampled stacks lack their callers: %s"):format(input.name, UNKNOWN))
    frames = pk.column { frames, builder:fn { name = UNKNOWN } }
    local lost = tree.parent_ids:map(function()
      return #frames
    end)
    parents = pk.column { parents:fill(lost), false }
  end
  local nodes, looping = builder:tree(frames, parents)
  if not nodes then
    input:fail(
      ("expected a tree, but the node with the id %s is its own ancestor"):format(tree.ids[looping])
    )
  end
  return nodes
end

---Two samplers that watch one thread at once see the same time, so only the first counts.
---@param runs profkit.trace.Run[] each has a sample
---@param labels_of fun(run: profkit.trace.Run): table<string, string>
---@param input profkit.Input
---@param builder profkit.Builder
return function(runs, labels_of, input, builder)
  local metric, starts, latest =
    builder:metric { name = "cpu", unit = "us", kind = "sampled" }, {}, {}
  local trees = {}
  for i, run in ipairs(runs) do
    local last = run.times:max()
    starts[i], run.ending = run.start or run.times:min(), math.max(run.ending or last, last)
  end
  for _, i in pairs(pk.column(starts):order()) do
    local run, thread = runs[i], values.key(runs[i].pid, runs[i].tid)
    local busy_until = latest[thread] or -math.huge
    if busy_until <= starts[i] then
      latest[thread] = run.ending
      trees[run.tree] = trees[run.tree] or add_tree(run.tree, input, builder)
      local nodes = trees[run.tree]
      if #run.places:where() < #run.places then
        builder:warn(("%s: some samples lack their stacks: %s"):format(input.name, UNKNOWN))
        nodes = pk.column { nodes, builder:node(nil, UNKNOWN) }
      end
      builder:samples {
        node = nodes:gather(run.places:fill(#nodes)),
        cost = { [metric] = "until next" },
        time = run.times,
        ending = run.ending,
        unit = "us",
        line = run.lines,
        labels = run.is_v8 and activity(builder, run.tree.frames, run.places, labels_of(run))
          or labels_of(run),
      }
    elseif run.ending - busy_until > (run.ending - starts[i]) / 10 then -- not just slower to stop
      local message = "%s: two profiles cover one thread at once; the second is left out, with "
        .. "the %s by which it outlasts the first"
      builder:warn(message:format(input.name, pk.units.format(run.ending - busy_until, "us")))
    end
  end
end
