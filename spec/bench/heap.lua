--- heap.lua OBJECTS: makes about so many objects, and prints the seconds of a full collection and of
--- pk.heap(). It fails if the profile's sum is wrong, or the walk took over 120 bytes an object.

local pk = require "profkit"

local function memory(field)
  local status <close> = assert(io.open "/proc/self/status")
  return status:read("a"):match(field .. ":%s*(%d+)") * 1024
end

local Order, orders = {}, {}
for i = 1, tonumber((...)) // 4 do
  orders[i] = setmetatable({ name = "order " .. i, lines = { {} }, last = orders[i - 1] }, Order)
end
collectgarbage()
local started = pk.system.now()
collectgarbage()
local collected = pk.system.now()
local bytes, resident = collectgarbage "count" * 1024, memory "VmRSS"
local profile = pk.heap()
print(collected - started, pk.system.now() - collected)

local each = (memory "VmHWM" - resident) / profile:use("objects").total
assert(math.abs(profile.total / bytes - 1) < 0.01, "the sum is not Lua's count")
assert(each <= 120, ("the walk took %.0f bytes an object"):format(each))
