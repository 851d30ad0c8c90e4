-- Builds a profile from a VM's raw counters, which have self costs and counts of calls but no
-- inclusive costs, and exports it for KCachegrind.
--     lua5.4 examples/counters.lua vm.callgrind

local pk = require "profkit"

local counters = {
  { "Main>>run", 10, { ["Array>>do:"] = 1, ["Scanner>>next"] = 100 } },
  { "[] in Main>>run", 20, { ["Parser>>expression"] = 100 } },
  { "Parser>>expression", 300, { ["Parser>>term"] = 250 } },
  { "Parser>>term", 400, { ["Parser>>expression"] = 150, ["Scanner>>next"] = 300 } },
  { "Scanner>>next", 200, { ["Array>>do:"] = 3 } },
  { "[] in Scanner>>next", 30, {} },
  { "Array>>do:", 40, { ["[] in Main>>run"] = 100, ["[] in Scanner>>next"] = 60 } },
}

local builder = pk.builder { metrics = { { name = "ticks" } } }
for _, method in ipairs(counters) do
  local name, ticks, callees = table.unpack(method)
  builder:cost(name, ticks)
  for callee, calls in pairs(callees) do
    builder:call(name, callee, { calls = calls })
  end
end

-- Unfolded, do: seems to call every block, and ties most of the program into one false cycle.
local p = assert(builder:finish()):fold_closures()
print(p:functions { sort = "total" })
print(p:cycles())
assert(p:write(arg[1] or "vm.callgrind", { report = "callgrind" }))
