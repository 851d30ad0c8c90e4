--- Texts as a page holds them: printable, and numbered where its columns refer to them.

local memo = require "profkit.reports.shared.memo"
local pk = require "profkit"

local packing = {}

---A copy in which every string is printable, keys too.
---@param value any
---@return any
function packing.printable(value)
  if type(value) ~= "table" then
    return type(value) == "string" and pk.text.printable(value) or value
  end
  local copy = {}
  for key, item in pairs(value) do
    copy[packing.printable(key)] = packing.printable(item)
  end
  return copy
end

---@return table<string, integer> ids gives each text that it is asked for a number, from 1
---@return string[] texts those so far
function packing.numbering()
  local texts = {}
  return memo(function(text)
    table.insert(texts, pk.text.printable(text))
    return #texts
  end),
    texts
end

---@return fun(labels: table<string, string>): integer number_of which is 0 for no labels
---@return string[] sets the JSON of those so far
function packing.label_numbering()
  local ids, sets = packing.numbering()
  return function(labels)
    return next(labels) and ids[pk.json.encode(packing.printable(labels))] or 0
  end,
    sets
end

return packing
