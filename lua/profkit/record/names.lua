--- Gives recorded functions the names that their author would.
--- In order of preference: the declaration, a module's export, the call that it is passed to, and
--- the name that a caller used.

local identity = require "profkit.base.identity"
local declarations_in = require "profkit.record.declarations"
local exports = require "profkit.record.exports"
local module_of = require "profkit.record.modules"
local util = require "profkit.base.util"

---A chunk's text, and the recorded functions that are written in it.
---@class profkit.Chunk
---@field declared_on fun(line: integer): profkit.Declaration[]
---@field functions { fn: profkit.Function, last: integer, is_anonymous: boolean }[]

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
---@param chunk profkit.Chunk
local function find_parents(chunk)
  table.sort(chunk.functions, function(a, b)
    return a.fn.line < b.fn.line or a.fn.line == b.fn.line and a.last > b.last
  end)
  local open = {}
  for _, each in ipairs(chunk.functions) do
    while open[1] and (open[#open].last < each.last or open[#open].last <= each.fn.line) do
      open[#open] = nil
    end
    each.fn.parent = each.is_anonymous and open[1] and open[#open].fn or nil
    table.insert(open, each)
  end
end

---Numbers the functions that nothing else tells apart.
---@param functions profkit.Function[]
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
---@return table<integer, profkit.Function>
return function(session, context, wanted)
  local exported, by_id, list = exports(session, context.modules), {}, {}
  local chunks = {} ---@type table<string, profkit.Chunk> by source
  local module_in = util.memo(function(file)
    return module_of(file, context.modules)
  end)
  for id = 1, session:state().functions do
    if wanted[id] then
      local source, line, last_line, parameters, used_name = session:function_at(id)
      local export, called_as = exported[id], used_name ~= "" and used_name or nil
      local fn = { name = "(main chunk)", file = line >= 0 and file_of(source) or nil }
      fn.module = fn.file and module_in(fn.file) or "[C]"
      if not fn.file then
        fn.name = c_name(export) or called_as or "(C function)"
      elseif line > 0 then
        local chunk = chunks[source]
          or { declared_on = declarations_in(source, context), functions = {} }
        local candidates = chunk.declared_on(line)
        local declared =
          declaration_among(candidates, parameters, export and export.key or called_as)
        local name = lua_name(declared and declared.name, export, parameters:find "^self," ~= nil)
          or not declared and called_as
        local callback = declared and declared.passed_to and declared.passed_to .. " callback"
        fn.name, fn.line = name or callback or ANONYMOUS, line
        fn.column = declared and #candidates > 1 and declared.column or nil
        chunks[source] = chunk
        table.insert(chunk.functions, { fn = fn, last = last_line, is_anonymous = not name })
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
