--- Finds the files that hold a mapping's symbols, and makes sure that they are the right ones.

local core = require "profkit.core"
local outputs = require "profkit.base.outputs"
local has_calls_before = require "profkit.read.symbols.return_addresses"
local util = require "profkit.base.util"

local SYSTEM_DEBUG = "/usr/lib/debug"
local PERF_ID_DIGITS = 40 -- perf keeps no more of a build id, and used to pad a shorter one

---@class profkit.ElfFile: profkit.core.ElfFacts
---@field elf profkit.core.Elf
---@field path string
---@field is_unchecked? boolean nothing shows that it is the file that was mapped

local search = {}

---@param bytes string
---@return string
local function hex(bytes)
  return (bytes:gsub(".", function(byte)
    return ("%02x"):format(byte:byte())
  end))
end

---@param actual string
---@param recorded string
---@return boolean
local function is_same_build(actual, recorded)
  if #recorded == PERF_ID_DIGITS and actual ~= "" then
    actual = (actual .. ("0"):rep(PERF_ID_DIGITS)):sub(1, PERF_ID_DIGITS)
  end
  return actual == recorded
end

---@param path string? nil for this process's vdso
---@return profkit.ElfFile?
---@return string? why_not
local function open(path)
  if path then
    outputs.check(path)
  end
  local elf, why_not = core.open_elf(path)
  if not elf then
    return nil, why_not
  end
  local file = elf:describe() --[[@as profkit.ElfFile]]
  file.elf, file.path, file.build_id = elf, path or "[vdso]", hex(file.build_id)
  return file
end

---@param file profkit.ElfFile
function search.close(file)
  local _ <close> = file.elf
end

---The first of the files that `fault` finds nothing wrong with; or the first fault, if there is one.
---@param paths string[]
---@param fault fun(file: profkit.ElfFile): string?
---@return profkit.ElfFile?
---@return string? why_not
local function first_fitting(paths, fault)
  local first_fault = "is missing"
  for _, path in ipairs(paths) do
    local file, why_not = open(path)
    if file then
      why_not = fault(file)
      if not why_not then
        return file
      end
      search.close(file)
    end
    if first_fault == "is missing" then
      first_fault = why_not --[[@as string]]
    end
  end
  return nil, first_fault
end

---Where a file is kept by its build id: under the given directory, and in perf's cache.
---@param build_id string?
---@param directory string?
---@param suffixes string[]
---@return string[]
function search.cached(build_id, directory, suffixes)
  local paths, roots, home = {}, { directory }, os.getenv "HOME"
  if not build_id then
    return paths
  end
  table.insert(roots, os.getenv "PERF_BUILDID_DIR" or (home or "") .. "/.debug")
  table.insert(roots, SYSTEM_DEBUG)
  if directory then
    table.insert(roots, directory .. SYSTEM_DEBUG)
  end
  for _, root in ipairs(roots) do
    local stem = ("%s/.build-id/%s/%s"):format(root, build_id:sub(1, 2), build_id:sub(3))
    for _, suffix in ipairs(suffixes) do
      table.insert(paths, stem .. suffix)
    end
  end
  return paths
end

---@param list string[]
---@param more string[]
---@return string[]
local function append(list, more)
  return table.move(more, 1, #more, #list + 1, list)
end

---The directory may be the root of another system, or just hold the file.
---@param path string
---@param directory string?
---@return string[]
function search.under(path, directory)
  return directory and { directory .. "/" .. path, directory .. "/" .. path:match "[^/]*$" } or {}
end

---With no build id to go by, the file must be the very one that was mapped.
---@param file profkit.ElfFile
---@param mapping profkit.Mapping
---@return boolean
local function has_changed(file, mapping)
  local generation = file.generation ~= 0 and mapping.generation
  return (mapping.inode ~= nil and mapping.inode ~= file.inode)
    or (generation and generation ~= file.generation)
    or (mapping.recorded ~= nil and file.modified > mapping.recorded)
    or (mapping.returns ~= nil and not has_calls_before(file.path, mapping.returns))
end

---perf reads a file's build id when the recording ends. If the file was written between its mapping
---and then, that is the id of a build which was not the one mapped.
---@param mapping profkit.Mapping
---@return boolean
local function was_overwritten(mapping)
  local file = mapping.mapped and open(mapping.path)
  if not file then
    return false
  end
  search.close(file)
  return mapping.mapped < file.modified
    and file.modified <= mapping.recorded
    and (not mapping.build_id or is_same_build(file.build_id, mapping.build_id))
end

---@param mapping profkit.Mapping
---@return profkit.ElfFile?
local function own_vdso(mapping)
  local file = mapping.path == "[vdso]" and open(nil) or nil
  if file and mapping.build_id and is_same_build(file.build_id, mapping.build_id) then
    return file
  end
  return not mapping.build_id and mapping.is_this_kernel and file or nil
end

---The program or library itself.
---@param mapping profkit.Mapping
---@param directory string?
---@return profkit.ElfFile?
---@return string? why_not
---@return string? advice
function search.binary(mapping, directory)
  local vdso = own_vdso(mapping)
  if vdso then
    return vdso
  elseif was_overwritten(mapping) then
    return nil, "was written again while it was recorded", "record with --buildid-mmap"
  end
  local paths = search.under(mapping.path, directory)
  local is_given = util.set(paths)
  table.insert(paths, mapping.path)
  append(paths, search.cached(mapping.build_id, directory, { "/elf", "/vdso" }))
  return first_fitting(paths, function(file)
    if not file.has_code and file.has_dwarf then
      return "is only debug information"
    elseif mapping.build_id then
      return not is_same_build(file.build_id, mapping.build_id) and "has another build id" or nil
    end
    local is_changed = has_changed(file, mapping)
    if is_changed and not is_given[file.path] then
      return "may have changed since the recording, which has no build id for it"
    end
    file.is_unchecked = not mapping.inode or is_changed
  end)
end

---The file that a binary's debug information was moved to.
---@param binary profkit.ElfFile
---@param mapping profkit.Mapping
---@param directory string?
---@return profkit.ElfFile?
function search.debug_file(binary, mapping, directory)
  local build_id = binary.build_id ~= "" and binary.build_id or nil
  local paths = search.cached(build_id, directory, { ".debug", "/debug" })
  local name, checksum = (binary.debug_link or ""):match "^([^\0/]+)\0+(....)$"
  for _, path in ipairs(name and { binary.path, mapping.path } or {}) do
    local home = path:match "^(.*)/" or "."
    append(paths, { home .. "/" .. name, home .. "/.debug/" .. name })
    append(paths, { SYSTEM_DEBUG .. home .. "/" .. name })
    append(paths, search.under(SYSTEM_DEBUG .. home .. "/" .. name, directory))
  end
  append(paths, search.under(mapping.path .. ".debug", directory))
  append(paths, { mapping.path }) -- the binary may be a stripped copy of it
  return (
    first_fitting(paths, function(file)
      if not (file.has_dwarf or file.has_symbol_table and not binary.has_symbol_table) then
        return "adds nothing"
      elseif build_id then
        return file.build_id ~= build_id and "has another build id" or nil
      elseif not checksum or file.elf:checksum() ~= ("I4"):unpack(checksum) then
        return "has another checksum"
      end
    end)
  )
end

---The file that dwz moved what several debug files share to.
---@param debug_file profkit.ElfFile
---@param directory string?
---@return profkit.ElfFile?
function search.supplement(debug_file, directory)
  local path, id = debug_file.supplement_link:match "^([^\0]+)\0(.+)$"
  if not path then
    return nil
  elseif not path:find "^/" then
    local _, _, real_path = core.inspect(debug_file.path)
    path = ((real_path or ""):match "^(.*/)" or "") .. path
  end
  local paths = append(search.under(path, directory), { path })
  append(paths, search.cached(hex(id), directory, { ".debug" }))
  return (
    first_fitting(paths, function(file)
      return (file.build_id ~= hex(id) or file.supplement_link) and "is another file" or nil
    end)
  )
end

return search
