--- The four tables of a heaptrack recording, whose entries are numbered as they appear:
---
---   s LENGTH TEXT                            a string, from 1; no length before file version 3
---   i ADDRESS MODULE FUNCTION FILE LINE ...  an address, from 1; inlined functions come first
---   t ADDRESS PARENT                         a trace, from 1: its parent and one more call
---   a SIZE TRACE                             a kind of block, from 0

---Lists by event. The event 2k + 1 allocates a block of kind k, and the event 2k + 2 frees one.
---@class profkit.heaptrack.Kinds
---@field change integer[] the bytes that it adds to the heap
---@field blocks integer[] how many it allocates: 1 or 0
---@field node integer[] its stack

---heaptrack leaves out these frames, so that their callers have the cost.
local IS_OPERATOR_NEW = {
  ["operator new(unsigned long)"] = true,
  ["operator new[](unsigned long)"] = true,
  ["operator new(unsigned int)"] = true,
  ["operator new[](unsigned int)"] = true,
}
local MAX_LINE, MAX_SIZE_DIGITS = 0x7fffffff, 12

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

---Gives a function that reads a line of the tables, and tells whether it was one and was sound.
---@param builder profkit.Builder
---@param version integer
---@return profkit.heaptrack.Kinds kinds so far
---@return fun(line: string): boolean read
return function(builder, version)
  local kinds = { change = {}, blocks = {}, node = {} }
  local strings, addresses = {}, { [0] = {} }
  local nodes = { [0] = false } ---@type table<integer, integer|false> by trace
  local string_pattern = version >= 3 and "^s %x+ ?(.*)" or "^s ?(.*)"
  return kinds,
    function(line)
      local letter, first, second = line:match "^([ta]) (%x+) (%x+) *$"
      local node = letter and nodes[tonumber(second, 16)]
      if not letter and line:find "^i [ %x]+$" then
        local frames = frames_at(builder, strings, line)
        addresses[#addresses + 1] = frames
        return frames ~= nil
      elseif not letter then
        local text = line:match(string_pattern)
        strings[#strings + 1] = text
        return text ~= nil
      elseif node == nil then
        return false
      elseif letter == "a" then
        local event, size = #kinds.node + 1, tonumber(first, 16)
        node = node or builder:node(nil, builder.NO_STACK)
        kinds.change[event], kinds.node[event] = size, node
        kinds.change[event + 1], kinds.node[event + 1] = -size, node
        kinds.blocks[event], kinds.blocks[event + 1] = 1, 0
        return #first <= MAX_SIZE_DIGITS
      end
      local frames = addresses[tonumber(first, 16)]
      for _, frame in ipairs(frames or {}) do
        node = builder:node(node or nil, frame)
      end
      nodes[#nodes + 1] = node
      return frames ~= nil
    end
end
