--- The tables of profile.proto, as a stream: each string, mapping, function and location is written
--- just before its first use. Fields from 100 on are profkit's own, and other readers pass them by.

local pk = require "profkit"

local fields = pk.protobuf

local MAPPING, LOCATION, FUNCTION, STRING = 3, 4, 5, 6

---Above every line, and not a shift: older versions of Lua hash an integer by its low bits alone.
local FUNCTION_STRIDE = 0x19e3779b1

---@class profkit.PprofTables
---@field private sink fun(piece: string)
---@field private counts table<integer, integer> by table
---@field private strings table<string, integer>
---@field private mappings table<string, integer> by module
---@field private functions table<profkit.Function, integer>
---@field private locations table<integer|string, integer> by function, line and, if it is another, file
local Tables = {}
Tables.__index = Tables

---@param sink fun(piece: string)
---@return profkit.PprofTables
function Tables.new(sink)
  -- String 0 stands for none, so an empty name or value gets a string of its own.
  sink(fields(STRING, ""))
  local tables =
    { sink = sink, counts = {}, strings = {}, mappings = {}, functions = {}, locations = {} }
  return setmetatable(tables, Tables)
end

---@private
---@param field integer
---@return integer
function Tables:next_id(field)
  self.counts[field] = (self.counts[field] or 0) + 1
  return self.counts[field]
end

---@param text string?
---@return integer?
function Tables:string(text)
  if text and not self.strings[text] then
    self.strings[text] = self:next_id(STRING)
    self.sink(fields(STRING, text))
  end
  return self.strings[text]
end

---@private
---@param module string?
---@return integer?
function Tables:mapping(module)
  if module and not self.mappings[module] then
    local id = self:next_id(MAPPING)
    self.mappings[module] = id
    -- It has functions, files and lines: or else pprof would look for the binary.
    self.sink(fields(MAPPING, fields(1, id, 5, self:string(module), 7, 1, 8, 1, 9, 1)))
  end
  return self.mappings[module]
end

---A new function is written with those that enclose it.
---@private
---@param first profkit.Function
---@return integer
function Tables:fn(first)
  local ids, new, outer = self.functions, {}, first
  while outer and not ids[outer] do
    ids[outer], new[#new + 1], outer = self:next_id(FUNCTION), outer, outer.parent
  end
  for _, fn in ipairs(new) do
    local name, file = self:string(fn.name), self:string(fn.file)
    local record =
      fields(1, ids[fn], 2, name, 4, file, 5, fn.line, 100, fn.column, 101, ids[fn.parent])
    self.sink(fields(FUNCTION, record))
  end
  return ids[first]
end

---To pprof a line is always in its function's file, so one that is elsewhere is kept from it.
---@param fn profkit.Function
---@param line integer?
---@param file string? of that line
---@return integer
function Tables:location(fn, line, file)
  local fn_id = self.functions[fn] or self:fn(fn)
  local elsewhere = line and file ~= fn.file and self:string(file)
  local key = elsewhere and ("%d %d %d"):format(fn_id, line, elsewhere)
    or fn_id * FUNCTION_STRIDE + (line or 0)
  local id = self.locations[key]
  if not id then
    id = self:next_id(LOCATION)
    self.locations[key] = id
    local place = fields(1, fn_id, 2, not elsewhere and line)
    local mapping = self.mappings[fn.module] or self:mapping(fn.module)
    self.sink(
      fields(LOCATION, fields(1, id, 2, mapping, 4, place, 100, elsewhere, 101, elsewhere and line))
    )
  end
  return id
end

return Tables
