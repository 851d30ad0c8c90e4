--- What can be read from a function's name, by the conventions of its language.

local each_piece = require "profkit.base.names.pieces"
local outermost = require "profkit.base.names.closures"
local place_in = require "profkit.base.names.places"
local shortener = require "profkit.base.names.short"

---@class profkit.Names
local names = {}

local MAX_LENGTH = 8192 -- a longer name is left as it is, because not all the patterns are linear
local RUST_HASH = "^::h" .. ("%x"):rep(16)
local COLON = (":"):byte()
local ANONYMOUS = "(anonymous namespace)"

---@param name string
---@return string
local function without_hash(name)
  return name:find(RUST_HASH, -19) and name:sub(1, -20) or name
end

---The type in Rust's `<T as Trait>` or `<impl Trait for T>`, without its arguments.
---@param group string
---@return string
local function implementer(group)
  local inner = group:sub(2, -2)
  inner = inner:match "^impl.* for (.*)" or inner:match "^impl (.*)" or inner
  return (inner:match "^(.-) as " or inner):match "^[^<]*"
end

---@param name string
---@return string
local function simplify_scoped(name)
  local parts = {}
  local balanced = each_piece(without_hash(name), function(piece, opener, at)
    if not opener then
      local scope = piece:match "^[ %a&]*(::.*)" -- what follows `const` or `&&` after parameters
      local is_qualifier = at > 1 and name:sub(at - 1, at - 1) == ")" and piece:find "^ "
      parts[#parts + 1] = is_qualifier and (scope or "") or piece
    elseif opener == "{" then
      parts[#parts + 1] = piece:find "^{lambda" and "{lambda" .. (piece:match "#%d+}$" or "}")
        or piece
    elseif piece == ANONYMOUS then
      parts[#parts + 1] = "(anonymous)"
    elseif opener == "<" and (at == 1 or piece:find "^<impl ") then
      parts[#parts + 1] = implementer(piece)
    end
  end)
  local short = table.concat(parts):gsub("::::", "::"):gsub("::$", ""):match "^.*%S"
  if not (balanced and short) then
    return name
  end
  -- A template's name starts with its return type; `operator new` has a space of its own.
  local head = short:match "^(.-)%f[%w_]operator%f[^%w_]" or short
  return name:find "^<" and short or short:sub(head:match "^.* [*&]*()" or 1)
end

---@param name string
---@return string?
local function simplify_go(name)
  return name:match "^[%w.-]+%.%a+/[%w_./-]*%f[%w_]([%w_-]+%.[%w_(].*)"
    and name:gsub("%b[]", ""):match "^.*/(.*)"
end

---@param name string
---@return string?
local function simplify_java(name)
  local member = name:match "^L?%l[%w_]*[./][%w_./]*%f[%w](%u[%w_$]*;?[.:]+[%w_$<>]+.*)"
  local _, steps = name:sub(1, member and -#member - 1 or 0):gsub("[./]", "")
  if steps > 1 then
    return (member:gsub("%b()[%w/;[]*", ""):gsub(";?:+%.?", "."))
  end
  -- With a package of one word, or none, only the parameters tell that it is a method.
  return name:match "^[%l%d_.]*%f[%w_](%u[%w_$.]*%.[%w_$<>]+)%([%w_$.,%[%] ]*%)$"
end

---The fast path for most names, which are words and `::`, perhaps with arguments in brackets.
---@param name string
---@return string?
local function simplify_plain(name)
  local bare, rest = name:match "^([%w_:]*)(.?)"
  if rest ~= "" then
    if
      not name:find "^[%w_]+::"
      or name:find("operator", 1, true)
      or name:find("->", 1, true)
      or name:find("<impl ", 1, true)
    then
      return nil
    end
    local untemplated = name:find("<", 1, true) and name:gsub("%b<>", "") or name
    bare, rest = untemplated:match "^([%w_:]*)(.*)"
    if not (rest == "" or rest:find "^%b()$" or rest:find "^%b() const$") then
      return nil
    end
  end
  local is_plain = bare:find "^[^:]" and bare:byte(-1) ~= COLON and not bare:find("::::", 1, true)
  return is_plain and without_hash(bare) or nil
end

---A name without parameters, template arguments, return type, hash or package path.
---Names of other languages, such as `<module>` or `main (app.py:3)`, are left alone.
---@param name string
---@return string
function names.simplify(name)
  if #name > MAX_LENGTH then
    return name
  end
  local short = simplify_plain(name) or simplify_go(name) or simplify_java(name)
  if short then
    return short
  elseif name:find "^[%w_.]+%(?%*?[%w_]*%[%.%.%.%]" then
    return (name:gsub("%[%.%.%.%]", ""))
  end
  local is_cxx = name:find "::" and not name:find " %([^()]*:%d+%)$"
    or name:find "^[%w_ *&]*[%w_][<(].*[>)t]$"
  return is_cxx and simplify_scoped(name) or name
end

---The scopes that a name is in, outermost first: `std::vector<T>::size()` is in std, then vector.
---@param name string
---@return string[]
function names.scopes(name)
  local scopes = {}
  name = name:sub(1, MAX_LENGTH)
  if name:find("::", 1, true) then
    name = names.simplify(name)
  elseif name:find "[(/[]" then
    name = name:gsub(" %(.*", ""):gsub("%b[]", ""):gsub("/%d+$", "")
    name = name:gsub("%(%*([%w_]+)%)", "%1"):gsub("%(.*", "")
  end
  if name:find "^[<{[]" then
    return scopes
  end
  local separators = name:find("::", 1, true) and ":\\" or ":\\./#>"
  name = name:gsub("%->", "::")
  for scope, more in name:gmatch("([^" .. separators .. "]+)(.?)") do
    if more ~= "" then
      scopes[#scopes + 1] = scope
    end
  end
  return scopes
end

---The name of the outermost function around a block or closure; nil for any other function.
---@param name string
---@return string?
function names.enclosing(name)
  return #name <= MAX_LENGTH and outermost(name) or nil
end

---The position in a name such as `f (app.py:12)`; nil if it has neither a position nor a JIT's mark.
---@param name string
---@return profkit.Place?
function names.place(name)
  return #name <= MAX_LENGTH and place_in(name) or nil
end

---A short form of each name, for `fit`. They differ wherever the names do.
---@param list string[] printable; they may repeat
---@return table<string, string>
function names.short_names(list)
  return shortener.short_names(list, names.simplify)
end

names.fit = shortener.fit

return names
