--- Questions about a profile's stacks, lines and labels.

local resolve = require("profkit.base.options").resolve
local util = require "profkit.base.util"

---@class profkit.Profile
local Profile = require("profkit.model.profile").methods

---Iterates over the distinct stacks that have a cost: a new list of function records, root first,
---and the cost. A graph's are estimated.
---@return fun(): profkit.Function[]?, number?
function Profile:stacks()
  local data = self:as_stacks()._data:without_call_lines()
  local store, records, costs = data.store, data:records(), {}
  local _, node_count = store:sizes()
  for node, _, cost in store:samples(self._index) do
    costs[node] = (costs[node] or 0) + cost
  end
  local node = 0
  return function()
    repeat
      node = node + 1
    until node > node_count or (costs[node] or 0) ~= 0
    if node <= node_count then
      return store:path(node, records), costs[node]
    end
  end
end

---Self cost at its finest: one function in one call path, at one line, with one set of labels.
---@class profkit.Sample
---@field fn profkit.Function
---@field cost number in the current metric
---@field costs? number[] in every metric, if asked for
---@field frames? profkit.Function[] root first, if asked for
---@field lines? table<integer, integer> with `frames` and `lines`: the line of each frame, where known
---@field files? table<integer, string> and its file
---@field node integer the same for samples with the same call path
---@field line? integer
---@field file? string the file of that line
---@field labels table<string, string> shared between samples
---@field calls? integer

---@class profkit.SampleOptions
---@field frames? boolean
---@field costs? boolean
---@field lines? boolean call paths differ if their calls were made from different lines
---@field whole? boolean `cost` is a whole number, in the unit that `whole_unit` gives
---@field reuse? boolean fill one record, and one list of costs, over and over, which is quicker
---@field order? "stack"|"function" those of one stack or function come together; stacks come depth first

local SAMPLE_OPTIONS = {
  frames = false,
  costs = false,
  lines = false,
  reuse = false,
  whole = false,
  order = { choices = { "stack", "function" } },
}

---@param store profkit.core.Store
---@param sample profkit.Sample
local function add_lines(store, sample)
  local depth = #sample.frames
  local lines, files = { [depth] = sample.line }, { [depth] = sample.file }
  local _, _, node = store:node_at(sample.node)
  for level = depth - 1, 1, -1 do
    lines[level], files[level], node = store:node_at(node)
  end
  sample.lines, sample.files = lines, files
end

---Iterates over everything that the profile holds about self cost. On a graph or a flat profile
---each sample has one frame.
---@param options profkit.SampleOptions?
---@return fun(): profkit.Sample?
function Profile:samples(options)
  options = resolve("samples", SAMPLE_OPTIONS, options)
  self = options.costs and self:_with_all_metrics() or self
  local data, counted =
    options.lines and self._data or self._data:without_call_lines(), self.counted
  local store, records, sets = data.store, data:records(), data:label_sets()
  local with_frames, with_costs = options.frames, options.costs
  local reused, reused_costs = options.reuse and {}, options.reuse and {}
  local next_sample =
    store:samples(self._index, options.order, options.whole and self:_whole_costs(store) or nil)
  return function()
    local costs = with_costs and (reused_costs or {}) or nil
    local node, id, cost, line, file, set, calls = next_sample(costs)
    if node then
      local sample = reused
        or { fn = nil, cost = nil, node = nil, labels = nil, line = nil, file = nil, costs = nil }
      sample.fn, sample.cost, sample.node, sample.labels = records[id], cost, node, sets[set]
      sample.costs, sample.frames = costs, with_frames and store:path(node, records) or nil
      sample.line, sample.calls = line, counted and calls or nil
      sample.file = line and (file ~= 0 and store:string_at(file) or records[id].file)
      if with_frames and options.lines then
        add_lines(store, sample)
      end
      return sample
    end
  end
end

---Gives a function from a sample's `node` to its call path as one string, root first, which is
---far quicker than joining its `frames`. `spell` must give a string for every function. With
---`lines` it takes the nodes of `samples { lines = true }`, and `spell` also gets each line and file.
---@param spell fun(fn: profkit.Function, line: integer?, file: string?): string
---@param options { separator?: string, lines?: boolean, leaf_first?: boolean, without_leaf?: boolean }?
---@return fun(node: integer): string
function Profile:path_joiner(spell, options)
  options = resolve(
    "path_joiner",
    { separator = {}, lines = false, leaf_first = false, without_leaf = false },
    options
  )
  if type(spell) ~= "function" then
    util.raise "path_joiner takes a function that spells a frame"
  end
  local data = options.lines and self._data or self._data:without_call_lines()
  local records = data:records()
  local texts = util.map(records, spell)
  for location = 1, math.maxinteger do
    local id, line, file = data.store:location_at(location)
    if not id then
      break
    end
    texts[#records + location] = options.lines and spell(records[id], line, file) or texts[id]
  end
  return data.store:joiner(texts, options.separator or "", options.leaf_first, options.without_leaf)
end

---Whether some self cost in the current metric may not be an integer.
---@return boolean
function Profile:has_fractions()
  return self._data.store:has_fractions(self._index)
end

---Whether some self cost in the current metric is below 0.
---@return boolean
function Profile:has_negative_costs()
  return self._data.store:has_negative_costs(self._index)
end

---The values of each label, in order: `{ thread = { "main", "worker" } }`.
---@return table<string, string[]>
function Profile:labels()
  local values = {}
  for _, set in pairs(self._data:label_sets()) do
    for key, value in pairs(set) do
      values[key] = values[key] or {}
      values[key][value] = true
    end
  end
  for key, set in pairs(values) do
    values[key] = util.sorted_keys(set)
  end
  return values
end
