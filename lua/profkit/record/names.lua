--- Gives recorded functions the names that their author would.
--- In order of preference: the declaration, a module's export, the call that it is passed to, and
--- the name that a caller used.

local identity = require "profkit.base.identity"
local declarations = require "profkit.record.declarations"
local exports = require "profkit.record.exports"
local module_of = require "profkit.record.modules"

---@class profkit.Recorded: profkit.Function
---@field source string
---@field last_line integer
---@field is_c boolean
---@field is_anonymous? boolean

local ANONYMOUS = "(anonymous)"

---@param source string
---@return string
local function file_of(source)
  if source:find "^@" then
    local path = source:sub(2)
    while path:find "^%./+[^/]" do
      path = path:gsub("^%./+", "")
    end
    return path
  end
  local first_line = source:sub(1, 41):match "^[^\r\n]*":sub(1, 40)
  return source:match "^=(.*)"
    or ('[string "%s%s"]'):format(first_line, first_line == source and "" or "...")
end

---Which of the functions that begin on a line this is, if that can be told.
---@param candidates profkit.Declaration[]
---@param parameters string
---@param called_as string?
---@return profkit.Declaration?
local function declaration_among(candidates, parameters, called_as)
  local alike, named = {}, {}
  for _, candidate in ipairs(candidates) do
    if #candidates == 1 or candidate.parameters == parameters then
      alike[#alike + 1] = candidate
      if called_as and (candidate.name or ""):match "[^.:]*$" == called_as then
        named[#named + 1] = candidate
      end
    end
  end
  return #alike == 1 and alike[1] or #named == 1 and named[1] or nil
end

---`M.decode` in the module json is json.decode, but `Account:deposit` is that anywhere.
---@param declared string?
---@param export profkit.Export?
---@param is_method boolean
---@return string?
local function lua_name(declared, export, is_method)
  if not (export and export.owner) then
    return declared or export and export.key
  end
  local owner = export.owner:gsub("%.init$", ""):match "([^./:]*):?$"
  local prefix = declared and declared:match "^(.*)[.:]"
  if prefix and (prefix:find "^%u.*%l" or #prefix > 1 and owner:lower():find(prefix, 1, true)) then
    return declared
  end
  return owner .. (is_method and ":" or ".") .. export.key
end

---@param export profkit.Export?
---@return string?
local function c_name(export)
  return export and (export.owner or ""):gsub("[^:]$", "%0.") .. export.key
end

---Makes each anonymous function a child of the nearest recorded one that it is written in.
---@param functions profkit.Recorded[] of one chunk
local function find_parents(functions)
  table.sort(functions, function(a, b)
    return a.line < b.line or a.line == b.line and a.last_line > b.last_line
  end)
  local open = {}
  for _, fn in ipairs(functions) do
    while open[1] and (open[#open].last_line < fn.last_line or open[#open].last_line <= fn.line) do
      open[#open] = nil
    end
    fn.parent, open[#open + 1] = fn.is_anonymous and open[#open] or nil, fn
  end
end

---Numbers the functions that nothing else tells apart.
---@param functions profkit.Recorded[]
local function number_duplicates(functions)
  local seen = {}
  for _, fn in ipairs(functions) do
    local key = identity(fn)
    seen[key] = (seen[key] or 0) + 1
    fn.name = seen[key] > 1 and ("%s #%d"):format(fn.name, seen[key]) or fn.name
  end
end

---The functions that `wanted` accepts, by id.
---@param session profkit.core.Session
---@param context profkit.RecordingContext
---@param wanted table<integer, true>
---@return table<integer, profkit.Recorded>
return function(session, context, wanted)
  local exported, chunks, by_id, list = exports(session, context.modules), {}, {}, {}
  local modules = {}
  for id = 1, session:state().functions do
    if wanted[id] then
      local source, line, last_line, parameters, used_name = session:function_at(id)
      local export, called_as = exported[id], used_name ~= "" and used_name or nil
      local fn = { source = source, last_line = last_line, is_c = line < 0 }
      if fn.is_c then
        fn.name, fn.module = c_name(export) or called_as or "(C function)", "[C]"
      elseif line == 0 then
        fn.name, fn.file = "(main chunk)", file_of(source)
      else
        local chunk = chunks[source] or { lines = declarations.lines(source, context), on = {} }
        chunks[source], chunk[#chunk + 1] = chunk, fn
        chunk.on[line] = chunk.on[line] or declarations.on(chunk.lines, line)
        local declared =
          declaration_among(chunk.on[line], parameters, export and export.key or called_as)
        local name = lua_name(declared and declared.name, export, parameters:find "^self," ~= nil)
        if not (name or declared) then
          name = called_as
        end
        local callback = declared and declared.passed_to and declared.passed_to .. " callback"
        fn.name = name or callback or ANONYMOUS
        fn.file, fn.line, fn.is_anonymous = file_of(source), line, not name
        fn.column = declared and #chunk.on[line] > 1 and declared.column or nil
      end
      if not fn.is_c then
        modules[source] = modules[source] or module_of(fn.file, context.modules)
        fn.module = modules[source]
      end
      by_id[id], list[#list + 1] = fn, fn
    end
  end
  number_duplicates(list)
  for _, chunk in pairs(chunks) do
    find_parents(chunk)
  end
  return by_id
end
