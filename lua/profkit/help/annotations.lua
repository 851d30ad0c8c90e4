--- Reads the comments and type annotations in Lua source, for help and completion.

local core = require "profkit.core"
local util = require "profkit.base.util"

---@alias profkit.Annotated { name: string, type: string, about: string }

---@class profkit.Signature
---@field about string the comment
---@field parameters profkit.Annotated[]
---@field returns? string the type of the first result
---@field is_private? boolean

local annotations = {
  ---The directory of profkit's Lua source.
  ROOT = debug.getinfo(1, "S").source:match "^@(.*)/help/annotations%.lua$" or ".",
}

---@param rest string what follows `@param` or `@field`
---@return profkit.Annotated
local function annotated(rest)
  local name, after = rest:match "^([%w_.]*)%??%s*(.*)"
  local kind, about = after:match "^(%b{}%S*)%s*(.*)"
  if after:find "fun%(" and not kind then
    kind, about = after, ""
  elseif not kind then
    kind, about = after:match "^(%S*)%s*(.*)"
  end
  return { name = name, type = kind, about = about }
end

---@param comment string lines that start with ---
---@return profkit.Signature
local function signature(comment)
  local result, about = { parameters = {} }, {}
  for line in comment:gmatch "%-%-%- ?([^\n]*)" do
    local tag, rest = line:match "^@(%a+)%s*(.*)"
    if not tag then
      table.insert(about, line)
    elseif tag == "param" or tag == "field" then
      table.insert(result.parameters, annotated(rest))
    elseif tag == "return" then
      result.returns = result.returns or rest:match "^[%w_.]+%f[ ?\0]"
    end
    result.is_private = result.is_private or tag == "private"
  end
  result.about = table.concat(about, " ")
  return result
end

---Calls `visit` with each comment of a file, the line below it, and that line's number.
---@param path string
---@param visit fun(comment: string, line: string, number: integer)
local function each_comment(path, visit)
  local file <close> = io.open(path)
  local comment, number = "", 0
  for line in (file and file:read "a" or ""):gmatch "[^\n]*" do
    number = number + 1
    if line:find "^%s*%-%-%-" then
      comment = comment .. line .. "\n"
    elseif comment ~= "" then
      visit(comment, line, number)
      comment = ""
    end
  end
end

---@param fn function
---@return profkit.Signature
function annotations.of_function(fn)
  local info, found = debug.getinfo(fn, "Su"), ""
  if info.source:find "^@" then
    each_comment(info.source:sub(2), function(comment, _, number)
      found = number == info.linedefined and comment or found
    end)
  end
  local result = signature(found)
  if #result.parameters == 0 then
    for i = 1, info.nparams + (info.isvararg and 1 or 0) do
      result.parameters[i] = annotated(debug.getlocal(fn, i) or "...")
    end
  end
  return result
end

---The comments on profkit's methods, by class and name, and on its types, by name.
---@type table<string, table<string, string>>, table<string, string>
local methods, types

---@param path string
local function index(path)
  if path:find "%.lua$" then
    each_comment(path, function(comment, line)
      local class, name = line:match "^function (%u%a*):(%a[%w_]*)"
      if class then
        methods[class] = methods[class] or {}
        methods[class][name] = comment
      end
      local type_name = comment:match "@class (%S+Options)\n"
        or comment:match "@alias (%S+Options) "
      if type_name then
        types[type_name] = comment
      end
    end)
  elseif core.inspect(path) == "directory" then
    for _, name in ipairs(util.sorted_keys(util.set(core.list_directory(path)))) do
      if not (name:find "^%." or name == "parsers" or name == "reports" or name == "meta") then
        index(path .. "/" .. name)
      end
    end
  end
end

local function ensure_index()
  if not methods then
    methods, types = {}, {}
    index(annotations.ROOT)
  end
end

---The public methods of one of profkit's classes, such as "Rows".
---@type fun(class: string): table<string, profkit.Signature>
annotations.methods_of = util.memo(function(class)
  ensure_index()
  local public = {}
  for name, comment in pairs(methods[class] or {}) do
    local method = signature(comment)
    public[name] = not method.is_private and method or nil
  end
  return public
end)

---The fields of a type of options, whether it is named or written out.
---@param kind string
---@return profkit.Annotated[]
function annotations.fields_of(kind)
  ensure_index()
  local declared = types[kind:match "^[%w_.]*"] or kind
  local fields = signature(declared).parameters
  for name, field_type in (fields[1] and "" or declared):gmatch "([%w_]+)%??: ([^,} ]+)" do
    table.insert(fields, { name = name, type = field_type, about = "" })
  end
  return fields
end

return annotations
