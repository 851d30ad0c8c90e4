--- What to type in place of a selector or a label's test that was written as a regular expression.

local AND = "\0" -- stands for " && ", so that a class of characters can leave it out

---@param test string such as `thread~pool-\d`
---@return string
local function with_lua_escapes(test)
  local key, pattern = test:match "^([^=~]*~)(.*)"
  if not key then
    return test
  end
  pattern = pattern:gsub("\\([dsw%p])", "%%%1")
  -- A hyphen in a set is a range, and one after a class such as %a is meant as a repetition.
  return key
    .. pattern:gsub("([^[]*)(%[?[^]]*%]?)", function(plain, set)
      return plain:gsub("(%%?)(%w)%-", function(escape, letter)
        return escape == "" and letter .. "%-" or nil
      end) .. set
    end)
end

---Writes `name~^(a|b)$` as `name~^a$ || name~^b$`.
---@param clause string tests joined by AND
---@return string
local function with_alternatives(clause)
  local before, test, after = (AND .. clause):match "^(.-\0)([^\0|]*|[^\0]*)(.*)"
  if not test then
    return clause
  end
  local head, choices, tail = test:match "^([^|]-~[^|(]*)%(([^()]*|[^()]*)%)(.*)"
  if not head then
    head, tail = test:match "^[^=~|]*[=~]" or "", ""
    choices = test:sub(#head + 1)
  end
  local clauses = {}
  for choice in choices:gmatch "[^|]+" do
    table.insert(clauses, before:sub(2) .. head .. choice .. tail .. after)
  end
  return clauses[2] and table.concat(clauses, " || ") or clause
end

---@param wanted string that matched nothing
---@return string? advice nil unless it looks like a regular expression
return function(wanted)
  if #wanted > 400 or wanted:find(AND, 1, true) then
    return nil
  end
  local clauses = {}
  for clause in (wanted .. " || "):gmatch "(.-) || " do
    local mended = with_alternatives((clause:gsub(" && ", AND):gsub("[^\0]+", with_lua_escapes)))
    table.insert(clauses, (mended:gsub(AND, " && ")))
  end
  local mended = table.concat(clauses, " || ")
  local reason = wanted:find "~" and "this is a Lua pattern" or "| is not special"
  return mended ~= wanted and ("%s, so type '%s'"):format(reason, mended) or nil
end
