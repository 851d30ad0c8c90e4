--- The four tables of a heaptrack recording, whose entries are numbered as they appear:
---
---   s LENGTH TEXT                            a string, from 1; no length before file version 3
---   i ADDRESS MODULE FUNCTION FILE LINE ...  an address, from 1; inlined functions come first
---   t ADDRESS PARENT                         a trace, from 1: its parent and one more call
---   a SIZE TRACE                             a kind of block, from 0

local pk = require "profkit"

---@class profkit.heaptrack.Tables
---@field sizes table<integer, integer> by kind, in bytes
---@field nodes table<integer, integer> by kind
---@field add_trace fun(address: integer, parent: integer?, more: integer?)
---@field add_kind fun(size: integer, trace: integer?, more: integer?)
---@field add_line fun(line: string) a string or an address
---@field sizes_of fun(kinds: profkit.Column, signs: profkit.Column): profkit.Column for the lines that were just read

local EXPECTED = "expected a record that refers only to those above it, not %s"

---heaptrack leaves out these frames, so that their callers have the cost.
local IS_OPERATOR_NEW = {
  ["operator new(unsigned long)"] = true,
  ["operator new[](unsigned long)"] = true,
  ["operator new(unsigned int)"] = true,
  ["operator new[](unsigned int)"] = true,
}
local MAX_LINE, MAX_SIZE = 0x7fffffff, 1 << 48

---The frames of an `i` line, outermost first; nil if it names a string that is not there.
---@param builder profkit.Builder
---@param strings string[]
---@param line string
---@return integer[]?
local function frames_at(builder, strings, line)
  local fields, frames = {}, {}
  for digits in line:gmatch " (%x+)" do
    fields[#fields + 1] = tonumber(digits, 16)
  end
  local module = fields[2] or -1
  for i = 3, math.max(#fields, 3), 3 do
    local name, file, number = fields[i] or 0, fields[i + 1] or 0, fields[i + 2] or 0
    if math.max(module, name, file) > #strings or math.min(module, name, file) < 0 then
      return nil
    elseif not IS_OPERATOR_NEW[strings[name]] then
      local fn = builder:fn {
        name = strings[name] or "[unknown]",
        file = strings[file],
        module = strings[module],
      }
      table.insert(frames, 1, number > 0 and number <= MAX_LINE and builder:at(fn, number) or fn)
    end
  end
  return frames
end

---@param input profkit.Input
---@param builder profkit.Builder
---@param version integer
---@return profkit.heaptrack.Tables
return function(input, builder, version)
  local tables, kind_count = { sizes = {}, nodes = {} }, 0
  local strings, addresses = {}, { [0] = {} }
  local traces = { [0] = false } ---@type table<integer, integer|false> their nodes
  local string_pattern = version >= 3 and "^s %x+ ?(.*)" or "^s ?(.*)"

  local new_lines = {} -- of the kinds that were defined in this block

  local function refuse(letter, ...)
    local line = letter .. (" %x"):rep(#{ ... }):format(...)
    input:fail(EXPECTED:format(pk.text.quote(line)))
  end

  function tables.add_trace(address, parent, more)
    local frames, node = addresses[address], traces[parent]
    if not frames or node == nil or more then
      refuse("t", address, parent, more)
    end
    for i = 1, #frames do
      node = builder:node(node or nil, frames[i])
    end
    traces[#traces + 1] = node
  end

  function tables.add_kind(size, trace, more)
    if traces[trace] == nil or size >= MAX_SIZE or more then
      refuse("a", size, trace, more)
    end
    tables.sizes[kind_count] = size
    tables.nodes[kind_count] = traces[trace] or builder:node(nil, builder.NO_STACK)
    new_lines[#new_lines + 1], kind_count = input:position(), kind_count + 1
  end

  function tables.add_line(line)
    local list, entry = strings, line:match("^.*[^ ]"):match(string_pattern)
    if line:find "^i [ %x]+$" then
      list, entry = addresses, frames_at(builder, strings, line)
    end
    list[#list + 1] = entry or input:fail(EXPECTED:format(pk.text.quote(line)))
  end

  ---The place of an event whose kind is not defined above it, if there is one.
  local function find_undefined(kinds, lines_before)
    local highest, place = kinds:max()
    if highest and highest >= kind_count then
      return place
    elseif new_lines[1] then
      local first_uses = kinds:find(pk.range(#new_lines) + (kind_count - #new_lines - 1))
      local distance, nearest = (first_uses + lines_before - pk.column(new_lines)):min()
      new_lines = {}
      return distance and distance < 0 and first_uses[nearest]
    end
  end

  function tables.sizes_of(kinds, signs)
    local lines_before = input:position() - #kinds
    local place = find_undefined(kinds, lines_before)
    if place then
      local line = pk.text.quote(("%s %x"):format(signs[place] > 0 and "+" or "-", kinds[place]))
      error(("%s:%d: %s"):format(input.name, lines_before + place, EXPECTED:format(line)), 0)
    end
    return kinds:map(tables.sizes)
  end

  return tables
end
