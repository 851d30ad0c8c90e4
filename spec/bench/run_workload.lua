--- WORKLOAD ROUNDS [MODE]: prints the CPU seconds that a round takes, on LuaJIT too.

local workload, rounds, mode = arg[1], tonumber(arg[2]), arg[3]
local quiet = setmetatable({ print = function() end }, { __index = _G })
local program = assert(loadfile(("spec/bench/lua/%s.lua"):format(workload), "t", quiet))

-- Loaded for a plain run too, so that both have the same heap.
local pk = not rawget(_G, "jit") and require "profkit"
local agent = dofile "lua/profkit/record/agent.lua"

local function run()
  collectgarbage()
  local started = os.clock()
  for _ = 1, rounds do
    program()
  end
  print((os.clock() - started) / rounds)
end

if mode == "agent" then
  local output = os.tmpname()
  agent.start { output = output }
  run()
  assert(agent.stop())
  os.remove(output)
elseif mode then
  pk.record(run, { mode = mode })
else
  run()
end
