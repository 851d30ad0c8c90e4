--- Fails each allocation in turn, the core's and then Lua's. An action must either give its usual
--- result or say that memory ran out, and work again afterwards; the leak checker does the rest.
-- luacheck: read globals fail_allocation

local helper = require "spec.support.helper"
local pk = require "profkit"

local function digest(p)
  local parts = { p.total }
  for _, row in ipairs(p:functions()) do
    parts[#parts + 1] = ("%s %s %s %s"):format(row.name, row.self, row.total, row.calls)
  end
  return table.concat(parts, "\n")
end

local actions = {}
local function action(name, run)
  actions[#actions + 1] = { name = name, run = run }
end

for format in pairs(pk.parsers) do
  for path in helper.shell("ls -Sr spec/fixtures/" .. format .. "/*"):gmatch "[^\n]+" do
    local bytes = helper.read(path)
    if pk.parse(bytes) then -- the smallest good one
      action(format, function()
        return digest(assert(pk.parse(bytes, { parser = format })))
      end)
      break
    end
  end
end

local zipped = helper.gzip "\xff\xfea\0;\0b\0 \0001\0"
local stacks = assert(pk.load "spec/fixtures/perf/thread-names-and-periods.perf")
local graph = assert(pk.load "spec/fixtures/pstats/pure-python-profiler.pstats")

action("gzip and UTF-16", function()
  return digest(assert(pk.parse(zipped, { parser = "folded" })))
end)
action("builder", function()
  local b = pk.builder()
  local a = b:fn { name = "a", file = "a.c" }
  local block = b:fn { name = "block", parent = a }
  b:cost(a, 1, { line = 2, labels = { k = "v" } })
  b:cost(block, 0.5, { calls = 1 })
  b:call(a, block, { calls = 1 })
  b:call(block, a, { calls = 2 })
  local p = assert(b:finish())
  return digest(p:fold_closures()) .. #p:cycles() .. #p:callers "a"
end)
action("filters", function()
  return digest(stacks:split("thread"):hide("worker"):fold_recursion():strip_prefix "/")
end)
action("estimated stacks", function()
  return digest(graph:scale(2):focus "send")
end)
action("outline", function()
  return stacks:outline({ inverted = true }).count .. " " .. stacks:outline().count
end)
action("outline over a base", function()
  return stacks:outline({ base = stacks:scale(2), inverted = true }).count
end)
action("merge", function()
  return digest(assert(pk.merge { graph, graph }))
end)
for _, report in ipairs { "pprof", "folded", "callgrind" } do
  action(report .. " export", function()
    return stacks:scale(1):report(report) .. graph:scale(0.5):report(report)
  end)
end

local counts = { core = 0, lua = 0 }
for _, case in ipairs(actions) do
  local expected = case.run()
  for whose in pairs(counts) do
    for n = 1, math.maxinteger do
      local reached, succeeded, result = fail_allocation(whose, n, case.run)
      local is_sound = succeeded and result == expected
        or not succeeded and reached and tostring(result):find "memory"
      assert(is_sound, ("%s, failing %s allocation %d: %s"):format(case.name, whose, n, result))
      if not reached then
        break
      end
      counts[whose] = counts[whose] + 1
      if counts[whose] % 20 == 0 then
        collectgarbage() -- those that a failure forces run no finalizers, so leave much behind
      end
    end
  end
end
print(
  ("Failed %d allocations of the core's and %d of Lua's, in %d actions."):format(
    counts.core,
    counts.lua,
    #actions
  )
)
