--- Works out what the end of a line of Lua refers to, without running any of it. Variables are read
--- without their metamethods, and a call gives only what its annotations promise.

local catalog = require "profkit.help.catalog"
local is_profile = require("profkit.model.profile").is_profile
local pk = require "profkit"
local util = require "profkit.base.util"

---What is known of an expression.
---@class profkit.Known
---@field value? any if it can be had without running anything
---@field class? profkit.Class
---@field profile? profkit.Profile the one that it comes from, whose names it may have
---@field callable? profkit.Callable
---@field receiver? profkit.Known of a method

---The line itself, or a bracket that is still open.
---@class profkit.Bracket
---@field opener? string
---@field outer? profkit.Bracket
---@field callee? profkit.Known what it holds the arguments or the index of
---@field position integer of the argument
---@field first? any the first argument, if it is known
---@field key? string in a table, the field that is being given a value
---@field last? profkit.Known the expression that has just ended
---@field name? string the name that it ended with
---@field access? string a dot or colon after it

---@alias profkit.Miss { name: string, owner?: profkit.Known, access?: string, is_last?: boolean }

local expression = {}

-- stylua: ignore
local KEYWORDS = util.set {
  "and", "break", "do", "else", "elseif", "end", "false", "for", "function", "goto", "if", "in",
  "local", "nil", "not", "or", "repeat", "return", "then", "true", "until", "while",
}
local CLOSERS = { [")"] = "(", ["}"] = "{", ["]"] = "[" }
local MAX_INHERITANCE = 16

---The tables whose metamethods are profkit's own.
local IS_OURS = util.set { pk, pk.parsers, pk.filters, pk.reports, pk.profilers }

---The tables in which a value's fields are looked for: itself, and each `__index` that is a table.
---@param value any
---@return table[]
local function scopes_of(value)
  if IS_OURS[value] or is_profile(value) then
    return { util.merged(value) }
  end
  local scopes = { type(value) == "table" and value or nil }
  for _ = 1, MAX_INHERITANCE do
    value = rawget(debug.getmetatable(value) or {}, "__index")
    if type(value) ~= "table" then
      break
    end
    table.insert(scopes, value)
  end
  return scopes
end

---@param value any
---@param from profkit.Known?
---@return profkit.Known
local function known(value, from)
  local class = catalog.class_of(value)
  local profile = class and class.name == "Rows" and value:about().profile or value
  profile = is_profile(profile) and profile or from and from.profile
  return { value = value, class = class, profile = profile }
end

---The value, or else one with the same fields.
---@param owner profkit.Known
---@return any
local function likeness(owner)
  return owner.value or (owner.class and owner.class.name == "Profile" and owner.profile) or nil
end

---The names that may follow an expression and a dot or colon.
---@param owner profkit.Known
---@param access string?
---@param is_everyday boolean? whether to leave out those for authors of extensions
---@return string[]
function expression.members(owner, access, is_everyday)
  if owner.class and access == ":" then
    return catalog.method_names(owner.class, is_everyday)
  elseif owner.value == pk and is_everyday then
    return catalog.EVERYDAY_FUNCTIONS
  end
  local names = {}
  for _, scope in ipairs(scopes_of(likeness(owner))) do
    for name, value in next, scope do
      local is_name = type(name) == "string" and name:find "^%a[%w_]*$"
      names[name] = is_name and (access ~= ":" or type(value) == "function") or nil
    end
  end
  return util.sorted_keys(names)
end

---@param owner profkit.Known
---@param key any
---@return profkit.Known?
local function member(owner, key)
  local method = owner.class and type(key) == "string" and catalog.method(owner.class, key)
  if method then
    return { callable = method, receiver = owner }
  elseif owner.class and owner.class.name == "Diff" and (key == "base" or key == "new") then
    return { class = catalog.class_named "profkit.Profile", profile = owner.profile }
  end
  for _, scope in ipairs(key ~= nil and scopes_of(likeness(owner)) or {}) do
    if rawget(scope, key) ~= nil then
      return known(rawget(scope, key), owner)
    end
  end
end

---@param callee profkit.Known
---@return profkit.Callable?
function expression.callable(callee)
  return callee.callable
    or type(callee.value) == "function" and catalog.of_function(pk, callee.value)
    or nil
end

---@param callee profkit.Known
---@param argument profkit.Known? the last
---@return profkit.Known
local function result_of(callee, argument)
  if callee.value == assert then
    return argument or {}
  end
  local callable = expression.callable(callee)
  local class = catalog.class_named(callable and callable.returns)
  return { class = class, profile = (callee.receiver or argument or {}).profile }
end

---The string that starts at a quote.
---@param line string
---@param at integer
---@return integer? after nil if it is not closed
local function skip_string(line, at)
  local quote = line:sub(at, at)
  repeat
    at = line:find("[\\" .. quote .. "]", line:sub(at, at) == "\\" and at + 2 or at + 1) --[[@as integer]]
  until not at or line:sub(at, at) == quote
  return at and at + 1
end

---@param bracket profkit.Bracket
---@param token string punctuation
---@return profkit.Bracket
local function punctuate(bracket, token)
  local last, name, outer = bracket.last, bracket.name, bracket.outer
  bracket.last, bracket.name, bracket.access = nil, nil, nil
  if token == "." or token == ":" then
    bracket.last, bracket.access = last or {}, token
  elseif token == "(" or token == "{" or token == "[" then
    return { opener = token, outer = bracket, callee = last, position = 1 }
  elseif outer and CLOSERS[token] == bracket.opener then
    if not bracket.callee then
      outer.last = token == ")" and last or {}
    elseif token == "]" then
      outer.last = member(bracket.callee, last and last.value) or {}
    else
      outer.last = result_of(bracket.callee, last)
    end
    return outer
  elseif token == "," then
    bracket.first = bracket.position == 1 and last and last.value or bracket.first
    bracket.position, bracket.key = bracket.position + 1, nil
  elseif token == "=" and bracket.opener == "{" then
    bracket.key = name
  end
  return bracket
end

---Reads Lua that may stop anywhere.
---@param code string
---@param environment table
---@return profkit.Bracket innermost
---@return string? open_string from its quote on, if the code ends inside one
---@return profkit.Miss[] misses the names that are not there
function expression.read(code, environment)
  local bracket, misses, at = { position = 1 }, {}, code:find "%S"
  while at do
    local token = code:match("^[%a_][%w_]*", at)
      or code:match("^%d[%w.]*", at)
      or code:match("^%-%-[^\n]*", at)
      or code:match("^%.%.+", at)
      or code:sub(at, at)
    if token == '"' or token == "'" then
      local after = skip_string(code, at)
      if not after then
        return bracket, code:sub(at), misses
      end
      token = code:sub(at, after - 1)
      bracket.last = bracket.last and result_of(bracket.last) or known(token:sub(2, -2))
    elseif token:find "^%d" then
      bracket.last = known(tonumber(token))
    elseif token:find "^[%a_]" and not KEYWORDS[token] then
      local owner = bracket.access and bracket.last
      local found = member(owner or known(environment), token)
      local is_last = not code:find("%S", at + #token)
      misses[#misses + 1] = not found
          and { name = token, owner = owner, access = bracket.access, is_last = is_last }
        or nil
      bracket.last, bracket.name, bracket.access = found or {}, token, nil
    elseif not token:find "^%-%-" then
      bracket = punctuate(bracket, token)
    end
    at = code:find("%S", at + #token)
  end
  return bracket, nil, misses
end

return expression
