--- Python's sampling profiler writes pstats with other meanings, and says so only in its last key.
--- An entry is a line that was running, not a function. Its primitive calls are the samples taken
--- in that line, and a caller's count is the samples taken under that call.

local pk = require "profkit"

---@param by_line profkit.Profile the file, as read with cProfile's meanings
---@return profkit.Profile?, string?
return function(by_line)
  local nodes, arcs = by_line:graph()
  local samples = 0
  for _, node in ipairs(nodes) do
    samples = samples + (node.primitive_calls or 0)
  end
  local period = samples > 0 and by_line.total > 0 and by_line.total / samples or nil
  local builder <close> = pk.builder {
    metrics = { { name = "time", unit = "s", kind = "sampled", period = period } },
    shape = "graph",
  }
  local function function_of(node)
    return builder:fn { name = node.fn.name, file = node.fn.file }
  end
  for _, node in ipairs(nodes) do
    builder:cost(function_of(node), node.self, { line = node.fn.line })
  end
  for _, arc in ipairs(arcs) do
    local total = (arc.calls or 0) * (period or 0)
    builder:call(function_of(arc.caller), function_of(arc.callee), { total = total })
  end
  return builder:finish()
end
