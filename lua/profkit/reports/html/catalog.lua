--- The functions of a page. They are numbered from 0 in the order of their self cost, which links
--- into a page rely on; those that only the base of a comparison has come last.

local paints = require "profkit.reports.shared.paints"
local pk = require "profkit"

---Shortening is slow, so only this many names get it: half by self cost, and half by total.
local SHORTENED = 2000

---@class profkit.Catalog
---@field fn profkit.Function[]
---@field self number[]
---@field private total table<integer, number>
---@field numbers table<profkit.Function, integer> by the record of any side, counting from 1
---@field private by_identity? table<string, integer>
local Catalog = {}
Catalog.__index = Catalog

---@param ranked profkit.Columns a profile's functions
---@return profkit.Catalog
function Catalog.new(ranked)
  local catalog = { fn = ranked.fn:list(), self = ranked.self:list(), total = ranked.total:list() }
  catalog.numbers = {}
  for i, fn in ipairs(catalog.fn) do
    catalog.numbers[fn] = i
  end
  return setmetatable(catalog, Catalog)
end

---The number of a function from another profile, or of a row. A new one is added.
---@param record profkit.Function
---@param cost number? for one that is new
---@return integer
function Catalog:number(record, cost)
  if not self.by_identity then
    self.by_identity = {}
    for i, fn in ipairs(self.fn) do
      self.by_identity[pk.identity(fn)] = i
    end
  end
  local key = pk.identity(record)
  if not self.by_identity[key] then
    local i = #self.fn + 1
    self.by_identity[key], self.fn[i], self.self[i], self.total[i] = i, record, 0, cost
  end
  return self.by_identity[key] - 1
end

---Numbers the functions of another profile.
---@param ranked profkit.Columns
function Catalog:include(ranked)
  for i, fn in ipairs(ranked.fn) do
    self.numbers[fn] = self:number(fn, ranked.total[i]) + 1
  end
end

---@private
---@param names string[]
---@return (string|false)[] # false where the name is not shortened
function Catalog:short_names(names)
  local sizes, chosen = {}, table.move(names, 1, math.min(#names, SHORTENED // 2), 1, {})
  local step = #names // SHORTENED + 1 -- a sample is enough to find the least total that counts
  for i = #chosen + 1, #names, step do
    table.insert(sizes, math.abs(self.total[i] or 0))
  end
  table.sort(sizes)
  local least = sizes[#sizes - SHORTENED // 2 // step] or -1
  for i = #chosen + 1, #names do
    if math.abs(self.total[i] or 0) > least then
      table.insert(chosen, names[i])
    end
  end
  local short_of, shorts = pk.names.short_names(chosen), {}
  for i, name in ipairs(names) do
    shorts[i] = short_of[name] ~= name and short_of[name] or false
  end
  return shorts
end

---@param blob profkit.Blob
---@return table functions as scripts/model/unpack.js reads them
---@return profkit.Legend
function Catalog:write(blob)
  local paint_of, legend = paints.by_origin(self.fn, self.self)
  local names, files, modules, lines, colours = {}, {}, {}, {}, {}
  for i, fn in ipairs(self.fn) do
    names[i], files[i], modules[i] =
      pk.text.printable(fn.name), fn.file or false, fn.module or false
    lines[i], colours[i] = fn.line or 0, paint_of(fn)
  end
  return {
    name = blob:lines(names),
    short = blob:list(self:short_names(names)),
    file = blob:list(files),
    module = blob:list(modules),
    paint = blob:list(colours),
    line = blob:list(lines),
  },
    legend
end

return Catalog
