--- Chrome's trace events: an array of them, bare or as `traceEvents`. Spans of a thread's time (X,
--- which is whole, and B and E, which begin and end one) are the metric `time`. Samples of
--- JavaScript, from V8 or Hermes, are the metric `cpu`. Async events are spans with no cost.

local module = ...
local pk = require "profkit"

---@type profkit.Parser
local trace = { about = "Chrome trace events, as from Chrome, Node, Hermes, clang or CMake" }

function trace.detect(head)
  local paths = pk.json.paths(head)
  return paths.traceEvents == true
    or (paths["[].ph"] and (paths["[].ts"] or paths["[].pid"]))
    -- What comes before the events may fill the head.
    or paths.displayTimeUnit
    or paths["metadata.source"] == '"DevTools"'
end

function trace.parse(input)
  return require(module .. ".read")(input)
end

return trace
