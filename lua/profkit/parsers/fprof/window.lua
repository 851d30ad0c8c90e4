--- The part of the input that is being matched. Terms span lines, so it is read in blocks.

---@class profkit.FprofWindow
---@field input profkit.Input
---@field text string
---@field first_line integer the number of the line that `text` starts in
local Window = {}
Window.__index = Window

local BLOCK, MAX_TERM = 256 << 10, 256 << 20

---@param input profkit.Input
---@return profkit.FprofWindow
function Window.new(input)
  return setmetatable({ input = input, text = "", first_line = input:position() + 1 }, Window)
end

---@param at integer
---@return integer
function Window:line_at(at)
  local line, text, find = self.first_line, self.text, string.find
  local newline = find(text, "\n", 1, true)
  while newline and newline < at do
    line, newline = line + 1, find(text, "\n", newline + 1, true)
  end
  return line
end

---@param at integer
---@param message string
---@return string
function Window:locate(at, message)
  return ("%s:%d: %s"):format(self.input.name, self:line_at(at), message)
end

---@param at integer
---@param message string
function Window:fail(at, message)
  error(self:locate(at, message), 0)
end

---Drops what lies before `at` and reads on. A long term doubles the window, so is matched only a
---few times over.
---@param at integer
---@return boolean moved false at the end of the input, and then nothing is dropped
function Window:advance(at)
  local kept = #self.text - at + 1
  if kept >= MAX_TERM then
    self:fail(at, ("over the limit of %d MB for one term"):format(MAX_TERM >> 20))
  end
  local blocks = { self.text:sub(at) }
  for i = 2, 2 + kept // BLOCK do
    blocks[i] = self.input:read(BLOCK)
  end
  self.input:tick()
  if blocks[2] == "" then
    return false
  end
  self.first_line, self.text = self:line_at(at), table.concat(blocks)
  return true
end

return Window
