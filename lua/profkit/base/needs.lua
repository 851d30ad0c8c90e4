--- What will be asked of a profile, beyond its costs and stacks. Loading keeps nothing else.

local util = require "profkit.base.util"

---@alias profkit.Needs ("time"|"lines"|"call_lines"|"spans"|"instructions")[]

local needs = { ALL = { "time", "lines", "spans", "instructions" } }

---Some needs as a set, with those that they imply.
---@param list profkit.Needs? nil for all
---@return table<string, true>
function needs.set(list)
  local set = util.set(list or needs.ALL)
  set.time, set.call_lines = set.time or set.spans, set.call_lines or set.lines
  return set
end

return needs
