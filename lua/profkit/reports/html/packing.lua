--- Numbers for the texts and the sets of labels that a page's columns refer to.

local memo = require "profkit.reports.shared.memo"
local pk = require "profkit"

local packing = {}

---@return table<string, integer> ids gives each text that it is asked for a number, from 1
---@return string[] texts those so far
function packing.numbering()
  local texts = {}
  return memo(function(text)
    table.insert(texts, text)
    return #texts
  end), texts
end

---@return fun(labels: table<string, string>): integer number_of which is 0 for no labels
---@return string[] sets the JSON of those so far
function packing.label_numbering()
  local ids, sets = packing.numbering()
  return function(labels)
    local printable = {}
    for key, value in pairs(labels) do
      printable[pk.text.printable(key)] = pk.text.printable(value)
    end
    return next(labels) and ids[pk.json.encode(printable)] or 0
  end,
    sets
end

return packing
