-- A parser for what a browser's JS Self-Profiling API gives: `JSON.stringify(await profiler.stop())`.
--     profkit --plugin examples/self_profiling/self_profiling.lua examples/self_profiling/page.json
-- After `luarocks make` in this directory, profkit finds it without `--plugin`.

local pk = require "profkit"

---How to read the parts of a trace that are arrays of objects. Their ids count from 0.
local PARTS = {
  frames = { keep = { "name" }, numbers = { "resourceId", "line", "column" } },
  stacks = { numbers = { "frameId", "parentId" } },
  samples = { numbers = { "stackId", "timestamp" } },
}

---@type profkit.Parser
return {
  about = "traces of the JS Self-Profiling API",
  detect = function(head)
    local paths = pk.json.paths(head)
    return paths["frames[].resourceId"] or paths["stacks[].frameId"] or paths["samples[].stackId"]
  end,
  parse = function(input)
    local builder <close> =
      input:builder { metrics = { { name = "time", unit = "ns", kind = "sampled" } } }
    local json <close> = input:scan_json(builder)
    local trace = {}
    for key in json:members() do
      if key == "resources" then
        trace.resources = json:value()
      elseif PARTS[key] then
        trace[key] = { json:columns(PARTS[key]) }
      end
    end
    json:finish()
    local function part(name)
      return trace[name] or json:miss(name)
    end

    local resources, functions = part "resources", {}
    local frames, resource, line, column = table.unpack(part "frames")
    for i = 1, #frames do
      functions[i] = builder:fn {
        name = frames[i].name ~= "" and frames[i].name or "(anonymous)",
        file = resource[i] and resources[resource[i] + 1],
        line = line[i],
        column = column[i],
      }
    end
    local _, frame, parent = table.unpack(part "stacks")
    local _, stack, time = table.unpack(part "samples")
    local nodes = builder:tree(pk.column(functions):gather(frame + 1), parent + 1, stack + 1)
    builder:samples {
      node = nodes or input:fail "a stack is its own ancestor",
      time = time,
      unit = "ms",
      cost = "until next",
    }
    return builder:finish()
  end,
}
