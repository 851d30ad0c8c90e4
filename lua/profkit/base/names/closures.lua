--- How each language names a block or a closure after the function around it.

local each_piece = require "profkit.base.names.pieces"

---What comes before a C++ lambda or a Rust closure, unless that is only a template's argument.
---@param name string
---@return string?
local function before_lambda(name)
  local outer
  each_piece(name, function(piece, opener, at)
    local is_lambda = opener
      and (piece:find "^[{<]+lambda" or piece:find "^{+closure" or piece:find "^%(lambda at ")
    local inner = not opener and (piece:find "::%$_%d" or piece:find "::'lambda")
    local cut = is_lambda and name:sub(at - 2, at - 1) == "::" and at - 2
      or inner and at + inner - 1
    outer = cut and cut > 1 and name:sub(1, cut - 1) or nil
    return outer ~= nil
  end)
  return outer
end

local JAVA_OWNERS = { new = "<init>", static = "<clinit>" }

---@type (fun(name: string): string?)[]
local ENCLOSERS = {
  function(name) -- Smalltalk
    return name:match "^%[%] in (.+)"
  end,
  function(name) -- Ruby
    return name:match "^block in (.+)" or name:match "^block %(%d+ levels%) in (.+)"
  end,
  function(name) -- Go
    local outer, rest = name:match "^(.-%..-)%.func%d+([%d.func]*)$"
    return rest and outer
      or name:match "^(.+%..+)%.gowrap%d+$"
      or name:match "^(.+%..+)%.deferwrap%d+$"
      or name:match "^(.+%..+)%-range%d+$"
  end,
  function(name) -- Erlang: funs and comprehensions
    local module, outer = name:match "^(.-)'?%-([^:]-/%d+)%-[%l$^]+[%d/-]*%-'?/?%d*$"
    return outer and (module == "" or module:find ":$") and module .. outer or nil
  end,
  function(name) -- Java
    local class, method, rest = name:match "^(.-)lambda%$([%w_]+)%$%d+(.*)"
    return class and class .. (JAVA_OWNERS[method] or method) .. rest:gsub("^%b()", "")
  end,
  before_lambda,
}

---Every closure's name has one of these. Plain searches rule out most names quickly.
local MARKS = { " in ", ".func", "wrap", "-", "lambda", "closure", "::$_" }

---@param name string
---@return boolean
local function has_mark(name)
  for i = 1, #MARKS do
    if name:find(MARKS[i], 1, true) then
      return true
    end
  end
  return false
end

---The outermost function around a closure; nil for any other function.
---@param name string
---@return string?
return function(name)
  if not has_mark(name) then
    return nil
  end
  local outer = name
  repeat
    local before = outer
    for _, encloser in ipairs(ENCLOSERS) do
      outer = encloser(outer) or outer
    end
  until outer == before
  return outer ~= name and outer or nil
end
