-- How much of the time in `hash` is spent by way of `sym_get`, and how much is not?
--     lua5.4 examples/path_query.lua

local pk = require "profkit"

local p = assert(pk.load "examples/profiles/calc.perf.gz")
for _, path in ipairs { "=worker;...;=sym_get;...;=hash", "=worker;...!=sym_get;=hash" } do
  local cost = p:match(path).total
  print(path, pk.units.format(cost, p.unit), pk.units.percent(cost, p.total))
end
