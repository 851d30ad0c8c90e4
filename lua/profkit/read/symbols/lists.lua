--- Finds and reads the lists of symbols that stand in for a binary: the kernel's, and JIT maps.

local core = require "profkit.core"
local search = require "profkit.read.symbols.search"

local RUNNING = "/proc/kallsyms"

local lists = {}

---@param path string
---@param format "kallsyms"|"jit"
---@return profkit.core.SymbolList?
local function read(path, format)
  local file <close> = core.inspect(path) == "file" and io.open(path, "rb") or nil
  if not file then
    return nil
  end
  local is_read, list = pcall(function()
    local input <close> = core.input(file)
    return core.symbol_list(input, format)
  end)
  return is_read and list or nil
end

---@return integer # when this machine started, in seconds since 1970
local function boot_time()
  local file <close> = io.open "/proc/stat"
  return math.tointeger((file and file:read "a" or ""):match "\nbtime (%d+)") or 0
end

---Anyone may write in /tmp, and ids of processes are reused, so the map there may be another's.
---@param mapping profkit.Mapping
---@return string?
local function fault_of_shared_map(mapping)
  local kind, modified = core.inspect(mapping.path)
  local file <close> = kind == "file" and io.open(mapping.path, "rb") or nil
  local recorded = mapping.recorded
  if file and not core.is_own_file(file) then
    return "belongs to another user"
  elseif not (file and recorded) then
    return nil
  end
  local boot = boot_time()
  if modified < (mapping.started or 0) or (modified < boot and boot <= recorded) then
    return "is older than the process that was recorded"
  elseif
    mapping.started
    and modified > recorded + 1
    and not core.inspect("/proc/" .. mapping.pid)
  then
    return "is newer than the recording"
  end
end

---A JIT compiler's map, in which addresses are the process's own.
---@param mapping profkit.Mapping
---@param directory string?
---@return (fun(address: integer): string?)?
---@return string? why_not
---@return string? advice
function lists.jit(mapping, directory)
  local paths, fault = search.under(mapping.path, directory), fault_of_shared_map(mapping)
  paths[#paths + 1] = not fault and mapping.path or nil
  for _, path in ipairs(paths) do
    local list = read(path, "jit")
    if list then
      return function(address)
        return list:name(address)
      end
    end
  end
  return nil, fault or "is missing", fault and "if it is the right one, say so with --symbols /tmp"
end

---The kernel moves at each boot, and `anchor` says where one of its symbols was. Its modules move
---apart from it, so theirs are used only if it has not.
---@param mapping profkit.Mapping
---@param directory string?
---@return (fun(address: integer): string?, string?)? # gives a name, and its module if it has one
---@return string? why_not
function lists.kernel(mapping, directory)
  local paths = search.cached(mapping.build_id, directory, { "/kallsyms" })
  if directory then
    table.insert(paths, directory .. "/kallsyms")
  end
  if mapping.is_this_kernel ~= false then
    table.insert(paths, RUNNING)
  end
  local anchor = mapping.anchor --[[@as profkit.KernelAnchor]]
  for _, path in ipairs(anchor.address ~= 0 and paths or {}) do
    local list = read(path, "kallsyms")
    local now = list and list:address(anchor.name)
    if list and path == RUNNING and mapping.is_this_kernel == nil then
      -- With nothing else to go by, it must start and end where it did.
      now = now == anchor.address and list:address "_etext" == anchor.limit and now or nil
    end
    if list and now then
      return function(address)
        local name, module = (list:name(address - anchor.address + now) or ""):match "^([^\t]+)\t?(.*)"
        if module == "" then
          return name
        elseif now == anchor.address then
          return name, module
        end
      end
    end
  end
  local is_hidden = mapping.is_this_kernel or anchor.address == 0
  return nil, is_hidden and "is hidden by the sysctl kernel.kptr_restrict" or "is of another kernel"
end

return lists
