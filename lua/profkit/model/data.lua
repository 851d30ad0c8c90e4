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

---A graph's stacks, and the totals of its merged functions, are estimated for each metric alone. So is
---all that is made from them. Each member has one metric's costs, and is made when first asked for.
---@class profkit.Family
---@field [integer] profkit.Data by metric
---@field make fun(metric: integer): profkit.Data
---@field make_all? fun(): profkit.Data unless that is the sum of the members
---@field all? profkit.Data

---@class profkit.Data
---@field store profkit.core.Store
---@field stacks table<number, profkit.Data> a graph's estimated stacks, by threshold
---@field private family? profkit.Family
---@field private metrics profkit.Metric[]
---@field private shape? profkit.Shape
---@field private is_counted boolean
---@field private merged? profkit.Data
---@field private totals number[]
---@field private timed_totals number[]
---@field private bases table<integer, number>
---@field private graphs profkit.core.Graph[]
---@field private has_arcs boolean[]
---@field private all? profkit.Function[]
---@field private origin? profkit.Data the data whose records these start with
---@field private in_use? (profkit.Function|false)[]
---@field private texts? table<integer, string>
---@field private has_log? boolean the merged data kept the times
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
    shape = about.shape,
    is_counted = about.counted or false,
    totals = {},
    timed_totals = {},
    bases = {},
    graphs = {},
    has_arcs = {},
    stacks = {},
  }, Data)
end

---Says that this has the costs of one metric only, and how to work out those of another.
---@param metric integer
---@param make fun(metric: integer): profkit.Data
---@param make_all? fun(): profkit.Data
---@return profkit.Data self
function Data:for_one_metric(metric, make, make_all)
  self.family = #self.metrics > 1 and { [metric] = self, make = make, make_all = make_all } or nil
  return self
end

---@return boolean
function Data:is_for_one_metric()
  return self.family ~= nil
end

---The data that has the costs of a metric.
---@param metric integer
---@return profkit.Data
function Data:of_metric(metric)
  local family = self.family
  if family and not family[metric] then
    family[metric] = family.make(metric)
    family[metric].family = family
  end
  return family and family[metric] or self
end

---Calls `visit` with each store that has costs, and the range of the metrics that it has them in.
---A store that had to be made for this is freed after the call, so one at a time is in memory.
---@param visit fun(data: profkit.Data, first: integer, last: integer)
function Data:each_store(visit)
  local family = self.family
  if not family or family.make_all then
    return visit(self:of_all_metrics(), 1, #self.metrics)
  end
  for metric = 1, #self.metrics do
    local store = (family[metric] or family.make(metric)).store
    local _ <close> = not family[metric] and store or nil
    visit(Data.new(store, { metrics = self.metrics, shape = self.shape }), metric, metric)
  end
end

---The data with the costs of every metric in one store.
---@return profkit.Data
function Data:of_all_metrics()
  local family = self.family
  if family and not family.all and family.make_all then
    family.all = family.make_all()
  elseif family and not family.all then
    local store = self:new_store()
    self:of_metric(1).store:copy_functions(store)
    self:each_store(function(member)
      member.store:rewrite(store, {})
    end)
    assert(store:finish(self.shape, self.is_counted))
    family.all = Data.new(store, { metrics = self.metrics, shape = self.shape })
  end
  return family and family.all or self
end

---@private
---@return profkit.core.Store
function Data:new_store()
  local store = core.builder(limits)
  for _ in ipairs(self.metrics) do
    store:add_metric()
  end
  return store
end

---@param metric integer
---@return number
function Data:total(metric)
  self.totals[metric] = self.totals[metric] or self.store:total(metric)
  return self.totals[metric]
end

---The part of a metric's total that is missing from the log of times.
---@param metric integer
---@return number
function Data:untimed(metric)
  self.timed_totals[metric] = self.timed_totals[metric]
    or self.store:timeline(metric, { 0, math.maxinteger }, {}, 0, "labels")[0][1]
  local total = self:total(metric)
  local rest = total - self.timed_totals[metric]
  return math.abs(rest) > math.abs(total) * 1e-9 and rest or 0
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
    self.graphs[metric], self.has_arcs[metric] =
      self.store:graph(metric, with_arcs, self.metrics[metric].waits)
  end
  return self.graphs[metric]
end

---A graph for one use: it is not kept, unless it already was.
---@param metric integer
---@param without_arcs boolean?
---@return profkit.core.Graph
---@return profkit.core.Graph? to_close
function Data:temporary_graph(metric, without_arcs)
  if self.has_arcs[metric] or without_arcs and self.graphs[metric] then
    return self.graphs[metric]
  end
  local graph = self.store:graph(metric, not without_arcs, self.metrics[metric].waits)
  return graph, graph
end

---A new record of a function, without its parent.
---@param id integer
---@return profkit.Function record
---@return integer? parent
function Data:record(id)
  local name, file, module, line, column, parent = self.store:function_at(id)
  if not (module or column) then -- a constructor makes room for nil fields too
    return (file or line) and { name = name, file = file, line = line } or { name = name }, parent
  end
  return { name = name, file = file, module = module, line = line, column = column }, parent
end

---Says that the store began with a copy of another's functions, so their records serve for both.
---@param origin profkit.Data
---@return profkit.Data self
function Data:sharing_records(origin)
  self.origin = origin
  return self
end

---The shared records of all functions, by id.
---@return profkit.Function[]
function Data:records()
  if not self.all then
    local shared, parents = self.origin and self.origin:records() or {}, {}
    local all = table.move(shared, 1, #shared, 1, {})
    for id = #all + 1, self.store:sizes() do
      all[id], parents[id] = self:record(id)
    end
    for id, parent in pairs(parents) do
      all[id].parent = all[parent]
    end
    self.all, self.origin = all, nil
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
---@param keeps_time boolean?
---@return profkit.Data
function Data:without_call_lines(keeps_time)
  local is_wanted = not self.merged or keeps_time and not self.has_log
  if is_wanted and self.shape == "stacks" and self.store:location_at(1) then
    local store = self:new_store()
    self.store:copy_functions(store)
    self.has_log = keeps_time or select(2, self.store:span_counts()) > 0 -- spans have nodes of their own
    self.store:rewrite(
      store,
      { merge_call_lines = true, keep_time = self.has_log, keeps_ids = true }
    )
    assert(store:finish("stacks", self.is_counted))
    self.merged = Data.new(store, { metrics = self.metrics }):sharing_records(self)
  end
  return self.merged or self
end

---The store's strings by id, each fetched when it is first read.
---@return table<integer, string>
function Data:strings()
  local store = self.store
  self.texts = self.texts
    or setmetatable({}, {
      __index = function(texts, id)
        texts[id] = store:string_at(id)
        return rawget(texts, id)
      end,
    })
  return self.texts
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
