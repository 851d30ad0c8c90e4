--- at_prompt.lua FILE FILTER [ARGUMENT]: loads a file as the prompt does, with everything in it, and
--- then filters it and asks for the top. Prints the seconds of the load, and of the rest.

local pk = require "profkit"

local path, filter, argument = ...
local started = pk.system.now()
local profile = assert(pk.load(path))
local loaded = pk.system.now()
local filtered = profile[filter](profile, filter == "scale" and tonumber(argument) or argument)
local rows = filtered:top(20)
print(loaded - started, pk.system.now() - loaded)

assert(#rows > 0 and filtered.total > 0, "the filter left nothing")
local SELECTS =
  { focus = true, ignore = true, match = true, from = true, between = true, where_label = true }
if SELECTS[filter] then
  assert(filtered.total <= profile.total * (1 + 1e-9), "the total grew")
else
  local right = profile.total * (filter == "scale" and argument or 1)
  assert(math.abs(filtered.total - right) <= right * 1e-9, "the total changed")
end
