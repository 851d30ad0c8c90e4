--- Keeps a recorded program and the recorder out of each other's way in one Lua state. The program
--- may remove or replace anything in the standard library, so that is put back while we work.

local next, pcall, error, rawget, rawset, type = next, pcall, error, rawget, rawset, type
local get_metatable, set_metatable = debug.getmetatable, debug.setmetatable
local registry = debug.getregistry()

---@class profkit.Environment
---@field modules table<string, any> the program's package.loaded
---@field private fields table<table, table> for each table, the fields that we rely on
---@field private metatables { value: any, metatable: table? }[]
---@field program_package? table the fields of `package` that the command changed, as they were
local Environment = {}
Environment.__index = Environment

-- stylua: ignore
Environment.LIBRARIES = { "coroutine", "debug", "io", "math", "os", "package", "string", "table", "utf8" }
-- stylua: ignore
Environment.BASIC_FUNCTIONS = {
  "assert", "collectgarbage", "dofile", "error", "getmetatable", "ipairs", "load", "loadfile", "next",
  "pairs", "pcall", "print", "rawequal", "rawget", "rawlen", "rawset", "require", "select",
  "setmetatable", "tonumber", "tostring", "type", "warn", "xpcall",
}

---@param original table
---@return table
local function copy(original)
  local result = {}
  for key, value in next, original do
    result[key] = value
  end
  return result
end

-- The command and profkit.auto load this module before any other.
local initial_modules, initial_globals = copy(package.loaded), copy(_G)

---The standard library as it is now.
---@return profkit.Environment
function Environment.save()
  local fields, metatables = {}, {}
  local function save_metatable(value)
    metatables[#metatables + 1] = { value = value, metatable = get_metatable(value) }
  end
  local function save_table(value)
    if type(value) == "table" then
      fields[value] = copy(value)
      save_metatable(value)
    end
  end
  local globals = { _G = _G, _VERSION = _VERSION }
  for _, name in ipairs(Environment.BASIC_FUNCTIONS) do
    globals[name] = rawget(_G, name)
  end
  for _, name in ipairs(Environment.LIBRARIES) do
    globals[name] = rawget(_G, name)
    save_table(globals[name])
  end
  fields[_G] = globals
  fields[registry] = { _PRELOAD = copy(package.preload) }
  save_table(package.loaded)
  save_table(package.searchers)
  save_table(get_metatable "")
  save_table(registry["FILE*"])
  save_table(registry["FILE*"] and registry["FILE*"].__index)
  save_metatable(nil)
  for _, value in ipairs { _G, "", 0, true, copy } do -- all values of a basic type share one
    save_metatable(value)
  end
  local environment = { modules = package.loaded, fields = fields, metatables = metatables }
  return setmetatable(environment, Environment)
end

---Takes the modules and globals that profkit and its plugins have added out of the program's sight.
function Environment:hide_additions()
  local own = copy(self.modules)
  self.fields[package].loaded, self.fields[registry]._LOADED = own, own
  self.fields[self.modules] = nil
  for name in next, own do
    self.modules[name] = initial_modules[name]
  end
  for name, value in next, Environment.program_package or {} do
    package[name] = value
  end
  for name, value in next, copy(_G) do
    if initial_globals[name] == nil then
      self.fields[_G][name] = value
      rawset(_G, name, nil)
    end
  end
end

---Installs the saved values, and gives a function that undoes this.
---@private
---@return fun()
function Environment:install()
  local changes, metatables = {}, {}
  for owner, fields in next, self.fields do
    for key, value in next, fields do
      changes[#changes + 1] = { owner = owner, key = key, value = rawget(owner, key) }
      rawset(owner, key, value)
    end
  end
  for i, saved in next, self.metatables do
    metatables[i] = get_metatable(saved.value)
    set_metatable(saved.value, saved.metatable)
  end
  return function()
    for _, change in next, changes do
      rawset(change.owner, change.key, change.value)
    end
    for i, saved in next, self.metatables do
      set_metatable(saved.value, metatables[i])
    end
  end
end

---Calls `action` with the standard library as it was saved.
---@param action function
---@return any result
function Environment:call(action, ...)
  local undo = self:install()
  local finished, result = pcall(action, ...)
  undo()
  if not finished then
    error(result, 0)
  end
  return result
end

return Environment
