--- Breaks text at spaces into lines that fit a width.

local text = require "profkit.base.text"

---@param printable string
---@param width integer
---@param lead string? what the first line starts with
---@param indent string? what the others start with
---@return string[]
return function(printable, width, lead, indent)
  local lines = {}
  for space, word in printable:gmatch "( *)([^ ]+)" do
    if not lines[1] then
      lines[1] = (lead or "") .. word
    elseif text.width(lines[#lines] .. space .. word) <= width then
      lines[#lines] = lines[#lines] .. space .. word
    else
      table.insert(lines, (indent or "") .. word)
    end
  end
  return lines
end
