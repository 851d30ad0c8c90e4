--- The types of event that stand for more than themselves, and what their fields mean.

---@class profkit.jfr.Kind
---@field name string
---@field rank number the lowest that a file has is its current metric
---@field weight? string the field with the cost, if that is not 1
---@field multiplier? string the field that says how many objects of that size it stands for
---@field unit? string
---@field sum? string a second metric that it adds to
---@field settle? string the function of held.lua that decides its costs
---@field is_timed? boolean it is no sample, and costs its duration

-- stylua: ignore
local KINDS = {
  { name = "datadog.ExecutionSample", weight = "weight" },
  { name = "jdk.ExecutionSample" },
  { name = "jdk.CPUTimeSample", weight = "samplingPeriod", unit = "ns" },
  { name = "profiler.WallClockSample", weight = "samples" },
  { name = "datadog.MethodSample", weight = "weight" },
  { name = "datadog.ObjectSample", weight = "size", multiplier = "weight", unit = "bytes" },
  { name = "jdk.ObjectAllocationSample", weight = "weight", unit = "bytes", settle = "first_weights" },
  { name = "allocated" }, -- only a metric, as is the one that ends in .count
  { name = "jdk.ObjectAllocationInNewTLAB", weight = "tlabSize", unit = "bytes", sum = "allocated" },
  { name = "jdk.ObjectAllocationOutsideTLAB", weight = "allocationSize", unit = "bytes", sum = "allocated" },
  { name = "profiler.Malloc", weight = "size", unit = "bytes" },
  { name = "datadog.NativeMemoryAllocation", weight = "size", multiplier = "weight", unit = "bytes" },
  { name = "profiler.LiveObject", weight = "allocationSize", unit = "bytes", settle = "last_chunk" },
  { name = "datadog.HeapLiveObject", weight = "size", multiplier = "weight", unit = "bytes", settle = "last_chunk" },
  { name = "jdk.OldObjectSample", weight = "objectSize", unit = "bytes", settle = "last_list" },
  { name = "jdk.OldObjectSample.count" },
  { name = "jdk.NativeMethodSample" },
  { name = "jdk.MethodTrace", is_timed = true, settle = "nested_calls" },
}

---@type table<string, profkit.jfr.Kind>
local by_name = {}
for rank, kind in ipairs(KINDS) do
  by_name[kind.name], kind.rank = kind, rank
end

return by_name
