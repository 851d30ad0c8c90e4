--- Numbers the functions of a page, and the words that its columns refer to, from 0.

local identity = require("profkit").identity
local memo = require "profkit.reports.shared.memo"

---@class profkit.Catalog
---@field functions profkit.Function[]
---@field words string[]
---@field id table<table, integer> numbers a function's record or row on first sight
---@field word table<string, integer> numbers a word on first sight

---@param known profkit.Function[] distinct records, to be numbered in this order
---@return profkit.Catalog
return function(known)
  local functions, words, by_identity, indexed = table.move(known, 1, #known, 1, {}), {}, {}, 0
  local function append(list, item)
    list[#list + 1] = item
    return #list - 1
  end
  -- Rows, estimated stacks and the other side of a comparison have their own records of a function.
  local id = memo(function(record)
    for i = indexed + 1, #functions do
      by_identity[identity(functions[i])], indexed = i - 1, i
    end
    return by_identity[identity(record)] or append(functions, record)
  end)
  for i, fn in ipairs(known) do
    id[fn] = i - 1
  end
  local word = memo(function(text)
    return append(words, text)
  end)
  return { functions = functions, words = words, id = id, word = word }
end
