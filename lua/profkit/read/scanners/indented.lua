--- input:scan_indented: a tree with a line for each node, as columns.

local columns = require "profkit.base.column"
local core = require "profkit.core"
local limits = require "profkit.base.limits"

---@class profkit.IndentedTree
---@field [integer] profkit.Column each number of the start
---@field text profkit.Column what follows the start
---@field line profkit.Column
---@field indent profkit.Column its width
---@field parent profkit.Column
---@field self profkit.Column the last number less those of the children, and at least 0
---@field excess_line? integer the first line at which children add up to more than their parent

---Reads the lines that are an indent and then `start`, in which # is a number, up to any other.
---@param input profkit.Input
---@param start string
---@param indent_bytes string? a space unless given
---@return profkit.IndentedTree
return function(input, start, indent_bytes)
  local scanner <close> = core.indented(input.stream, indent_bytes or " ", start, limits.memory)
  while scanner:run() do
    input:tick()
  end
  input:tick()
  local function named(texts, excess_line, text, line, indent, parent, self, ...)
    text = columns.naming(text, texts)
    -- stylua: ignore
    return { text = text, line = line, indent = indent, parent = parent, self = self, excess_line = excess_line, ... }
  end
  return named(scanner:results())
end
