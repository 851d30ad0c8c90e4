--- Numbers the functions of a page, and the words that its columns refer to, from 0.

---@class profkit.Catalog
---@field functions profkit.Function[]
---@field words string[]
---@field id table<profkit.Function, integer> numbers a record on first sight
---@field private finders table<string, table>
---@field word table<string, integer> numbers a word on first sight
local Catalog = {}
Catalog.__index = Catalog

Catalog.IDENTITY = { "name", "file", "module", "line", "column" }

---@param record table
---@param fields string[]
---@return string
local function key_of(record, fields)
  local values = {}
  for i, field in ipairs(fields) do
    local value = record[field] or ""
    values[i] = type(value) == "string" and ("s4"):pack(value) or value
  end
  return table.concat(values, ",")
end

---A table that gives each key the number that `number_of` first gave it.
---@param number_of fun(key: any): integer
---@return table
local function numbering(number_of)
  return setmetatable({}, {
    __index = function(known, key)
      if key ~= nil then
        known[key] = number_of(key)
        return known[key]
      end
    end,
  })
end

---@param list any[]
---@param item any
---@return integer
local function append(list, item)
  list[#list + 1] = item
  return #list - 1
end

---@param known profkit.Function[] distinct records, to be numbered in this order
---@return profkit.Catalog
function Catalog.new(known)
  local self = setmetatable(
    { functions = table.move(known, 1, #known, 1, {}), words = {}, finders = {} },
    Catalog
  )
  self.word = numbering(function(word)
    return append(self.words, word)
  end)
  -- Estimated stacks, and the other side of a comparison, have their own records of a function.
  self.id = self:by(Catalog.IDENTITY)
  for i, fn in ipairs(known) do
    self.id[fn] = i - 1
  end
  return self
end

---Numbers records and rows by the first function that is equal in these fields, or as new ones.
---@param fields string[]
---@return table<table, integer>
function Catalog:by(fields)
  local name, by_key, indexed = table.concat(fields, " "), {}, 0
  self.finders[name] = self.finders[name]
    or numbering(function(record)
      for i = indexed + 1, #self.functions do
        local key = key_of(self.functions[i], fields)
        by_key[key], indexed = by_key[key] or i - 1, i
      end
      return by_key[key_of(record, fields)] or append(self.functions, record)
    end)
  return self.finders[name]
end

return Catalog
