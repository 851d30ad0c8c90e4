--- Adds up the samples of every thread and process of a Firefox profile.

local pk = require "profkit"

local NEWEST_VERSION = 70
local MAX_TIME = 2 ^ 61 -- in ns

local WEIGHTS = {
  samples = { name = "samples", kind = "sampled", period = 1 },
  ["tracing-ms"] = { name = "time", unit = "ms" },
  bytes = { name = "bytes", unit = "bytes" },
}
local CPU = {
  ns = { metric = { name = "cpu", unit = "ns", kind = "sampled" }, factor = 1 },
  ["µs"] = { metric = { name = "cpu", unit = "ns", kind = "sampled" }, factor = 1000 },
  ["variable CPU cycles"] = { metric = { name = "cycles", kind = "sampled" }, factor = 1 },
}

---A thread's tables are its own or, in later versions, shared.
---@param thread table
---@param profile table
---@return table? # nil if one that stacks need is missing
local function find_tables(thread, profile)
  local tables = setmetatable({}, {
    __index = function(_, name)
      return thread[name] or profile.shared and profile.shared[name]
    end,
  })
  tables.strings = tables.stringArray or tables.stringTable
  tables.libs = thread.libs or profile.libs or {}
  local stacks, frames = tables.stackTable, tables.frameTable
  local has_stacks = stacks and stacks.frame and (stacks.prefix or stacks.prefixOffset)
  local has_frames = frames and (frames.location or tables.funcTable)
  return has_stacks and has_frames and tables.strings and tables or nil
end

---Some threads only repeat the samples of others: samply's `CPU` and `CPU n`, and the difference
---that the viewer adds to a comparison. The rank of a real thread is 0.
---@param thread table
---@return integer
local function rank_as_copy(thread)
  if thread.processType == "comparison" then
    return 3
  elseif thread.processName == "CPU" and (thread.pid or ""):find "^0%f[%D]" then
    return thread.name == "CPU" and 1 or (thread.name or ""):find "^CPU %d+$" and 2 or 0
  end
  return 0
end

---The threads that hold each sample once. Copies count only if a file was saved with nothing else.
---@param threads table[]
---@return table[]
local function without_copies(threads)
  local by_rank = { [0] = {}, {}, {}, {} }
  for _, thread in ipairs(threads) do
    table.insert(by_rank[rank_as_copy(thread)], thread)
  end
  for rank = 0, #by_rank do
    if by_rank[rank][1] then
      return by_rank[rank]
    end
  end
  return threads
end

---Gives a function from a row of the stack table to its node. Most rows are only for markers, so
---nodes are made on demand.
---@param tables table
---@param frame_at fun(row: number, is_caller: boolean): integer?
---@param input profkit.Input
---@param builder profkit.Builder
---@return fun(stack: number): integer? # nil for a stack with no frames
local function stack_nodes(tables, frame_at, input, builder)
  local stacks, leaves, callers = tables.stackTable, {}, {}
  local frames = { [true] = {}, [false] = {} }

  local function parent_of(stack)
    local parent
    if stacks.prefixOffset then
      local offset = stacks.prefixOffset[stack + 1]
      parent = offset and offset ~= 0 and stack - offset
    else
      parent = stacks.prefix[stack + 1]
      parent = parent ~= -1 and parent
    end
    if parent and not (0 <= parent and parent < stack) then
      input:fail(("stack %s does not come after its prefix"):format(pk.units.exact(stack)))
    end
    return parent
  end

  local function extend(node, stack, is_caller)
    local row, known = stacks.frame[stack + 1], frames[is_caller]
    if row == false then -- Vernier's empty stack
      return node
    end
    local frame = row and (known[row] or frame_at(row, is_caller))
    if not frame then
      input:fail(("stack %s, or its frame, is not in the tables"):format(pk.units.exact(stack)))
    end
    known[row] = frame
    return builder:node(node, frame)
  end

  return function(stack)
    if not leaves[stack] then
      local pending, above = {}, parent_of(stack)
      while above and callers[above] == nil do
        pending[#pending + 1], above = above, parent_of(above)
      end
      local node = callers[above] or nil
      for i = #pending, 1, -1 do
        node = extend(node, pending[i], true)
        callers[pending[i]] = node or false
      end
      leaves[stack] = extend(node, stack, false)
    end
    return leaves[stack]
  end
end

---@param thread table
---@param meta table
---@param origin number the time that its process counts from, in ms
---@param node_of fun(stack: number): integer?
---@param builder profkit.Builder
---@param cpu_sums { costs: number, squares: number } over all threads so far
local function add_thread(thread, meta, origin, node_of, builder, cpu_sums)
  local samples, none = thread.samples, {}
  local weights, times, deltas = samples.weight or none, samples.time or none, samples.timeDeltas
  local cpu = samples.threadCPUDelta and CPU[(meta.sampleUnits or none).threadCPUDelta]
  local metric = builder:metric(WEIGHTS[samples.weightType or "samples"])
  if builder.metrics[metric].unit == "count" and meta.interval and meta.interval > 0 then
    builder.metrics[metric].interval = math.min(meta.interval * 1e6, MAX_TIME)
  end
  local cpu_metric, costs, elapsed = nil, {}, 0.0
  local detail = {
    labels = builder:labels {
      thread = thread.name,
      tid = thread.tid,
      process = thread.processName or thread.pid,
      pid = thread.pid,
    },
  }
  for i = 1, samples.length do
    local stack, used = samples.stack[i], cpu and samples.threadCPUDelta[i] or 0
    costs[metric] = weights[i] or 1
    if cpu_metric or used ~= 0 then
      cpu_metric = cpu_metric or builder:metric(cpu.metric)
      local cost = (used + 0.0) * cpu.factor
      costs[cpu_metric] = cost
      cpu_sums.costs, cpu_sums.squares = cpu_sums.costs + cost, cpu_sums.squares + cost * cost
    end
    if builder.keeps_time then
      elapsed = deltas and elapsed + (deltas[i] or 0) or times[i]
      local time = elapsed and (origin + elapsed) * 1e6
      detail.time = time and math.abs(time) < MAX_TIME and math.floor(time + 0.5) or nil
    end
    builder:charge(stack and node_of(stack) or builder:node(nil, builder.NO_STACK), costs, detail)
  end
  if cpu_metric and cpu_sums.costs > 0 and cpu_sums.squares < math.huge then
    builder.metrics[cpu_metric].period = cpu_sums.squares / cpu_sums.costs -- weighted by cost
  end
end

---@param file table
---@param read_frame fun(builder: profkit.Builder, tables: table, row: number, is_caller: boolean): integer?
---@param json profkit.JsonScanner
---@param input profkit.Input
---@param builder profkit.Builder
---@return profkit.Profile?
---@return string?
return function(file, read_frame, json, input, builder)
  local version, start = (file.meta or {}).preprocessedProfileVersion, (file.meta or {}).startTime
  if version and version > NEWEST_VERSION then
    local message = "%s: version %s of the format is newer than %d, so may be misread"
    builder:warn(message:format(input.name, pk.units.exact(version), NEWEST_VERSION))
  end

  local by_table = {} -- threads that share their stacks share the nodes too
  local function nodes_for(tables)
    local function frame_at(row, is_caller)
      return read_frame(builder, tables, row, is_caller)
    end
    local stacks = tables.stackTable
    by_table[stacks] = by_table[stacks] or stack_nodes(tables, frame_at, input, builder)
    return by_table[stacks]
  end

  local cpu_sums = { costs = 0, squares = 0 }
  local function add_process(profile)
    local meta = profile.meta or {}
    local origin = start and meta.startTime and meta.startTime - start + 0.0 or 0
    for _, thread in ipairs(without_copies(profile.threads or {})) do
      local samples, tables = thread.samples, find_tables(thread, profile)
      if not (samples and samples.stack and (tables or samples.length == 0)) then
        if not json.is_cut then
          json:miss "each thread's samples, and its tables of stacks, frames and strings"
        end
      elseif not WEIGHTS[samples.weightType or "samples"] then
        input:fail(
          "expected weights in samples, tracing-ms or bytes, not "
            .. pk.text.quote(samples.weightType)
        )
      elseif samples.weight and #samples.weight < samples.length then
        input:fail "expected a weight for each sample"
      elseif samples.length > 0 then
        add_thread(thread, meta, origin, nodes_for(tables), builder, cpu_sums)
      end
    end
    for _, process in ipairs(profile.processes or {}) do
      add_process(process)
    end
  end

  add_process(file)
  local last = file.threads[#file.threads]
  if #file.threads > 1 and last.processType == "comparison" then
    local message = "%s: this is a comparison, whose two profiles are added up; pick one with "
      .. "--where-label process=NAME"
    builder:warn(message:format(input.name))
  end
  if #builder.metrics == 0 and json.is_cut then
    json:miss "the end of a thread's samples and tables"
  elseif #builder.metrics == 0 then
    builder:metric(WEIGHTS.samples)
  end
  return builder:finish()
end
