--- Keeps the cost with some labels: `thread=main`, `thread~^pool`, `thread=a || thread=b`, or a
--- table such as { thread = { "a", "b" } }.

local lpeg = require "lpeg"
local pk = require "profkit"

---Any of the lists must hold, and all tests within it.
---@alias profkit.LabelCondition { key: string, values?: string[], pattern?: string }[][]

local grammar
do
  local C, Cg, Ct, P = lpeg.C, lpeg.Cg, lpeg.Ct, lpeg.P
  local either, both = P " || ", P " && "
  local key, operand = Cg((1 - lpeg.S "=~" - either - both) ^ 1, "key"), C((1 - either - both) ^ 0)
  local test = Ct(key * ("=" * Cg(Ct(operand), "values") + "~" * Cg(operand, "pattern")))
  local all = Ct(test * (both * test) ^ 0)
  grammar = Ct(all * (either * all) ^ 0) * -1
end

---@param profile profkit.Profile
---@param wanted any
---@return profkit.LabelCondition?
local function condition_of(profile, wanted)
  if type(wanted) == "table" then
    local tests = {}
    for key, value in pairs(wanted) do
      table.insert(tests, { key = key, values = type(value) == "table" and value or { value } })
    end
    return { tests }
  end
  -- A label that is there is meant as it stands, whatever signs it has in it.
  local key, literal = tostring(wanted):match "^([^=]+)=(.*)"
  for _, value in ipairs(profile:labels()[key] or {}) do
    if value == literal then
      return { { { key = key, values = { value } } } }
    end
  end
  return grammar:match(tostring(wanted))
end

---@param test { key: string, values?: string[], pattern?: string }
---@param value string?
---@return boolean
local function passes(test, value)
  if test.pattern then
    return value ~= nil and pk.selector("name~" .. test.pattern) { name = value } and true
  end
  for _, wanted in ipairs(test.values) do
    if value == tostring(wanted) then
      return true
    end
  end
  return false
end

---@param condition profkit.LabelCondition
---@param labels table<string, string>
---@return boolean
local function holds(condition, labels)
  for _, tests in ipairs(condition) do
    local all_pass = true
    for _, test in ipairs(tests) do
      all_pass = all_pass and passes(test, labels[test.key])
    end
    if all_pass then
      return true
    end
  end
  return false
end

---@param wanted string|table
---@param condition profkit.LabelCondition
---@return string
local function in_words(wanted, condition)
  if type(wanted) ~= "table" then
    return pk.text.quote(wanted)
  end
  local words = {}
  for i, test in ipairs(condition[1]) do
    local values = {}
    for j, value in ipairs(test.values) do
      values[j] = pk.text.quote(("%s=%s"):format(test.key, value))
    end
    words[i] = table.concat(values, " or ")
  end
  table.sort(words, pk.text.precedes)
  return table.concat(words, " with ")
end

---What to try when nothing has passed a condition.
---@param profile profkit.Profile
---@param condition profkit.LabelCondition
---@param wanted string|table
---@return string
local function advice(profile, condition, wanted)
  local test = condition[1][1]
  if test and not profile:labels()[test.key] and tostring(test.key):find "!$" then
    return "a label cannot be negated, so name those to keep, joined by ||"
  end
  return type(wanted) == "string" and pk.text.pattern_advice(wanted)
    or "the report labels lists them"
end

---@type profkit.Filter
return {
  about = "keep the cost with this label: thread=main, thread~^pool (a Lua pattern), or several joined by || and &&; the report labels lists them",
  needs = {},
  argument = "KEY=VALUE",
  apply = function(profile, wanted)
    local condition, found = condition_of(profile, wanted), false
    if not condition then
      return nil, "expected KEY=VALUE or KEY~PATTERN, not " .. pk.text.quote(wanted)
    end
    local result = profile:rewrite {
      labels = function(labels)
        local is_kept = holds(condition, labels)
        found = found or is_kept
        return is_kept
      end,
    }
    if found then
      return result
    end
    local message = "no cost has the label %s; %s"
    return result:with_warning(
      message:format(in_words(wanted, condition), advice(profile, condition, wanted))
    )
  end,
}
