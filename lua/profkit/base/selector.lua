--- Selectors: the ways to pick functions.

local identity = require "profkit.base.identity"
local lpeg = require "lpeg"
local text = require "profkit.base.text"
local units = require "profkit.base.units"
local util = require "profkit.base.util"

---@alias profkit.Selector string|table|userdata|fun(fn: profkit.Function): any
---@alias profkit.Predicate fun(fn: profkit.Function): any

local selector = {}

---For help and, as a spec checks, the manual. Those in quotes also work on the command line.
selector.FORMS = {
  { '"text"', "names that contain it; no character is a wildcard" },
  { '"=text"', "names that are exactly it" },
  { '"file=text"', "that field contains the text; also module= and name=" },
  { '"name~PATTERN"', "that field matches the Lua pattern; also file~ and module~" },
  { '"A && B"', "both; the spaces are needed" },
  { '"A || B"', "either; && binds tighter" },
  { "a list", "any of its selectors" },
  { "a row", "exactly that function; so does its record" },
  { "an LPeg pattern", "names that it matches, from their start" },
  { "a Lua function", "functions for whose record it returns true" },
}

---@param only_strings boolean?
---@return string
function selector.help(only_strings)
  local lines = { "Selectors pick functions:" }
  for _, form in ipairs(selector.FORMS) do
    if form[1]:find '^"' or not only_strings then
      table.insert(lines, ("   %-24s %s"):format(form[1], form[2]))
    end
  end
  return table.concat(lines, "\n")
end

---@param predicates profkit.Predicate[]
---@param stop_on boolean the result that ends the evaluation: true for "or", false for "and"
---@return profkit.Predicate
local function combined(predicates, stop_on)
  if #predicates == 1 then
    return predicates[1]
  end
  return function(fn)
    for _, predicate in ipairs(predicates) do
      if (predicate(fn) and true or false) == stop_on then
        return stop_on
      end
    end
    return not stop_on
  end
end

---@param field string
---@param operator "="|"~"
---@param operand string
---@return profkit.Predicate
local function field_test(field, operator, operand)
  if operator == "=" then
    return function(fn)
      return fn[field] and fn[field]:find(operand, 1, true)
    end
  end
  return function(fn)
    -- Lua finds a fault in a pattern only when a match gets as far as it.
    local valid, found = util.try(string.find, fn[field] or "", operand)
    if not valid then
      util.raise("bad Lua pattern %s: %s", text.quote(operand), found)
    end
    return fn[field] and found
  end
end

local grammar
do
  local C, Cc, Ct, P = lpeg.C, lpeg.Cc, lpeg.Ct, lpeg.P
  local either, both = P " || ", P " && "
  local operand = C((1 - either - both) ^ 0)
  local exact = "="
    * operand
    / function(name)
      return function(fn)
        return fn.name == name
      end
    end
  local field = C(P "file" + "module" + "name") * C(lpeg.S "=~") + Cc("name", "=")
  local test = exact + field * operand / field_test
  local all = Ct(test * (both * test) ^ 0) * Cc(false) / combined
  grammar = Ct(all * (either * all) ^ 0) * Cc(true) / combined
end

---A function that tells whether a function's record is picked.
---@param wanted profkit.Selector
---@return profkit.Predicate
function selector.compile(wanted)
  if type(wanted) == "string" then
    return grammar:match(wanted)
  elseif type(wanted) == "function" then
    return wanted
  elseif lpeg.type(wanted) == "pattern" then
    local pattern = wanted --[[@as any]] / 0
    return function(fn)
      return pattern:match(fn.name)
    end
  elseif type(wanted) ~= "table" then
    local message = "a selector is a string, a list, a row, an LPeg pattern or a function, not %s"
    util.raise(message, text.quote(wanted))
  elseif type(wanted.name) == "string" then
    local key = identity(wanted)
    return function(fn)
      return fn.name == wanted.name and identity(fn) == key
    end
  end
  return combined(util.map(wanted, selector.compile), true)
end

---A selector, or any argument of a filter, in a few words.
---@param wanted any
---@return string
function selector.describe(wanted)
  if type(wanted) == "string" then
    return wanted
  elseif type(wanted) == "number" then
    return units.exact(wanted)
  elseif type(wanted) ~= "table" then
    return lpeg.type(wanted) and "(an LPeg pattern)" or ("(a Lua %s)"):format(type(wanted))
  elseif type(wanted.name) == "string" then
    return "=" .. wanted.name
  end
  local first = util.map(table.move(wanted, 1, math.min(#wanted, 4), 1, {}), selector.describe)
  for _, key in ipairs(util.sorted_keys(wanted)) do
    first[#first + 1] = ("%s=%s"):format(key, wanted[key])
  end
  return ("{%s%s}"):format(table.concat(first, ", "), #wanted > #first and ", ..." or "")
end

---"; did you mean ...?", for a name that picked nothing. It may be a slip for a name, for a word
---in one or, if it is exact, for the qualified name that has it as a word. A regular expression
---gets its translation instead.
---@param wanted profkit.Selector
---@param records (profkit.Function|false)[]
---@return string?
local function suggestion(wanted, records)
  local advice = type(wanted) == "string" and text.pattern_advice(wanted)
  if advice then
    return "; " .. advice
  elseif type(wanted) ~= "string" or wanted:find "^%l+[=~]" or wanted:find " [&|][&|] " then
    return nil
  end
  local sign, typed = wanted:match "^(=?)(.*)"
  local names, owners = {}, {}
  for _, record in ipairs(records) do
    if record and type(record.name) == "string" then
      names[#names + 1], owners[record.name] = record.name, record.name
      for word in record.name:gmatch "[%w_]+" do
        if not owners[word] and math.abs(#word - #typed) <= 2 then
          names[#names + 1], owners[word] = word, record.name
        end
      end
    end
  end
  local near = owners[typed] or require("profkit.base.spelling").nearest(typed, names)
  near = sign == "=" and owners[near] or near
  return near and ("; did you mean %s?"):format(text.quote(sign .. near))
end

---The warning for a selector that picks none of some records.
---@param wanted profkit.Selector
---@param records (profkit.Function|false)[]
---@param noun string what one of them is
---@return string
function selector.miss(wanted, records, noun)
  local words = text.quote(selector.describe(wanted))
  return ("%s matches no %s%s"):format(words, noun, suggestion(wanted, records) or "")
end

---Applies a selector once to each function.
---@param wanted profkit.Selector
---@param records (profkit.Function|false)[]
---@return table<integer, true> picked by index
---@return string match such as "lex: 14 functions"
---@return string? warning if nothing was picked
function selector.pick(wanted, records)
  local predicate, picked, count = selector.compile(wanted), {}, 0
  for id = 1, #records do
    if records[id] and predicate(records[id]) then
      picked[id], count = true, count + 1
    end
  end
  return picked,
    ("%s: %s"):format(selector.describe(wanted), text.plural(count, "function")),
    count == 0 and selector.miss(wanted, records, "function") or nil
end

return selector
