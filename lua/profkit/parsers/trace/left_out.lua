--- Counts what a trace holds that is not read, to say so if some of it holds costs.

local pk = require "profkit"

-- stylua: ignore
local KINDS = {
  { noun = "sample event", phases = "P", has_cost = true },
  { noun = "memory dump", phases = "vV", has_cost = true },
  { noun = "instant event", phases = "iIR" },
  { noun = "counter event", phases = "C" },
  { noun = "flow event", phases = "stf" },
  { noun = "object event", phases = "NOD" },
  { noun = "clock or context event", phases = "c()=" },
  { noun = "unknown event", has_cost = true },
}

local left_out = {}

---@param phase any
---@return table kind
function left_out.kind(phase)
  for _, kind in ipairs(KINDS) do
    if type(phase) == "string" and #phase == 1 and (kind.phases or ""):find(phase, 1, true) then
      return kind
    end
  end
  return KINDS[#KINDS]
end

---Lists what was left out, if some of it held costs.
---@param counts table<table, integer> by kind
---@param members string[] those beside `traceEvents` that hold costs
---@return string?
function left_out.list(counts, members)
  local parts, has_cost = {}, #members > 0
  for _, kind in ipairs(KINDS) do
    if (counts[kind] or 0) > 0 then
      parts[#parts + 1] = pk.text.plural(counts[kind], kind.noun)
      has_cost = has_cost or kind.has_cost
    end
  end
  for _, member in ipairs(members) do
    parts[#parts + 1] = ('the member "%s"'):format(member)
  end
  return has_cost and table.concat(parts, ", ") or nil
end

return left_out
