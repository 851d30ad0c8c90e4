--- A finished store and what has been worked out from it, shared by every view of it.

local core = require "profkit.core"
local labels = require "profkit.model.labels"
local limits = require "profkit.base.limits"

---A function. Records are shared, so must not be changed.
---@class profkit.Function
---@field name string
---@field file? string
---@field line? integer
---@field column? integer
---@field module? string
---@field parent? profkit.Function the function that a closure was written in, where known

---@class profkit.Data
---@field store profkit.core.Store
---@field stacks table<number|string, profkit.Data> a graph's estimated stacks, by threshold and metric
---@field private metrics profkit.Metric[]
---@field private is_stacks boolean
---@field private is_counted boolean
---@field private merged? profkit.Data
---@field private totals number[]
---@field private bases table<integer, number>
---@field private graphs profkit.core.Graph[]
---@field private has_arcs boolean[]
---@field private all? profkit.Function[]
---@field private in_use? (profkit.Function|false)[]
---@field private sets? table<integer, table<string, string>>
local Data = {}
Data.__index = Data

---@param store profkit.core.Store
---@param about { metrics: profkit.Metric[], shape?: profkit.Shape, counted?: boolean }
---@return profkit.Data
function Data.new(store, about)
  return setmetatable({
    store = store,
    metrics = about.metrics,
    is_stacks = about.shape == "stacks",
    is_counted = about.counted or false,
    totals = {},
    bases = {},
    graphs = {},
    has_arcs = {},
    stacks = {},
  }, Data)
end

---@param metric integer
---@return number
function Data:total(metric)
  self.totals[metric] = self.totals[metric] or self.store:total(metric)
  return self.totals[metric]
end

---The size of the costs that have the metric's `base_label`, if there are any.
---@param metric integer
---@return number?
function Data:subtracted_base(metric)
  local key = self.metrics[metric].base_label
  if key and not self.bases[metric] then
    local sets, sum = self:label_sets(), 0.0
    for _, _, cost, _, _, set in self.store:samples(metric) do
      if sets[set][key] then
        sum = sum + math.abs(cost * 1.0)
      end
    end
    self.bases[metric] = math.tointeger(sum) or sum
  end
  return self.bases[metric] ~= 0 and self.bases[metric] or nil
end

---@param metric integer
---@param with_arcs boolean?
---@return profkit.core.Graph
function Data:graph(metric, with_arcs)
  if not self.graphs[metric] or (with_arcs and not self.has_arcs[metric]) then
    self.graphs[metric] = self.store:graph(metric, with_arcs, self.metrics[metric].waits)
    self.has_arcs[metric] = with_arcs
  end
  return self.graphs[metric]
end

---A graph with arcs, for one use: it is not kept, unless it already was.
---@param metric integer
---@return profkit.core.Graph
---@return profkit.core.Graph? to_close
function Data:temporary_graph(metric)
  if self.has_arcs[metric] then
    return self.graphs[metric]
  end
  local graph = self.store:graph(metric, true, self.metrics[metric].waits)
  return graph, graph
end

---A new record of a function, without its parent.
---@param id integer
---@return profkit.Function record
---@return integer? parent
function Data:record(id)
  local name, file, module, line, column, parent = self.store:function_at(id)
  return { name = name, file = file, module = module, line = line, column = column }, parent
end

---The shared records of all functions, by id.
---@return profkit.Function[]
function Data:records()
  if not self.all then
    local all, parents = {}, {}
    for id = 1, self.store:sizes() do
      all[id], parents[id] = self:record(id)
    end
    for id, parent in pairs(parents) do
      all[id].parent = all[parent]
    end
    self.all = all
  end
  return self.all
end

---The records of the functions that the profile has a use for, by id; false for the rest.
---@return (profkit.Function|false)[]
function Data:used()
  if not self.in_use then
    local records = self:records()
    local in_use = table.move(records, 1, #records, 1, {})
    for _, id in ipairs(self.store:unused()) do
      in_use[id] = false
    end
    self.in_use = in_use
  end
  return self.in_use
end

---The same data with one node for each path of functions, whatever lines their calls were made from.
---It shares the records, and is for questions about stacks alone.
---@return profkit.Data
function Data:without_call_lines()
  if not self.merged and self.is_stacks and self.store:location_at(1) then
    local store = core.builder(limits.memory)
    for _ in ipairs(self.metrics) do
      store:add_metric()
    end
    self.store:copy_functions(store)
    self.store:rewrite(store, { merge_call_lines = true })
    assert(store:finish("stacks", self.is_counted))
    self.merged = Data.new(store, { metrics = self.metrics })
    self.merged.all = self:records()
  end
  return self.merged or self
end

---The label sets in use, by id.
---@return table<integer, table<string, string>>
function Data:label_sets()
  if not self.sets then
    local sets = {}
    for _, id in ipairs(self.store:label_sets()) do
      sets[id] = labels.decode(self.store:string_at(id))
    end
    self.sets = sets
  end
  return self.sets
end

return Data
