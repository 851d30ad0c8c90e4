--- The types of event that stand for more than themselves, and what their fields mean.

---@class profkit.jfr.Kind
---@field name? string nil for a type that is not listed
---@field rank number the lowest that a file has is its current metric
---@field weight? string the field with the cost, if that is not 1
---@field multiplier? string the field that says how many objects of that size it stands for
---@field unit? string
---@field sum? string a second metric that it adds to
---@field settle? string the function of held.lua that decides its costs
---@field is_timed? boolean it is no sample, and costs its duration
---@field is_span? boolean for the JVM's own types, as most of those describe the host
---@field wall? "cpu"|"native"|"clock"|"wait" what it is to the metric `wall`
---@field block? "block"|"free" it takes the memory at its `address`, or gives that back
---@field lost? string what its weight counts, if it tells of events that were lost

-- stylua: ignore
local KINDS = {
  { name = "datadog.ExecutionSample", weight = "weight", wall = "cpu" },
  { name = "jdk.ExecutionSample", wall = "cpu" },
  { name = "jdk.CPUTimeSample", weight = "samplingPeriod", unit = "ns", wall = "cpu" },
  { name = "profiler.WallClockSample", weight = "samples", wall = "clock" },
  { name = "datadog.MethodSample", weight = "weight", wall = "clock" },
  { name = "datadog.ObjectSample", weight = "size", multiplier = "weight", unit = "bytes" },
  { name = "jdk.ObjectAllocationSample", weight = "weight", unit = "bytes", settle = "first_weights" },
  { name = "allocated" }, -- only a metric, as is the one that ends in .count
  { name = "jdk.ObjectAllocationInNewTLAB", weight = "tlabSize", unit = "bytes", sum = "allocated" },
  { name = "jdk.ObjectAllocationOutsideTLAB", weight = "allocationSize", unit = "bytes", sum = "allocated" },
  { name = "profiler.Malloc", weight = "size", unit = "bytes", block = "block" },
  { name = "datadog.NativeMemoryAllocation", weight = "size", multiplier = "weight", unit = "bytes" },
  { name = "profiler.LiveObject", weight = "allocationSize", unit = "bytes", settle = "last_chunk" },
  { name = "datadog.HeapLiveObject", weight = "size", multiplier = "weight", unit = "bytes", settle = "last_chunk" },
  { name = "jdk.OldObjectSample", weight = "objectSize", unit = "bytes", settle = "last_list" },
  { name = "jdk.OldObjectSample.count" },
  { name = "jdk.NativeMethodSample", wall = "native" },
  { name = "jdk.MethodTrace", is_timed = true, is_span = true },
}

---@type table<string, profkit.jfr.Kind>
local by_name = {}
for rank, kind in ipairs(KINDS) do
  by_name[kind.name], kind.rank = kind, rank
end

-- These rank with the types that are not listed.
-- stylua: ignore
local WAITS = {
  "jdk.JavaMonitorEnter", "jdk.JavaMonitorWait", "jdk.ThreadPark", "jdk.ThreadSleep", "jdk.SocketRead",
  "jdk.SocketWrite", "jdk.FileRead", "jdk.FileWrite", "jdk.FileForce", "jdk.ZAllocationStall", "profiler.NativeLock",
}
-- stylua: ignore
local SPANS = {
  "jdk.GCPhasePause", "jdk.GarbageCollection", "jdk.SystemGC", "jdk.ClassLoad", "jdk.VirtualThreadPinned",
  "profiler.Span", "profiler.Window",
}
for _, name in ipairs(WAITS) do
  by_name[name] = { name = name, rank = math.huge, is_timed = true, is_span = true, wall = "wait" }
end
for _, name in ipairs(SPANS) do
  by_name[name] = { name = name, rank = math.huge, is_timed = true, is_span = true }
end
-- stylua: ignore
for _, kind in ipairs {
  { name = "jdk.CPUTimeSamplesLost", is_timed = true, weight = "lostSamples", lost = "samples of jdk.CPUTimeSample" },
  { name = "jdk.DataLoss", is_timed = true, weight = "amount", lost = "bytes of events" },
  { name = "profiler.Free", block = "free" },
} do
  by_name[kind.name], kind.rank = kind, math.huge
end

local UNLISTED = { rank = math.huge, is_timed = true }
return setmetatable(by_name, {
  __index = function()
    return UNLISTED
  end,
})
