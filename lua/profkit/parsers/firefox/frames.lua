--- What a row of a Firefox profile's table of frames stands for.

local lpeg = require "lpeg"

local C, R = lpeg.C, lpeg.R

-- Gecko's frames: `f (URL:3:14)[2]`, a whole script's `URL:1:1[2]`, or `f (in LIBRARY) + 24`.
local digits = R "09" ^ 1
local position = ":" * (digits / tonumber) * (":" * (digits / tonumber) + lpeg.Cc(nil))
local source_id = ("[" * digits * "]") ^ -1
local function up_to(ending)
  return C((1 - ending) ^ 0) * ending
end
local in_script = up_to(position * ")" * source_id * -1)
local whole_script = up_to(position * source_id * -1)

---@param value number|false|nil
---@return integer?
local function as_line(value)
  return value and value > 0 and value < 1 << 32 and math.tointeger(value) or nil
end

---@param builder profkit.Builder
---@param lib table
---@param relative integer
---@return integer
local function address_in(builder, lib, relative)
  if not lib.mapping then
    local id = lib.codeId and lib.codeId:match "^%x+$"
    lib.mapping, lib.handles = { path = lib.path, build_id = id and id:lower() }, {}
  end
  local handle = lib.handles[relative] -- each thread may list it again
    or builder:address { mapping = lib.mapping, relative = relative }
  lib.handles[relative] = handle
  return handle
end

---@param lib table?
---@return boolean
local function has_path(lib)
  return lib ~= nil and (lib.path or "") ~= ""
end

---@param builder profkit.Builder
---@param tables table
---@param row number
---@return integer? frame
local function processed_frame(builder, tables, row)
  local frames, funcs, strings = tables.frameTable, tables.funcTable, tables.strings
  local func, resources = (frames.func[row + 1] or -1) + 1, tables.resourceTable
  local name, resource = strings[(funcs.name[func] or -1) + 1], (funcs.resource[func] or -1) + 1
  if not name then
    return nil
  elseif name:find "^0x%x+$" then
    local lib = tables.libs[(frames.lib[row + 1] or resources.lib[resource] or -1) + 1]
    local address = math.tointeger(frames.address[row + 1] or -1)
    if has_path(lib) and address and address >= 0 then
      return address_in(builder, lib, address)
    end
  end
  local file = funcs.fileName[func] or tables.sources.filename[(funcs.source[func] or -1) + 1]
  return builder:fn {
    name = name,
    file = strings[(file or -1) + 1] or nil,
    line = as_line(funcs.lineNumber[func]),
    column = as_line(funcs.columnNumber[func]),
    module = strings[(resources.name[resource] or -1) + 1] or nil,
  }
end

---@param location string
---@return table # a function's record
local function gecko_function(location)
  local name, module, rest = location:match "^(.*) %(in ([^()]*)%)(.*)"
  if name and (rest == "" or rest:find "^ %+ %d+$" or rest:find "^ %(.*:.*%)$") then
    return { name = name, module = module }
  end
  local start, line, column = in_script:match(location)
  local file
  if start then
    name, file = start:match "^(.*) %((.*)"
  else
    name, file, line, column = nil, whole_script:match(location)
    if file and not column and file:find " " then
      file = nil -- a label that ends in a URL with a port
    end
  end
  if not file then
    return { name = location }
  end
  return {
    name = name or ("(root scope) " .. file),
    file = file ~= "" and file or nil,
    line = as_line(line),
    column = as_line(column),
  }
end

---@param builder profkit.Builder
---@param tables table
---@param row number
---@param is_caller boolean
---@return integer? frame
local function gecko_frame(builder, tables, row, is_caller)
  local location = tables.strings[(tables.frameTable.location[row + 1] or -1) + 1]
  if not location then
    return nil
  end
  local address = location:find "^0x%x+$" and tonumber(location)
  for _, lib in ipairs(address and tables.libs or {}) do
    local start, offset = lib.start and math.tointeger(lib.start), math.tointeger(lib.offset or 0)
    if start and offset and has_path(lib) and start <= address and address < (lib["end"] or 0) then
      -- A caller's address is where it returns to, which may be in the next line or function.
      return address_in(builder, lib, address - start + offset - (is_caller and 1 or 0))
    end
  end
  return builder:fn(gecko_function(location))
end

---Gives a function from a row, from 0, to its frame's handle, or to nil if the tables lack it.
---@param builder profkit.Builder
---@param given table a thread's tables, with its `strings` and `libs`
---@return fun(row: number, is_caller: boolean?): integer?
return function(builder, given)
  local read = given.frameTable.location and gecko_frame or processed_frame
  local tables = { strings = given.strings, libs = given.libs }
  for _, name in ipairs { "frameTable", "funcTable", "resourceTable", "sources" } do
    tables[name] = setmetatable({}, {
      __index = function(columns, key) -- one that is absent is empty
        local column = given[name] and given[name][key]
        columns[key] = column and column:list() or {}
        return columns[key]
      end,
    })
  end
  return function(row, is_caller)
    local fn, line = read(builder, tables, row, is_caller), tables.frameTable.line[row + 1]
    return fn and line and builder:at(fn, as_line(line)) or fn
  end
end
