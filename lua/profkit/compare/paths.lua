--- For each regression, the call path whose cost grew most.

local Builder = require "profkit.model.builder"
local columns = require "profkit.base.column"
local list = require("profkit.core").list
local overlay = require "profkit.compare.overlay"
local text = require "profkit.base.text"
local util = require "profkit.base.util"

local SHOWN_FRAMES = 6
---A longer path is listed only when it is read: listing every path of a deep stack is quadratic.
local LISTED_FRAMES = 100
---A graph's call paths are told apart down to this share of the total.
local LEAST_SHARE = 1e-4

---The call trees of all the runs, laid over each other. Node 0 is the root.
---@class profkit.Paths
---@field private name_of fun(number: integer): string
---@field private shown_name_of fun(number: integer): string
---@field private depth integer[] by node
---@field private parent integer[] by node
---@field private fn integer[]
---@field private worst { self: (integer|false)[], total: (integer|false)[] } by function
---@field private change { self: number[], total: number[] } by node
local Paths = {}
Paths.__index = Paths

---A store with the run's stacks, in which functions keep their ids. Of a graph, only the metric
---that is compared is unfolded.
---@param run profkit.Profile
---@return profkit.core.Store
local function stacks_of(run)
  if run.shape == "stacks" then
    return run._data.store
  end
  local builder <close> = Builder.new { metrics = run.metrics, shape = "stacks" }
  local least = math.abs(run.total * LEAST_SHARE)
  run._data.store:copy_functions(builder.store)
  run._data:graph(run._index, true):unfold(builder.store, least > 0 and least or math.huge, true)
  return assert(builder:finish())._data.store
end

---@param costs profkit.Costs
---@return profkit.Paths
function Paths.new(costs)
  local tree = overlay(#costs.runs, function(run)
    local profile = costs.runs[run]
    local store = stacks_of(profile)
    return {
      fn = columns.new(costs.numbers[run], (store:sizes())):gather(store:field "nodes.fn"),
      parent = store:field "nodes.parent",
      node = store:field "samples.node",
      cost = store:costs(profile._index) * costs.factors[run],
      side = run <= costs.base and "base" or "new",
    }
  end)
  local parent, fn, own, total = tree.parent, tree.fn, tree.new, list(#tree.fn, 0)
  local worst = { self = list(costs.count, false), total = list(costs.count, false) }
  local function mean(sum, count)
    return count > 1 and sum / count or sum
  end
  local function note(nodes, changes, node)
    if changes[node] > 0 and changes[node] >= (changes[nodes[fn[node]]] or 0) then
      nodes[fn[node]] = node
    end
  end
  for node = #fn, 1, -1 do -- children come after their parent
    own[node] = mean(tree.new[node], #costs.runs - costs.base) - mean(tree.base[node], costs.base)
    total[node] = total[node] + own[node]
    total[parent[node]] = (total[parent[node]] or 0) + total[node]
    note(worst.self, own, node)
    note(worst.total, total, node)
  end
  local paths = { parent = parent, fn = fn, worst = worst, depth = list(#fn, 0) }
  for node = 1, #fn do
    paths.depth[node] = (paths.depth[parent[node]] or 0) + 1
  end
  paths.change = { self = own, total = total }
  paths.name_of = util.memo(function(number)
    return costs:name(number)
  end)
  paths.shown_name_of = util.memo(function(number)
    return text.shorten(text.printable(costs:name(number)), 60, 0.6)
  end)
  return setmetatable(paths, Paths)
end

---@private
---@param node integer
---@param count integer no more than its depth
---@param name_of fun(number: integer): string
---@return string[] names of the last frames, root first
function Paths:names(node, count, name_of)
  local names = list(count, false)
  for i = count, 1, -1 do
    names[i], node = name_of(self.fn[node]), self.parent[node]
  end
  return names
end

---Gives a row its `path`, `path_change` and `via`, which is the end of the path as people see it.
---@param row table
---@param number integer
---@param figure "self"|"total"
function Paths:add(row, number, figure)
  local node = self.worst[figure][number]
  if not node then
    return
  end
  local depth = self.depth[node]
  local shown = self:names(node, math.min(depth, SHOWN_FRAMES), self.shown_name_of)
  row.via = (depth > SHOWN_FRAMES and "… → " or "") .. table.concat(shown, " → ")
  row.path_change = self.change[figure][node]
  if depth <= LISTED_FRAMES then
    row.path = self:names(node, depth, self.name_of)
  else
    setmetatable(row, {
      __index = function(_, key)
        return key == "path" and self:names(node, depth, self.name_of) or nil
      end,
    })
  end
end

return Paths
