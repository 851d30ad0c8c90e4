--- A program or library, with its debug information: says what is at an address in it.

local core = require "profkit.core"
local needs = require "profkit.base.needs"
local search = require "profkit.read.symbols.search"
local util = require "profkit.base.util"

local ENTRY_CODE_BYTES = 128

---@class profkit.Binary
---@field file profkit.ElfFile
---@field debug_file? profkit.ElfFile
---@field supplement? profkit.ElfFile
---@field is_generated? boolean
---@field private finds_lines? boolean
---@field private module string
---@field private dwarf? profkit.core.Elf
---@field private dwarf_fault? string
---@field private symbols table<integer, profkit.Function> by start
---@field private inlined table<integer, profkit.Function> by the key of their scopes
---@field private scopes table<integer, profkit.SourceFrame[]>
---@field private unnamed table<integer, profkit.SourceFrame[]> by start
---@field private paths_in fun(directory: string): fun(file: string): string
local Binary = {}
Binary.__index = Binary

---Units spell the path of one header in different ways, which would make it several files.
---@param path string
---@return string
local function normalized(path)
  local parts = {}
  for part in path:gmatch "[^/]+" do
    if part == ".." and parts[1] and parts[#parts] ~= ".." then
      parts[#parts] = nil
    elseif part ~= "." then
      table.insert(parts, part)
    end
  end
  return (path:match "^/" or "") .. table.concat(parts, "/")
end

---Gives a function that makes the path of a file that a unit in this directory names.
---@param directory string
---@return fun(file: string): string
local function paths_in(directory)
  return util.memo(function(file)
    local is_relative = directory:find "^/" and not file:find "^/"
    return normalized(is_relative and directory .. "/" .. file or file)
  end)
end

---@private
---@param directory string?
function Binary:read_dwarf(directory)
  local file = self.file.has_dwarf and self.file or self.debug_file
  if not (file and file.has_dwarf) then
    return
  end
  self.supplement = file.supplement_link and search.supplement(file, directory)
  if file.supplement_link and not self.supplement then
    self.dwarf_fault = "needs a file that is missing (.gnu_debugaltlink)"
  elseif file.elf:read_dwarf(self.supplement and self.supplement.elf) then
    self.dwarf = file.elf
  else
    self.dwarf_fault = "is damaged, or compressed in a way that this libdw cannot read"
  end
end

---@param mapping profkit.Mapping
---@param options profkit.SymbolOptions
---@return profkit.Binary?
---@return string? why_not
---@return string? advice
function Binary.open(mapping, options)
  if not core.open_elf then
    return nil, "cannot be read, as profkit was built without libdw"
  end
  local file, why_not, advice = search.binary(mapping, options.symbols)
  if not file then
    return nil, why_not, advice
  end
  local binary = setmetatable({
    file = file,
    module = mapping.path,
    is_generated = mapping.is_generated,
    finds_lines = needs.set(options.needs).call_lines,
    symbols = {},
    inlined = {},
    scopes = {},
    unnamed = {},
    paths_in = util.memo(paths_in),
  }, Binary)
  if not (file.has_dwarf and file.has_symbol_table) then
    binary.debug_file = search.debug_file(file, mapping, options.symbols)
  end
  if not options.no_debug_info then
    binary:read_dwarf(options.symbols)
  end
  return binary
end

---@private
---@param directory string?
---@param file string?
---@return string?
function Binary:path(directory, file)
  return file and self.paths_in(directory or "")(file)
end

---@private
---@param scope integer?
---@param name string? its symbol's, which tells the copies and parts of a function apart
---@return profkit.Function?
function Binary:define(scope, name)
  if not scope then
    return name and { name = name, module = self.module } or nil
  end
  local own_name, directory, file, line = self.dwarf:definition(scope)
  name = name or own_name or "[unknown]"
  return { name = name, file = self:path(directory, file), line = line, module = self.module }
end

---@private
---@param address integer
---@return integer? start
---@return string? name
---@return integer? limit
function Binary:symbol(address)
  if self.debug_file then
    local start, name, limit = self.debug_file.elf:symbol(address)
    if start then
      return start, name, limit
    end
  end
  return self.file.elf:symbol(address)
end

---Where the function at an address starts, and the address after its last.
---@param address integer
---@return integer? start
---@return integer? limit
function Binary:bounds(address)
  local start, _, limit = self:symbol(address)
  if start then
    return start, limit
  end
  return self.file.elf:unwind_bounds(address)
end

---The start and the name of the function at an address, with or without a symbol.
---@param address integer
---@return integer? start
---@return string? name
function Binary:function_at(address)
  local start, name = self:symbol(address)
  local unnamed = not start and self:unnamed_frames(address)
  if unnamed then
    return self:bounds(address), unnamed[1].fn.name
  end
  return start, name
end

---The frames of code that has no symbol, which is named after the start of its function.
---@param address integer
---@return profkit.SourceFrame[]? # nil if the unwind tables do not have it either
function Binary:unnamed_frames(address)
  local start = self.file.elf:unwind_bounds(address)
  if start and not self.unnamed[start] then
    local name = ("[%s+0x%x]"):format(self.module:match "([^/%[%]]*)%]?$", start)
    self.unnamed[start] = { { fn = { name = name, module = self.module } } }
  end
  return self.unnamed[start]
end

---@private
---@param address integer
---@param scope integer?
---@return profkit.Function?
function Binary:outer_function(address, scope)
  local start, name = self:symbol(address)
  if not start then
    return self:define(scope)
  end
  self.symbols[start] = self.symbols[start] or self:define(scope, name)
  return self.symbols[start]
end

---The address that its symbols would give to a place in it.
---@param place profkit.Address
---@return integer?
function Binary:address(place)
  if place.virtual then
    return place.virtual
  elseif place.relative then
    return self.file.load_base + place.relative
  end
  return self.file.elf:address(place.offset)
end

---The frames of a scope, but for the line of the innermost.
---@private
---@param address integer
---@param scope integer?
---@return profkit.SourceFrame[]?
function Binary:scope_frames(address, scope)
  local frames, line, file = {}, nil, nil
  while scope do
    local key, caller, call_directory, call_file, call_line = self.dwarf:scope(scope)
    if not caller then
      break
    end
    self.inlined[key] = self.inlined[key] or util.merged(self:define(scope), { inlined = true })
    table.insert(frames, 1, { fn = self.inlined[key], line = line, file = file })
    scope, line, file = caller, call_line, self:path(call_directory, call_file)
  end
  local fn = self:outer_function(address, scope)
  table.insert(frames, 1, { fn = fn, line = line, file = file })
  return fn and frames
end

---The function at an address and those inlined there, outermost first. They must not be changed.
---@param address integer
---@return profkit.SourceFrame[]?
function Binary:frames(address)
  local scope = self.dwarf and self.dwarf:scope_at(address)
  local frames = self.scopes[scope]
  -- One scope may be in two symbols, such as f and f.cold.
  if not frames or frames[1].fn ~= self.symbols[self:symbol(address)] then
    frames = self:scope_frames(address, scope)
    if scope then
      self.scopes[scope] = frames
    end
  end
  if not (frames and self.dwarf) or not self.finds_lines then
    return frames
  end
  local directory, file, line = self.dwarf:line_at(address)
  local located = table.move(frames, 1, #frames, 1, {})
  located[#frames] = { fn = frames[#frames].fn, line = line, file = self:path(directory, file) }
  return located
end

---How to find the caller of the code at an address, for the scanner of perf.data.
---@param address integer
---@param is_for_chain boolean? leave out .debug_frame, where Go does not tell of its frame pointers
---@return string?
function Binary:unwind_rule(address, is_for_chain)
  local rule = self.file.elf:unwind_rule(address)
  local file = self.file.has_debug_frame and self.file or self.debug_file
  if not rule and file and file.has_debug_frame and not is_for_chain then
    rule = file.elf:unwind_rule(address, true)
  end
  -- The loader's first instructions have no rule, and no caller either.
  local entry = self.is_generated and 0 or self.file.entry
  if not rule and entry ~= 0 and math.ult(address - entry, ENTRY_CODE_BYTES) then
    return core.outermost_rule
  end
  return rule
end

---What is wrong with its debug information, as far as that has been read.
---@return string?
function Binary:fault()
  return self.dwarf and self.dwarf:is_damaged() and "is damaged" or self.dwarf_fault
end

function Binary:close()
  for _, part in ipairs { "file", "debug_file", "supplement" } do
    if self[part] then
      search.close(self[part])
    end
  end
end

return Binary
