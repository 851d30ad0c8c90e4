--- Tells folded stacks from the tables, logs and reports whose lines also end in a number.

local directory = (...):match "^.*%."
local grammar = require(directory .. "grammar")

local LINES_TO_JUDGE, LONG_LINE = 40, 4096

---Whether the text before a number is rather the start of a row of a table or a log.
---@param text string
---@return boolean
local function is_row(text)
  local has_date = text:find "^%[?%d+[-/:]%d+[-/:]%d"
  -- A name may end in a comma, but then a stack has it without a space after any other.
  local ends_field = text:sub(-8):find ",%s*$" and (text:find ", " or not grammar.is_nested(text))
  return (has_date or ends_field or text:sub(-8):find "%s[|=]%s*$") ~= nil
end

---Whether a text could well be one function's name.
---@param text string
---@return boolean
local function is_name(text)
  local is_padded = text:find "^%s" or text:find "[%s:;]$" or text:find "  " or text:find "\t"
  local has_figure = text:find "%f[^%s\0][-+]?[%d.,]+%%?%f[%s\0]"
  local is_sentence = text:find "; " or (text:find " %S+ " and not text:find "[(<[]")
  return not (is_padded or has_figure or is_sentence)
end

---@param line string
---@return "nested"|"single"|"doubtful"|"other" # "doubtful" has a cost, but hardly a name
local function classify(line)
  local stack = grammar.split(line)
  if not stack or is_row(stack) then
    return "other"
  elseif grammar.is_nested(stack) then
    return "nested"
  end
  return is_name(stack) and "single" or "doubtful"
end

---Whether a line is the heading of a table: it has as many separators as each of the rows.
---@param heading string
---@param rows string[]
---@return boolean
local function is_heading(heading, rows)
  local separator = heading:match "[;,\t]"
  if not separator then
    return false
  end
  local _, expected = heading:gsub(separator, "")
  for _, row in ipairs(rows) do
    local _, count = row:gsub(separator, "")
    if count ~= expected then
      return false
    end
  end
  return true
end

---There is no header, so most lines from the first stack on must be stacks. A line of one frame is
---weak evidence, and the text above counts against it.
---@param head string
---@return boolean
return function(head)
  local above, judged, seen = {}, {}, { nested = 0, single = 0, doubtful = 0, other = 0 }
  for line, newline in head:gmatch "([^\r\n]+)([\r\n]?)" do
    if line:find "%S" and not grammar.is_comment(line) then
      local is_past_head = newline == "" and #line > LONG_LINE and grammar.is_nested(line)
      local kind = is_past_head and "nested" or classify(line)
      if kind ~= "nested" and line:find "\0" then
        return false -- a binary file
      elseif kind == "other" and #judged == 0 then
        above[#above + 1] = line
      else
        judged[#judged + 1], seen[kind] = line, seen[kind] + 1
      end
    end
    if #judged == LINES_TO_JUDGE then
      break
    end
  end
  if #judged == 0 or is_heading(above[#above] or "", judged) then
    return false
  elseif seen.nested == 0 then
    -- Our own export of a flat profile has nothing but stacks, whatever its names look like.
    local is_tidy = #above + seen.other == 0 and not table.concat(judged, "\n"):find "[\t ][\t ]"
    return is_tidy
        and (2 * seen.single > seen.doubtful or #judged == 1 and judged[1]:find "^%S+ %S+$" ~= nil)
      or seen.single >= #above + 2 * seen.doubtful + seen.other
  end
  return seen.nested + seen.single >= seen.other and 4 * seen.nested + seen.single >= seen.doubtful
end
