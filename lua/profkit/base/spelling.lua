--- Finds the name that a mistyped one was meant to be.

local text = require "profkit.base.text"

local spelling = {}

local MAX_LENGTH = 200

---Whether `a` from byte i becomes `b` from byte j by at most `edits` insertions, deletions,
---replacements and swaps of neighbours.
---@param a string
---@param b string
---@param i integer
---@param j integer
---@param edits integer
---@return boolean
local function is_within(a, b, i, j, edits)
  if math.abs((#a - i) - (#b - j)) > edits then
    return false
  end
  while i <= #a and a:byte(i) == b:byte(j) do
    i, j = i + 1, j + 1
  end
  if i > #a or j > #b then
    return math.max(#a - i, #b - j) < edits
  elseif edits == 0 then
    return false
  end
  local is_swap = a:byte(i) == b:byte(j + 1) and a:byte(i + 1) == b:byte(j)
  return is_within(a, b, i + 1, j + 1, edits - 1)
    or is_within(a, b, i + 1, j, edits - 1)
    or is_within(a, b, i, j + 1, edits - 1)
    or (is_swap and is_within(a, b, i + 2, j + 2, edits - 1))
end

---The first of the nearest names, if any is near: case is free, a word of three bytes may have one
---slip, and one of six two.
---@param word string
---@param names string[]
---@return string?
function spelling.nearest(word, names)
  local lower, edits, best = word:lower(), #word > MAX_LENGTH and 0 or math.min(#word // 3, 2), nil
  for _, name in ipairs(names) do
    if name ~= word and math.abs(#name - #word) <= edits then
      while edits >= 0 and is_within(lower, name:lower(), 1, 1, edits) do
        best, edits = name, edits - 1
      end
    end
  end
  return best
end

---"; did you mean 'NAME'?", to end a message with.
---@param word string
---@param names string[]
---@return string?
function spelling.suggestion(word, names)
  local name = spelling.nearest(word, names)
  return name and ("; did you mean %s?"):format(text.quote(name))
end

return spelling
