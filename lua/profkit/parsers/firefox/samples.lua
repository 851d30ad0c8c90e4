--- Adds up the samples of every thread and process of a Firefox profile.

local pk = require "profkit"
local activity_reader = require((...):match "^.*%." .. "activity")
local frame_reader = require((...):match "^.*%." .. "frames")

local NEWEST_VERSION = 70
local MAX_TIME = 2 ^ 61 -- in ns
local EARLIEST_DATE = 1e12 -- in ms; converters give a lower start when they know no date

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
  local tables = {}
  for _, owner in ipairs { profile.shared or {}, thread } do
    for name, part in pairs(owner) do
      tables[name] = part
    end
  end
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

---A column cut or padded to a length.
---@param column profkit.Column
---@param length integer
---@return profkit.Column
local function fitted(column, length)
  if #column > length then
    return column:slice(1, length)
  end
  return #column == length and column or pk.column({ column }, 1 + length - #column)
end

---The place of each stack's prefix, which the table gives as a row or as an offset.
---@param stacks table
---@param input profkit.Input
---@return profkit.Column
local function parents_of(stacks, input)
  local places <close> = pk.range(#stacks.frame)
  local links = fitted(stacks.prefixOffset or stacks.prefix, #places)
  -- A root has the offset 0, and dividing by that gives nil; or else it has the row -1, or none.
  local parents = stacks.prefixOffset and places - links * links / links or links + 1
  local distances <close> = places - parents
  local nearest, nearest_at = distances:min()
  local lowest, lowest_at = parents:min()
  if nearest and (nearest < 1 or lowest < 0) then
    local stack = (nearest < 1 and nearest_at or lowest_at) - 1
    input:fail(("stack %d does not come after its prefix"):format(stack))
  end
  return parents
end

---The node of each of some rows of the table of stacks. Most rows are only for markers, so frames
---are read only if they are needed.
---@param rows profkit.Column
---@param tables table
---@param input profkit.Input
---@param builder profkit.Builder
---@return profkit.Column
local function nodes_of(rows, tables, input, builder)
  local stacks, read_frame = tables.stackTable, frame_reader(builder, tables)
  local function miss(stack)
    input:fail(("stack %s, or its frame, is not in the tables"):format(pk.units.exact(stack)))
  end
  if (rows:min() or 0) < 0 or (rows:max() or -1) >= #stacks.frame then
    miss(rows:min() < 0 and rows:min() or rows:max())
  end
  local count, frames = #stacks.frame, stacks.frame
  local function frame_at(row, is_caller)
    return read_frame(row, is_caller) or miss((frames:find(pk.column { row })[1] or 1) - 1)
  end
  local parents <close> = parents_of(stacks, input)
  local places <close> = rows + 1
  if not tables.frameTable.location then
    return assert(builder:tree(frames, parents, places, frame_at))
  end
  -- Gecko's frames differ as callers and as leaves, so the tree lists each stack as both.
  local keys = pk.column { frames * 2, frames * 2 + 1 }
  return assert(builder:tree(keys, pk.column { parents, parents }, places + count, function(key)
    return frame_at(key // 2, key % 2 == 0)
  end))
end

---@param samples table
---@param origin number the time that their process counts from
---@param builder profkit.Builder
---@return profkit.Cells? time in ms
---@return number? duration if only the extent of the times is kept
local function times_of(samples, origin, builder)
  local given = samples.timeDeltas or samples.time
  local times = given and fitted(given, #samples.stack)
  times = samples.timeDeltas and (times / 1):sums() or times -- as floats, which do not overflow
  local first = times and times:min()
  local last = first and times:max() + origin
  if not first or math.max(last, -first - origin) * 1e6 >= MAX_TIME then
    return nil
  elseif builder.keeps_time then
    return times / 1 + origin
  end
  return first + origin, last - (first + origin)
end

---@param thread table
---@param is_running profkit.Cells? 1 or 0 for each sample, if that is known
---@param builder profkit.Builder
---@return profkit.Cells
local function labels_of(thread, is_running, builder)
  local function with(activity)
    return builder:labels {
      thread = thread.name,
      tid = thread.tid,
      process = thread.processName or thread.pid,
      pid = thread.pid,
      activity = activity,
    } --[[@as integer]]
  end
  local function with_flag(flag)
    return with(flag and (flag == 1 and "running" or "waiting"))
  end
  if is_running == nil or type(is_running) == "number" then
    return with_flag(is_running)
  end
  return is_running:map(with_flag)
end

---@param thread table
---@param labels profkit.Cells
---@param nodes profkit.Column of its samples
---@param meta table
---@param origin number the time that its process counts from, in ms
---@param builder profkit.Builder
local function add_thread(thread, labels, nodes, meta, origin, builder)
  local samples = thread.samples
  local metric = builder:metric(WEIGHTS[samples.weightType or "samples"])
  if builder.metrics[metric].unit == "count" and meta.interval and meta.interval > 0 then
    builder.metrics[metric].interval = math.min(meta.interval * 1e6, MAX_TIME)
  end
  local weights <close> = samples.weight and fitted(samples.weight, #nodes):fill(1)
  local cpu = samples.threadCPUDelta and CPU[(meta.sampleUnits or {}).threadCPUDelta]
  local has_cpu = cpu and (samples.threadCPUDelta:max() or 0) > 0
  local used <close> = has_cpu and fitted(samples.threadCPUDelta, #nodes) * cpu.factor or nil
  local cpu_metric = has_cpu and builder:metric(cpu.metric)
  local time, duration = times_of(samples, origin, builder)
  builder:samples {
    node = nodes,
    cost = used and { [metric] = weights or 1, [cpu_metric] = used } or { [metric] = weights or 1 },
    uneven = cpu_metric or nil,
    time = time,
    duration = duration,
    unit = "ms",
    labels = labels,
  }
end

---@param file table
---@param json profkit.JsonScanner
---@param input profkit.Input
---@param builder profkit.Builder
---@return profkit.Profile?
---@return string?
return function(file, json, input, builder)
  local version, start = (file.meta or {}).preprocessedProfileVersion, (file.meta or {}).startTime
  if version and version > NEWEST_VERSION then
    local message = "%s: version %s of the format is newer than %d, so may be misread"
    builder:warn(message:format(input.name, pk.units.exact(version), NEWEST_VERSION))
  end

  local function add_process(profile)
    local meta = profile.meta or {}
    local origin = start and meta.startTime and meta.startTime - start + 0.0 or 0.0
    local groups = {} -- threads that share a table of stacks are read together
    for _, thread in ipairs(without_copies(profile.threads or {})) do
      local samples, tables = thread.samples, find_tables(thread, profile)
      if not (samples and samples.stack and (tables or #samples.stack == 0)) then
        if not json.is_cut then
          json:miss "each thread's samples, and its tables of stacks, frames and strings"
        end
      elseif not WEIGHTS[samples.weightType or "samples"] then
        input:fail(
          "expected weights in samples, tracing-ms or bytes, not "
            .. pk.text.quote(samples.weightType)
        )
      elseif samples.weight and #samples.weight < #samples.stack then
        input:fail "expected a weight for each sample"
      elseif tables and #samples.stack > 0 then
        if #groups == 0 or groups[#groups].tables.stackTable ~= tables.stackTable then
          table.insert(groups, { tables = tables, stacks = {} })
        end
        table.insert(groups[#groups], thread)
        table.insert(groups[#groups].stacks, samples.stack)
      end
    end
    local running_in = activity_reader(profile)
    for _, group in ipairs(groups) do
      local rows <close>, last = pk.column(group.stacks), 0
      local nodes <close> = nodes_of(rows, group.tables, input, builder)
      for _, thread in ipairs(group) do
        local own <close> = nodes:slice(last + 1, last + #thread.samples.stack)
        local is_running = running_in(thread, group.tables)
        add_thread(thread, labels_of(thread, is_running, builder), own, meta, origin, builder)
        last = last + #own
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
  local command = (file.meta or {}).arguments
  return builder:finish {
    command = command ~= "" and command or nil,
    recorded = start and start > EARLIEST_DATE and math.tointeger(start // 1000) or nil,
  }
end
