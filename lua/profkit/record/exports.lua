--- The names under which recorded functions can be reached: in modules, globals and metatables.

local Environment = require "profkit.record.environment"
local util = require "profkit.base.util"

---@class profkit.Export
---@field owner? string the module or class; none for a global
---@field key string
---@field rank integer the lower, the better a name
---@field value function

local STANDARD, GLOBAL, MODULE, NESTED = 1, 2, 3, 4

local LIBRARIES, BASIC = util.set(Environment.LIBRARIES), util.set(Environment.BASIC_FUNCTIONS)

---Adds Lua's own searchers to `functions`. LuaRocks and others move them, so each is known by
---where it says that it has looked for a module.
---@param functions table<string, function>
local function add_searchers(functions)
  local root, missing = "profkit-no-such", "profkit-no-such.module"
  local function failure(name, path)
    return select(2, package.searchpath(name, path)) or ""
  end
  local names = {
    [("no field package.preload['%s']"):format(missing)] = "(preload searcher)",
    [failure(root, package.cpath)] = "(all-in-one searcher)",
    [failure(missing, package.cpath)] = "(C searcher)",
    [failure(missing, package.path)] = "(Lua searcher)",
  }
  for _, searcher in ipairs(package.searchers or {}) do
    local is_c = type(searcher) == "function" and debug.getinfo(searcher, "S").what == "C"
    if is_c and select(2, debug.getupvalue(searcher, 1)) == package then
      local name = names[searcher(missing)]
      if name then
        functions[name] = searcher
      end
    end
  end
end

---C functions that the standard library returns, but has no name for.
---@return table<string, function>
local function nameless()
  local functions = {
    ["(wrapped coroutine)"] = coroutine and coroutine.wrap(type),
    ["(ipairs iterator)"] = ipairs {},
    ["(gmatch iterator)"] = (""):gmatch "",
    ["(codes iterator)"] = utf8 and utf8.codes "",
    ["(lines iterator)"] = io and io.type(io.stdin) == "file" and io.stdin:lines() or nil,
  }
  add_searchers(functions)
  return functions
end

---@param a profkit.Export
---@param b profkit.Export
---@return boolean
local function is_better(a, b)
  local one, other = (a.owner or "") .. "." .. a.key, (b.owner or "") .. "." .. b.key
  if a.rank ~= b.rank then
    return a.rank < b.rank
  end
  return #one < #other or #one == #other and one < other
end

---Calls `offer` for every function in a table, and returns the tables in it.
---@return table<string, table>
local function scan(holder, owner, rank, offer)
  local nested = {}
  for key, value in next, holder do
    if type(key) == "string" and type(value) == "function" then
      offer(value, owner, key, not owner and BASIC[key] and STANDARD or rank)
    elseif type(key) == "string" and type(value) == "table" then
      nested[key] = value
    end
  end
  return nested
end

---@param loaded table<string, any>
---@param offer fun(value: function, owner: string?, key: string, rank: integer)
local function each_export(loaded, offer)
  local modules, is_module = scan(loaded, nil, MODULE, offer), { [loaded] = true }
  modules._G = _G
  for name in pairs(LIBRARIES) do -- even if the program has unloaded them
    modules[name] = modules[name] or rawget(_G, name)
  end
  for _, module in next, modules do
    is_module[module] = true
  end
  for name, module in next, modules do
    local rank = name == "_G" and GLOBAL or LIBRARIES[name] and STANDARD or MODULE
    for key, class in next, scan(module, name ~= "_G" and name or nil, rank, offer) do
      if not is_module[class] then
        scan(class, key == "__index" and name or key, NESTED, offer)
      end
    end
  end
  for name, class in next, debug.getregistry() do
    if type(class) == "table" and rawget(class, "__name") == name then
      local owner = name == "FILE*" and "file" or name
      scan(scan(class, owner, NESTED, offer).__index or {}, owner .. ":", NESTED, offer)
    end
  end
  scan(debug.getmetatable "" or {}, "string", NESTED, offer)
  for name, value in next, nameless() do
    if debug.getinfo(value, "S").what == "C" then
      offer(value, nil, name, NESTED)
    end
  end
end

---The best name of each function that has one, by id.
---@param session profkit.core.Session
---@param loaded table<string, any> the program's modules
---@return table<integer, profkit.Export>
return function(session, loaded)
  local best, is_shared = {}, {}
  each_export(loaded, function(value, owner, key, rank)
    local id = session:find(value)
    if id then
      local export, known = { owner = owner, key = key, rank = rank, value = value }, best[id]
      -- Closures from one factory are one function, which should not take the name of any of them.
      if known and known.value ~= value and known.key ~= key then
        is_shared[id] = true
      end
      if not (known and is_better(known, export)) then
        best[id] = export
      end
    end
  end)
  for id, export in pairs(best) do
    if is_shared[id] and debug.getinfo(export.value, "S").what ~= "C" then
      best[id] = nil
    end
  end
  return best
end
