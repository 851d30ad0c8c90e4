--- input:scan_numbers: lines that are a letter and some numbers, as columns.

local core = require "profkit.core"
local text = require "profkit.base.text"
local util = require "profkit.base.util"

---@class profkit.NumberLineOptions
---@field letters table<string, integer|fun(...: integer): boolean?> a tag for the column, or a function of the numbers
---@field other fun(line: string): boolean? gets every other line
---@field hexadecimal? boolean

---Iterates over the rest of the input, a block at a time. Each line has a cell in two columns: its
---letter's tag and its number, or else nil. A function that gives true ends the block at its line.
---@param input profkit.Input
---@param options profkit.NumberLineOptions
---@return fun(): profkit.Column?, profkit.Column? # they are closed when the next are read
return function(input, options)
  if type(options) ~= "table" or type(options.letters) ~= "table" or not options.other then
    util.raise "scan_numbers takes a table with the fields letters and other"
  end
  local by_byte, tags, numbers, has_ended = {}, nil, nil, false
  for letter, use in pairs(options.letters) do
    local is_usable = math.type(use) == "integer" or type(use) == "function"
    if type(letter) ~= "string" or #letter ~= 1 or not is_usable then
      util.raise("letters maps one byte to an integer or a function; see %s", text.quote(letter))
    end
    by_byte[letter:byte()] = use
  end
  return function()
    local _ <close> = tags
    local _ <close> = numbers
    if has_ended then
      return nil
    end
    tags, numbers, has_ended =
      core.read_number_lines(input.stream, by_byte, options.hexadecimal, options.other)
    input:tick()
    input:check_memory()
    return tags, numbers
  end
end
