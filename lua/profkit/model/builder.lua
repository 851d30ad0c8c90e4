--- Builds a profile from stacks, or from self costs and calls. Every parser ends here.

local Profile = require "profkit.model.profile"
local addresses = require "profkit.model.addresses"
local core = require "profkit.core"
local declared = require "profkit.base.options"
local instructions = require "profkit.model.instructions"
local labels = require "profkit.model.labels"
local limits = require "profkit.base.limits"
local inlined = require "profkit.model.inlined"
local is_negligible = require "profkit.base.is_negligible"
local needs = require "profkit.base.needs"
local notes = require "profkit.model.notes"
local text = require "profkit.base.text"
local units = require "profkit.base.units"
local util = require "profkit.base.util"

---@class profkit.Metric
---@field name string
---@field unit? "ns"|"us"|"ms"|"s"|"bytes"|"count" `count` unless given
---@field kind? "exact"|"timed"|"sampled" unless given, `timed` for a time and otherwise `exact`
---@field period? number the cost of one sample, where known
---@field interval? number in a count of periodic samples, the ns that one stands for
---@field level? boolean its events are signed changes of a level, such as the size of a heap
---@field waits? boolean totals include waiting, which is nobody's self cost, so may pass the whole
---@field base_label? string costs with this label are a base that was subtracted; percentages are of them

---@alias profkit.Cost number|table<integer, number> the first metric's, or one per metric
---@alias profkit.Frame string|integer a function's name, or a handle from `fn` or `at`

---@class profkit.Detail
---@field calls? integer
---@field line? integer where the self cost fell
---@field file? string the file of that line, if it is not the function's own
---@field instruction? integer where the self cost fell: a handle from `instruction`
---@field labels? table<string, string|number>|integer a set, or a handle from `labels`
---@field time? number when, in ns from any origin (stacks only)
---@field duration? number ns from then, over which the cost is spread
---@field total? profkit.Cost inclusive cost (graphs only, as are the rest)
---@field self? profkit.Cost on a call: the callee's self cost under this caller
---@field primitive_calls? integer calls that were not recursive
---@field estimated? boolean the total was not measured

---@class profkit.Builder
---@field private inlined? table<string, true>
---@field metrics profkit.Metric[] so far
---@field store profkit.core.Store for profkit's own scanners and recorder
---@field private addresses? any[] see `addresses.append`
---@field private mappings? profkit.Addresses those that have instructions
---@field private prefixes table<profkit.Mapping, table<string, integer>> see `_instruction_prefix`
---@field private warnings string[]
---@field private lengths table<profkit.Metric, { sum: number, count: integer }> of the samples that set a period
---@field private notes string[]
---@field private cut_off? profkit.Cut
---@field snapshots profkit.Snapshot[]
---@field shape? profkit.Shape so far
---@field counted? boolean its stacks have call counts
---@field keeps_time boolean false where nothing will ask for it; a parser may then skip that work
---@field keeps_lines boolean the same
---@field keeps_spans boolean the same; spans are still given wherever time is kept, for their times
---@field keeps_instructions boolean the same
---@field checked table<string, table> by method: the last table given, which a parser may fill over and over
---@field private has_figures? boolean
local Builder = { __name = "profkit.Builder" }
Builder.__index = Builder

local KINDS = util.set { "exact", "timed", "sampled" }
local SHAPES = util.set { "stacks", "graph", "flat" }
local MAX_WARNINGS = 20
local NONE = {}

-- stylua: ignore
local KNOWN = {
  builder = util.set { "metrics", "shape", "counted", "needs" },
  metric = util.set { "name", "unit", "kind", "period", "interval", "level", "waits", "base_label" },
  -- A row of figures may stand for its function.
  fn = util.set {
    "name", "file", "line", "column", "module", "parent", "fn", "self", "total", "calls",
    "primitive_calls", "estimated", "self_estimated", "metrics", "of", "of_file", "of_line", "inlined",
    "call_file", "call_line", "call_lines",
  },
  -- One table of details may serve several methods.
  stack = util.set {
    "calls", "line", "file", "labels", "time", "duration", "total", "self", "primitive_calls", "estimated",
    "instruction",
  },
  finish = util.set { "metric", "estimated", "self_estimated", "command", "recorded", "duration", "time_unit" },
}
KNOWN.charge, KNOWN.cost, KNOWN.call = KNOWN.stack, KNOWN.stack, KNOWN.stack

---A misspelt field is only a warning: a program may pass a table that has keys of its own.
---@param builder profkit.Builder
---@param method string
---@param given table
local function check_fields(builder, method, given)
  builder.checked[method] = given
  if core.unknown_key(given, KNOWN[method]) ~= nil then
    for _, key in ipairs(util.sorted_keys(given)) do
      if not KNOWN[method][key] then
        builder:warn(
          ("%s has no field %s"):format(
            method == "builder" and "pk.builder" or "builder:" .. method,
            text.quote(key)
          )
        )
      end
    end
  end
end

---The frame that takes the cost of a sample with no frames.
Builder.NO_STACK = "(no stack)"

---@class profkit.BuilderOptions
---@field metrics? profkit.Metric[] what the costs measure, each with its name and unit
---@field shape? profkit.Shape by default it follows from what is added
---@field counted? boolean stacks have call counts even if none is added
---@field needs? profkit.Needs nothing is kept that this does not list

---Starts a profile.
---@param options profkit.BuilderOptions?
---@return profkit.Builder
function Builder.new(options)
  options = declared.table("builder", options)
  if options.shape and not SHAPES[options.shape] then
    util.raise("a shape is stacks, graph or flat, not %s", text.quote(options.shape))
  end
  local keeps = needs.set(options.needs)
  local builder = setmetatable({
    store = core.builder(limits, keeps),
    keeps_time = keeps.time or false,
    keeps_lines = keeps.call_lines or false,
    keeps_spans = keeps.spans or false,
    keeps_instructions = keeps.instructions or false,
    metrics = {},
    warnings = {},
    notes = {},
    lengths = {},
    prefixes = {},
    snapshots = {},
    checked = {},
    shape = options.shape,
    counted = options.counted,
  }, Builder)
  check_fields(builder, "builder", options)
  for _, metric in ipairs(options.metrics or { { name = "cost" } }) do
    if builder:metric(metric) < #builder.metrics then
      util.raise("two metrics are named %s", text.quote(metric.name))
    end
  end
  return builder
end

---Adds a metric, unless there is one of that name. Gives its place in a list of costs.
---@param metric profkit.Metric
---@return integer
function Builder:metric(metric)
  if type(metric) ~= "table" or type(metric.name) ~= "string" then
    util.raise 'a metric is a table such as { name = "time", unit = "ms" }'
  end
  check_fields(self, "metric", metric)
  for index, known in ipairs(self.metrics) do
    if known.name == metric.name then
      return index
    end
  end
  local unit = metric.unit or "count"
  local kind = metric.kind or (units.is_time(unit) and "timed" or "exact")
  if not units.factor(unit, unit) then
    util.raise("a unit is ns, us, ms, s, bytes or count, not %s", text.quote(unit))
  elseif not KINDS[kind] then
    util.raise("a metric's kind is exact, timed or sampled, not %s", text.quote(kind))
  elseif metric.interval and not (math.type(metric.interval) and metric.interval > 0) then
    util.raise("a metric's interval is a number of ns above 0, not %s", text.quote(metric.interval))
  end
  local index = self.store:add_metric()
  self.metrics[index] = {
    name = metric.name,
    unit = unit,
    kind = kind,
    period = metric.period,
    interval = unit == "count" and metric.interval or nil,
    level = metric.level,
    waits = metric.waits,
    base_label = metric.base_label,
  }
  return index
end

---The handle of a function. Equal names, files, lines, columns and modules give equal handles.
---@param fn { name: string, file?: string, line?: integer, column?: integer, module?: string, parent?: integer|table, inlined?: boolean }
---@return integer
function Builder:fn(fn)
  if type(fn) ~= "table" then
    util.raise 'a function is a table such as { name = "main", file = "main.c" }'
  end
  if fn ~= self.checked.fn then
    check_fields(self, "fn", fn)
  end
  local parent = fn.parent
  if type(parent) == "table" then
    parent = self:fn(util.merged(parent, { parent = 0 }))
  end
  local handle = self.store:add_function(fn.name, fn.file, fn.module, fn.line, fn.column, parent)
  if fn.inlined then
    self.inlined = self.inlined or {}
    self.inlined[inlined.key(fn)] = true
  end
  return handle
end

---The handle of a function that is only an address in a file, for the filter symbolize to name.
---@param address profkit.Address
---@return integer
function Builder:address(address)
  local list = self.addresses or {}
  local name = addresses.append(list, address)
  self.addresses = list
  return self.store:add_function(name, nil, address.mapping.path)
end

---For profkit's own scanners: the string that the instructions of a mapping start with.
---@param mapping profkit.Mapping
---@param field "offset"|"relative"|"virtual" of their addresses
---@return integer? # nil unless instructions are kept
function Builder:_instruction_prefix(mapping, field)
  if not self.keeps_instructions then
    return nil
  end
  local handles = self.prefixes[mapping] or {}
  if not handles[field] then
    local prefix = instructions.prefix(mapping, field)
    self.mappings = self.mappings or {}
    addresses.remember(self.mappings, instructions.entry(prefix, mapping))
    self.prefixes[mapping], handles[field] = handles, self.store:add_string(prefix)
  end
  return handles[field]
end

---The handle of the instruction at an address, for a sample's `instruction`; nil if none are kept.
---@param address profkit.Address
---@return integer?
function Builder:instruction(address)
  addresses.check(address)
  local field = address.offset and "offset" or address.relative and "relative" or "virtual"
  local prefix = self:_instruction_prefix(address.mapping, field)
  return prefix and self.store:add_instruction(prefix, address[field])
end

---The handle of a function at one of its lines, to use as a frame or as the caller in `call`. With
---no line, that of the function.
---@param frame profkit.Frame
---@param line integer?
---@param file string? if it is not the function's own
---@return integer
function Builder:at(frame, line, file)
  return self.store:add_location(frame, line, file)
end

---The handle of a set of labels, which is quicker to pass than the set. Handles pass through.
---@param set table<string, string|number>|integer|nil
---@return integer?
function Builder:labels(set)
  return type(set) == "table" and self.store:add_string(labels.encode(set)) or set --[[@as integer?]]
end

---Settles whether this is a profile of stacks or a graph.
---@param shape profkit.Shape
function Builder:take_shape(shape)
  if self.shape ~= shape then
    if self.shape or (shape == "stacks" and self.has_figures) then
      util.raise "a profile has either stacks, or self costs and calls: not both"
    end
    self.shape = shape
  end
end

---@param builder profkit.Builder
---@param add function the store's method for this kind of path
---@param path profkit.Frame|profkit.Frame[]
---@param cost profkit.Cost
---@param detail profkit.Detail
local function add_cost(builder, add, path, cost, detail)
  local set = detail.labels and builder:labels(detail.labels)
  add(
    builder.store,
    path,
    cost,
    detail.calls,
    detail.line,
    detail.file,
    set,
    detail.time,
    detail.duration,
    detail.instruction
  )
  builder.counted = builder.counted or detail.calls ~= nil
end

---Adds cost to a call path, root first.
---@param frames profkit.Frame[]
---@param cost profkit.Cost
---@param detail profkit.Detail?
function Builder:stack(frames, cost, detail)
  if type(frames) ~= "table" or cost == nil then
    util.raise "stack takes a list of frames and a cost"
  end
  self:take_shape "stacks"
  if detail and detail ~= self.checked.stack then
    check_fields(self, "stack", detail)
  end
  add_cost(
    self,
    self.store.add_stack,
    frames[1] == nil and Builder.NO_STACK or frames,
    cost,
    detail or NONE
  )
end

---The handle of the call path that is `parent` (nil for none) and then `frame`. For input that is
---already a tree, this and `charge` do the work of `stack` without spelling out each path.
---@param parent integer?
---@param frame profkit.Frame
---@return integer
function Builder:node(parent, frame)
  if self.shape ~= "stacks" then
    self:take_shape "stacks"
  end
  return self.store:add_node(parent, frame)
end

---Adds cost to a call path from `node`.
---@param node integer
---@param cost profkit.Cost
---@param detail profkit.Detail?
function Builder:charge(node, cost, detail)
  if detail and detail ~= self.checked.charge then
    check_fields(self, "charge", detail)
  end
  add_cost(self, self.store.charge, node, cost, detail or NONE)
end

---Adds self cost to a function of a graph or flat profile, and any figures measured for it.
---@param fn profkit.Frame
---@param cost profkit.Cost
---@param detail profkit.Detail?
function Builder:cost(fn, cost, detail)
  if type(fn) == "table" or cost == nil then
    util.raise "cost takes a function's name or handle, and a cost"
  elseif self.shape == "stacks" then
    self:take_shape "graph"
  end
  detail = detail or NONE
  if detail ~= self.checked.cost then
    check_fields(self, "cost", detail)
  end
  local set = detail.labels and self:labels(detail.labels)
  if detail.total or detail.calls or detail.primitive_calls then
    self.store:measure(
      nil,
      fn,
      detail.total,
      nil,
      detail.calls,
      detail.primitive_calls,
      detail.estimated,
      set
    )
  end
  self.store:add_stack(fn, cost, nil, detail.line, detail.file, set, nil, nil, detail.instruction)
  self.has_figures = true
end

---Adds calls from one function to another. Without a `total`, one is estimated from the counts.
---@param caller profkit.Frame
---@param callee profkit.Frame
---@param detail profkit.Detail?
function Builder:call(caller, callee, detail)
  if caller == nil then
    util.raise "call takes a caller and a callee"
  end
  detail = detail or NONE
  if detail ~= self.checked.call then
    check_fields(self, "call", detail)
  end
  if self.shape ~= "graph" then
    self:take_shape "graph"
  end
  self.store:measure(
    caller,
    callee,
    detail.total,
    detail.self,
    detail.calls,
    detail.primitive_calls,
    detail.estimated,
    detail.labels and self:labels(detail.labels)
  )
end

---Adds a warning, once. After twenty, the rest are only said to exist.
---@param message string
---@param share number? how much of the profile it is about, from 0 to 1; about 0.0% is no warning
function Builder:warn(message, share)
  local count = #self.warnings
  if is_negligible(share) then
    return
  elseif count == MAX_WARNINGS then
    self.warnings[count + 1] = "there are more warnings"
  elseif count < MAX_WARNINGS and not util.set(self.warnings)[message] then
    self.warnings[count + 1] = tostring(message)
  end
end

---Says that the input stops short, or "maybe" does. This warns, and sets the profile's `cut`.
---@param message string
---@param doubt "maybe"?
function Builder:cut(message, doubt)
  self:warn(message)
  if not self.cut_off or not (doubt or self.cut_off.is_certain) then
    self.cut_off = { message = tostring(message), is_certain = not doubt }
  end
end

---Says that the costs are a snapshot of a heap, which other snapshots of it must not be added to.
---@param heap string any text that is the same for every snapshot of that heap, and for no other
function Builder:snapshot(heap)
  local hash = addresses.hash(heap) -- exports keep this, and the text may hold addresses
  table.insert(self.snapshots, { heap = ("%x"):format(hash) })
end

---Takes back a line that `p:notes()` gave to an export.
---@param line string
function Builder:note(line)
  table.insert(self.notes, line)
end

---@private
function Builder:warn_of_unrecorded_callees()
  local missing = self.store:unrecorded(true)
  if #missing > 0 then
    local others = #missing > 1 and (" (and %d more)"):format(#missing - 1) or ""
    local name = text.quote((self.store:function_at(missing[1])))
    self:warn(
      ("%s%s is called but has no record of its own, so costs nothing"):format(name, others)
    )
  end
end

---@class profkit.FinishOptions
---@field metric? string the one to show first, if that is not the first
---@field estimated? boolean the totals are estimates
---@field self_estimated? boolean the self costs are estimates too
---@field command? string the command that was profiled
---@field recorded? integer when, in seconds since 1970
---@field duration? integer how long it ran, for a parser that skipped the times
---@field time_unit? string that of the times, if they are not ns

---Ends the building.
---@param options profkit.FinishOptions?
---@return profkit.Profile? profile
---@return string? message
function Builder:finish(options)
  options = declared.table("finish", options)
  check_fields(self, "finish", options)
  if #self.metrics == 0 then
    self:metric { name = "cost" }
  end
  local shape = self.shape or (self.has_figures and "flat" or "stacks")
  local counted = shape == "stacks" and self.counted or false
  local finished, problem = self.store:finish(shape, counted)
  if not finished then
    return nil, problem
  end
  self:warn_of_unrecorded_callees()
  for _, line in ipairs(self.notes) do
    notes.apply(self, line)
  end
  if self.addresses then
    self:warn(addresses.HINT)
  end
  local profile = Profile.new(self.store, {
    shape = shape,
    counted = counted,
    estimated = options.estimated or options.self_estimated or false,
    self_estimated = options.self_estimated or false,
    _duration = not self.keeps_time and options.duration or nil,
    command = options.command,
    recorded = options.recorded,
    time_unit = options.time_unit,
    cut = self.cut_off,
    _lacks_time = not self.keeps_time or nil,
    _snapshots = self.snapshots[1] and self.snapshots,
    _inlined = self.inlined,
    _addresses = self.addresses and addresses.by_function(self.addresses, self.mappings or {})
      or self.mappings,
    metrics = self.metrics,
    warnings = util.joined(self.warnings, {}),
  })
  return options.metric and profile:use(options.metric) or profile
end

---Frees an unfinished builder at once.
function Builder:__close()
  self.store:abandon()
end

return Builder
