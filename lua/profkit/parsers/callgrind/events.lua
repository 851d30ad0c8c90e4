--- What a callgrind event measures. The format has no units, so they are read from its name.

-- stylua: ignore
local UNITS = {
  ns = "ns", nanoseconds = "ns", us = "us", ["µs"] = "us", microseconds = "us",
  ms = "ms", milliseconds = "ms", s = "s", seconds = "s", b = "bytes", bytes = "bytes",
}
local XDEBUG_2 = { Time = "us", Memory = "bytes" }

---Knows `ns`, `cpu(ms)` and `Time_(10ns)`, which is ns times 10.
---@param name string
---@param creator string
---@return profkit.Metric metric
---@return integer factor
return function(name, creator)
  local lower = name:lower()
  local factor, word = lower:match "%((%d*)([^()]+)%)$"
  local unit = UNITS[word or #lower > 1 and lower]
    or creator:find "^xdebug" and XDEBUG_2[name]
    or nil
  local metric = { name = name, unit = unit }
  if lower:find "^samples" then
    metric.kind, metric.period = "sampled", 1
  elseif lower:find "time" or lower:find "tick" or lower:find "cycle" then
    metric.kind = "timed"
  end
  return metric, unit and math.tointeger(tonumber(factor)) or 1
end
