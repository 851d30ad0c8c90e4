--- What Tab does: extends the word before the cursor as far as its candidates agree, or lists them.

local arguments = require "profkit.cli.repl.arguments"
local expression = require "profkit.cli.repl.expression"
local pk = require "profkit"
local util = require "profkit.base.util"

local MAX_LISTED_LINES = 16

---@param names string[]
---@param word string
---@return string[]
local function starting_with(names, word)
  return util.filter(names, function(name)
    return name:sub(1, #word) == word
  end)
end

---The start that all the names share, in whole characters.
---@param names string[]
---@return string
local function common_start(names)
  local start = names[1]
  for _, name in ipairs(names) do
    while name:sub(1, #start) ~= start or name:find("^[\128-\191]", #start + 1) and start ~= "" do
      start = start:sub(1, math.min(#start - 1, #name))
    end
  end
  return start
end

---The first names in columns, and a count of the rest.
---@param names string[]
---@param width integer
---@return string
local function listing(names, width)
  local cells, cell_width = {}, 1
  for i, name in ipairs(names) do
    local cell = pk.text.shorten(pk.text.printable(name), width - 3)
    local wider = math.max(cell_width, pk.text.width(cell) + 2)
    if i > (width - 1) // wider * MAX_LISTED_LINES then
      break
    end
    cells[i], cell_width = cell, wider
  end
  local lines, height = {}, math.ceil(#cells / math.max((width - 1) // cell_width, 1))
  for i, cell in ipairs(cells) do
    local row = (i - 1) % height + 1
    lines[row] = (lines[row] or "") .. cell .. (" "):rep(cell_width - pk.text.width(cell))
  end
  lines[#lines + 1] = #names > #cells and ("and %d more"):format(#names - #cells) or nil
  return table.concat(lines, "\n")
end

---A name as it is written between quotes. Lua reads the escapes that `printable` writes.
---@param name string
---@param quote string
---@return string
local function escaped(name, quote)
  return pk.text.printable((name:gsub("[\\" .. quote .. "]", "\\%0")))
end

---@param bracket profkit.Bracket
---@param open_string string
---@return string word
---@return string[] matches
local function in_string(bracket, open_string)
  local decode = load("return " .. open_string .. open_string:sub(1, 1), "=string", "t", {})
  if not decode then
    return "", {}
  end
  local word, names = arguments.strings(bracket, decode())
  local matches = starting_with(names, word)
  -- A qualified name or a path is often remembered by its end.
  return word,
    matches[1] and matches or util.filter(names, function(name)
      return #word > 2 and name:find(word, 1, true)
    end)
end

---@param bracket profkit.Bracket
---@param word string
---@param environment table
---@return string[] matches
---@return string ending what follows the only match
local function in_code(bracket, word, environment)
  local options = bracket.access and {} or starting_with(arguments.option_names(bracket), word)
  if options[1] then
    return options, " = "
  end
  local owner = bracket.access and bracket.last or { value = environment }
  local matches = starting_with(expression.members(owner, bracket.access, true), word)
  return matches[1] and matches or starting_with(expression.members(owner, bracket.access), word),
    ""
end

---@param environment table
---@param before string the entry up to the cursor
---@param after string the rest of the line
---@param width integer of the terminal
---@return integer? erased how many characters before the cursor to erase
---@return string? inserted
---@return string? listing
return function(environment, before, after, width)
  local bracket, open_string = expression.read(before, environment)
  local word, matches, ending, quote
  if open_string then
    quote = open_string:sub(1, 1)
    word, matches = in_string(bracket, open_string)
    local is_open = after:find(quote, 1, true) or (matches[1] or ""):find "[/=]$"
    ending = is_open and "" or quote
  elseif before:find "^%s*$" or before:find "\n%s*$" then
    return 0, "  " -- indentation, as in pasted code
  else
    word = before:match "[%w_]*$"
    bracket = expression.read(before:sub(1, #before - #word), environment)
    matches, ending = in_code(bracket, word, environment)
  end
  if not matches[1] then
    return
  end
  local start = common_start(matches)
  if matches[2] and (#start <= #word or not start:find(word, 1, true)) then
    return 0, "", listing(matches, width)
  end
  local function written(name)
    return quote and escaped(name, quote) or name
  end
  ending = matches[2] and "" or ending
  if start:sub(1, #word) == word then
    return 0, written(start:sub(#word + 1)) .. ending
  end
  return utf8.len(written(word)), written(start) .. ending
end
