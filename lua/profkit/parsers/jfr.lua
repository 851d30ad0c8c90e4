--- JDK Flight Recorder files, from the JVM or async-profiler. Each type of event is a metric.

local module = ...

---@type profkit.Parser
local jfr = { about = "JDK Flight Recorder files, as from java or async-profiler" }

function jfr.detect(head)
  return head:sub(1, 4) == "FLR\0"
end

function jfr.parse(input)
  return require(module .. ".read")(input)
end

return jfr
