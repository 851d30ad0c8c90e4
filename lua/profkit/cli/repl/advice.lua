--- What to say about an entry that is not what the user meant.

local catalog = require "profkit.help.catalog"
local expression = require "profkit.cli.repl.expression"
local has_field = require("profkit.model.profile").has
local help = require "profkit.help"
local spelling = require "profkit.base.spelling"

local advice = {}

local PROFILE = catalog.class_named "profkit.Profile" --[[@as profkit.Class]]

---What to type to get the method, filter or report of this name, if there is one.
---@param name string?
---@return string?
local function usage_of(name)
  local method = name and catalog.method(PROFILE, name)
  return method and ('this is Lua: type %s, or help "%s"'):format(help.call_of(method), name)
end

---Advice for a line that is a command of another profiler, like `top 10`, or lacks its call.
---@param code string
---@param environment table
---@return string?
function advice.before(code, environment)
  local word, rest = code:match "^%s*([%a_][%w_]*)%s*(.*)"
  local is_keyword = word and not load(word .. " = 1")
  if word and not is_keyword and environment[word] == nil and not rest:find "^[=,]" then
    return usage_of(word)
  end
  local name = code:match "^%s*p[.:]([%w_]+)%s*$"
  return (code:find ":" or name and environment.p) and usage_of(name) or nil
end

---@param miss profkit.Miss
---@param environment table
---@return string?
local function advice_on(miss, environment)
  local owner = miss.owner or { value = environment }
  if not miss.owner and miss.name == "p" then
    return '; p = pk.load "FILE" reads a profile'
  elseif owner.class == PROFILE and has_field(miss.name) then
    return nil
  elseif miss.access == ":" and owner.class ~= PROFILE and owner.class and usage_of(miss.name) then
    return ("; %s is a method of a profile, not of %s"):format(miss.name, owner.class.noun)
  end
  local suggestion = spelling.suggestion(miss.name, expression.members(owner, miss.access))
  if owner.class and miss.access == "." then
    return suggestion or spelling.suggestion(miss.name, expression.members(owner, ":"))
  end
  return suggestion or (owner.class and ('; help "%s" lists the methods'):format(owner.class.noun))
end

---An error's message, with advice if it names something in the entry that is not there.
---@param message string
---@param code string
---@param environment table
---@return string
function advice.on_error(message, code, environment)
  for _, miss in ipairs(select(3, expression.read(code, environment))) do
    local more = message:find("'" .. miss.name .. "'", 1, true) and advice_on(miss, environment)
    if more then
      return message .. more
    end
  end
  return message
end

---Advice for an entry that gave nil because its last name is mistyped.
---@param code string
---@param environment table
---@return string?
function advice.on_nil(code, environment)
  local miss = table.remove((select(3, expression.read(code, environment))))
  local more = miss and miss.is_last and advice_on(miss, environment)
  return more and ("there is no '%s'%s"):format(miss.name, more) or nil
end

return advice
