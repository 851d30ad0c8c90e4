--- Makes a profile of what a session has recorded, without the recorder's own frames.

local Builder = require "profkit.model.builder"
local Tree = require "profkit.record.tree"
local spans = require "profkit.record.spans"
local text = require "profkit.base.text"
require "profkit.model.bulk"

---What is known about a recording, beside the session.
---@class profkit.RecordingContext
---@field options profkit.RecordOptions
---@field period integer between samples, in nanoseconds or bytes
---@field directory string where it began
---@field modules table<string, any> the program's package.loaded
---@field source? string the script
---@field code? string the script itself, if it came from the command line
---@field command? string
---@field recorded? integer when it began, in seconds since 1970
---@field open_spans? integer those that had not ended when it stopped
---@field labels profkit.ThreadLabels
---@field has_garbage? boolean the last collection before the profile was refused
---@field host? function the C function at the bottom of the stack, such as the interpreter's main
---@field CFrames? profkit.CFrames the class, which is loaded only for the option native
---@field overhead? { lua: profkit.Overhead, c: profkit.Overhead }

---What the functions in `add_costs` work with.
---@class profkit.Conversion
---@field session profkit.core.Session
---@field state table
---@field context profkit.RecordingContext
---@field builder profkit.Builder
---@field tree profkit.Tree

---For each mode, a function that adds its metrics and costs.
---@type table<string, fun(job: profkit.Conversion)>
local add_costs = {}

---@param job profkit.Conversion
---@return table<integer, number> nanoseconds that tracing has added to each node
local function overheads(job)
  local session, overhead, added = job.session, assert(job.context.overhead), { [0] = 0 }
  local loop_time = (job.state.loop_ticks or 0) * job.state.tick
  for node = 1, job.state.nodes do -- parents come first
    local parent, id = session:node_at(node)
    local _, calls = session:tally_at(node)
    local fn = job.tree.functions[id]
    local each = fn and not fn.file and overhead.c or overhead.lua -- C has no file
    local weight = calls * (loop_time > 0 and loop_time or each.loop_time)
    added[node], added[parent] = weight * each.inside, added[parent] + weight * each.outside
  end
  return added
end

function add_costs.trace(job)
  local session, tree, tick, added = job.session, job.tree, job.state.tick, overheads(job)
  job.builder:metric {
    name = job.context.options.clock == "cpu" and "cpu" or "time",
    unit = "ns",
  }
  local yield = coroutine and session:find(coroutine.yield)
  local collect = collectgarbage and session:find(collectgarbage)
  local function charge(node, time, calls, is_collecting)
    -- A script's host is the interpreter, which only starts it.
    if (time >= 1 or calls > 0) and not (tree:is_host(node) and job.context.source) then
      tree:charge(node, math.max(math.floor(time), 0), { calls = calls }, is_collecting)
    end
  end
  for node = 0, job.state.nodes do
    local ticks, calls, collecting = session:tally_at(node)
    local id, time = tree:function_at(node), (ticks - collecting) * tick - added[node]
    collecting = collecting * tick
    if id and id == collect then
      time, collecting = 0, collecting + time
    elseif id and id == yield then -- the coroutine was suspended, and a host has resumed it
      charge(0, time, 0)
      time = 0
    end
    charge(node, time, calls)
    charge(node, collecting, 0, true)
  end
end

---@param first integer
---@param last integer
---@return profkit.Detail
local function from_to(first, last)
  return { time = first, duration = last > first and last - first or nil }
end

function add_costs.sample(job)
  local name, period = job.context.options.clock == "cpu" and "cpu" or "time", job.context.period
  job.builder:metric { name = name, unit = "ns", kind = "sampled", period = period }
  job.builder:metric { name = "samples", kind = "sampled", period = 1 }
  local collect = collectgarbage and job.session:find(collectgarbage)
  for i = 1, job.state.samples do
    local node, ticks, first, last = job.session:sample_at(i)
    job.tree:charge(
      node,
      { ticks * period, ticks },
      from_to(first, last),
      collect and job.tree:function_at(node) == collect
    )
  end
end

---Gives a function that scales numbers to whole ones. Their fractions carry over.
---@param scale number
---@return fun(amount: number): integer
local function rounder(scale)
  local carry = 0.5
  return function(amount)
    local whole = amount > 0 and math.floor(carry + amount * scale) or 0
    carry = carry + amount * scale - whole
    return whole
  end
end

function add_costs.alloc(job)
  local exact = job.context.options.exact
  local kind, period = exact and "exact" or "sampled", not exact and job.context.period or nil
  for _, prefix in ipairs { "", "live_" } do
    job.builder:metric { name = prefix .. "bytes", unit = "bytes", kind = kind, period = period }
    job.builder:metric { name = prefix .. "objects", kind = kind }
  end
  -- Every byte and object was counted, so the samples need only say where.
  local sites, sampled_bytes, sampled_objects = job.session:allocations(), 0, 0
  for _, site in ipairs(sites) do
    sampled_bytes, sampled_objects = sampled_bytes + site.bytes, sampled_objects + site.objects
  end
  local bytes = rounder(sampled_bytes > 0 and job.state.bytes / sampled_bytes or 1)
  local objects = rounder(sampled_objects > 0 and job.state.objects / sampled_objects or 1)
  local live_bytes, live_objects = rounder(1), rounder(1)
  for _, site in ipairs(sites) do
    job.tree:charge(site.node, {
      bytes(site.bytes),
      objects(site.objects),
      live_bytes(site.live_bytes),
      live_objects(site.live_objects),
    }, {})
  end
  local live, cost =
    { name = "live", unit = "bytes", kind = kind, period = period, level = true }, {}
  local place = job.builder:metric(live)
  for i = 1, job.state.samples do
    local node, change, first, last = job.session:sample_at(i)
    if change ~= 0 then
      cost[place] = change
      job.tree:charge(node, cost, from_to(first, last))
    end
  end
end

---@param job profkit.Conversion
local function add_spans(job)
  local span = {}
  for i = 1, job.state.spans do
    local node, time, duration, about = job.session:span_at(i)
    local name, arguments = spans.decode(about)
    span.node, span.labels = job.tree:span(node, name)
    span.time, span.duration, span.arguments = time, duration, arguments
    job.builder:spans(span)
  end
  job.session:count_dropped_spans(job.builder.store)
  local open = job.context.open_spans or 0
  if open > 0 then
    local message = "the recording ended inside %s, which latency and slowest leave out"
    job.builder:warn(message:format(text.plural(open, "span")))
  end
end

---@param session profkit.core.Session paused or stopped
---@param context profkit.RecordingContext
---@return profkit.Profile
return function(session, context)
  local state, mode = session:state(), context.options.mode
  local builder = Builder.new { metrics = {}, shape = "stacks", counted = mode == "trace" }
  local tree = Tree.new(session, context, builder)
  local job =
    { session = session, state = state, context = context, builder = builder, tree = tree }
  add_costs[mode](job)
  add_spans(job)
  if mode ~= "alloc" and not state.sees_collector then
    builder:warn "this Lua does not show when it collects garbage, so that time is in the functions that set it off; Lua 5.4.4 and later do"
  end
  if context.has_garbage then
    builder:warn "live_bytes and live_objects include garbage, as Lua cannot collect while it closes or finalizes; stop the recorder before that, or use profkit record"
  end
  if state.failure then
    builder:warn(("the recording ended early: %s"):format(state.failure))
  end
  if state.lost_hook then
    builder:warn "another debug hook took the place of the recorder's, so part of the run is missing"
  end
  local profile = assert(builder:finish {
    metric = context.options.metric,
    command = context.command,
    recorded = context.recorded,
  })
  profile = tree.c_frames and tree.c_frames:finish(profile) or profile
  return profile:_with { format = "lua", source = context.source, sources = { context.source } }
end
