--- Disassembles parts of a file with objdump, from binutils.

local system = require "profkit.base.system"

---Starting objdump takes as long as reading this many bytes of code that nobody asked for.
local LONGEST_GAP = 32 << 10

---@class profkit.CodeRange
---@field start integer
---@field limit integer the address after its last
---@field is_function boolean
---@field [integer] table its instructions, in order

---@param path string
---@param ranges profkit.CodeRange[] in order
---@param first integer
---@param last integer
---@return string? problem
local function read_together(path, ranges, first, last)
  local output, problem, is_missing = system.run {
    "objdump",
    "--disassemble",
    "--disassemble-zeroes",
    "--no-show-raw-insn",
    "--dwarf=no-follow-links", -- or it may ask a debuginfod server
    ("--start-address=0x%x"):format(ranges[first].start),
    ("--stop-address=0x%x"):format(ranges[last].limit),
    path:find "^/" and path or "./" .. path, -- so that it is no option, and no @file of options
  }
  if not output then
    return is_missing and "objdump, from binutils, is not installed" or problem
  end
  local place = first
  for digits, text in output:gmatch "\n *(%x+):\t([^\n]*)" do
    local address = tonumber(digits, 16)
    while place < last and not math.ult(address, ranges[place].limit) do
      place = place + 1
    end
    if not math.ult(address, ranges[place].start) then
      text = text:gsub("%s+", " "):gsub(" $", "")
      table.insert(ranges[place], { virtual = address, text = text })
    end
  end
end

---Fills each range with its instructions.
---@param path string
---@param ranges profkit.CodeRange[]
---@return string? problem
return function(path, ranges)
  table.sort(ranges, function(a, b)
    return math.ult(a.start, b.start)
  end)
  local first = 1
  for last, range in ipairs(ranges) do
    local following = ranges[last + 1]
    -- The gap before a range that overlaps this one is huge, as an unsigned number.
    if not (following and math.ult(following.start - range.limit, LONGEST_GAP)) then
      local problem = read_together(path, ranges, first, last)
      if problem then
        return problem
      end
      first = last + 1
    end
  end
end
