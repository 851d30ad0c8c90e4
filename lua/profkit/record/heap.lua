--- What holds the memory of this Lua state: pk.heap, and the mode heap of a program's recording.

local Builder = require "profkit.model.builder"
local core = require "profkit.core"
local model = require "profkit.model.heap"

local heap = {}

local pcall, registry = pcall, debug.getregistry() -- the program may replace them

---By the kinds of csrc/record/heap_walk.h.
-- stylua: ignore
local TYPES = {
  [4] = "string", [5] = "table", [6] = "function", [7] = "userdata", [8] = "thread", [9] = "upvalue",
  [10] = "prototype", [11] = "external string",
}

---How the source of each of profkit's modules starts.
local OWN_SOURCE = debug.getinfo(1, "S").source:match "^(.*)record.heap%.lua$" or "@profkit/"

---With the process id, this tells the state from any other.
local STATE = ("%p %d"):format(registry, os.time())
local taken = 0

---@param walked any[] what core.walk_heap gave
---@param source string?
---@return profkit.Profile
local function to_profile(walked, source)
  local builder <close> = Builder.new { metrics = model.METRICS }
  model.add_summary(builder, { table.unpack(walked, 2) }, walked[1], function(kind)
    return builder:labels { type = TYPES[kind] }
  end)
  builder:snapshot(STATE .. " " .. core.process_id())
  return assert(builder:finish()):_with { format = "lua", source = source, sources = { source } }
end

---@return profkit.Profile
function heap.snapshot()
  taken = taken + 1
  return to_profile({ core.walk_heap(registry._LOADED, OWN_SOURCE) }, "snapshot " .. taken)
end

---Makes the recording of a program end in a snapshot. What runs meanwhile is a sampler that never
---samples, for it knows all the ways in which a program can end.
---@param options profkit.RecordOptions are changed to that sampler's
---@param supervisor profkit.Supervisor
---@return fun() walk takes the snapshot at once, before an error unwinds or profkit's modules are put back
function heap.supervise(options, supervisor)
  require("profkit.record.settings").check_mode(options)
  local metric = options.metric or "bytes"
  options.mode, options.rate, options.metric = "sample", 1e-9, nil

  local modules, deliver, early = registry._LOADED, supervisor.deliver, nil
  local function walk()
    local own_modules = registry._LOADED ~= modules and registry._LOADED or nil
    return { core.walk_heap(modules, OWN_SOURCE, own_modules, true) }
  end
  function supervisor.deliver(run, resolved)
    local profile = to_profile(early or walk(), supervisor.source):use(metric)
    return deliver(profile:_with { command = run.command, recorded = run.recorded }, resolved)
  end
  return function()
    if not early then
      local finished, walked = pcall(walk)
      early = finished and walked or nil
    end
  end
end

return heap
