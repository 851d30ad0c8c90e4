--- pk.symbolizer: names the addresses in programs and libraries, and says which it could not.

local Binary = require "profkit.read.symbols.binary"
local addresses = require "profkit.model.addresses"
local core = require "profkit.core"
local declared = require "profkit.base.options"
local demangle = require "profkit.read.symbols.demangle"
local is_negligible = require "profkit.base.is_negligible"
local lists = require "profkit.read.symbols.lists"
local text = require "profkit.base.text"
local units = require "profkit.base.units"
local util = require "profkit.base.util"

---@class profkit.SymbolOptions
---@field symbols? string a directory to look in first
---@field no_debug_info? boolean use only symbol tables
---@field needs? profkit.Needs without "lines", those of the innermost frames are not looked up

---@class profkit.SourceFrame
---@field fn profkit.Function
---@field line? integer
---@field file? string

---What was found for one mapping: a binary, a list of names, or neither.
---@class profkit.SymbolSource
---@field mapping profkit.Mapping
---@field binary? profkit.Binary
---@field name_at? fun(address: integer): string?, string?
---@field why_not? string
---@field advice? string if not the usual
---@field has_gaps? boolean it had no name for some address
---@field is_other_build? boolean its code did not fit the profile's addresses

---@class profkit.Symbolizer
---@field private options profkit.SymbolOptions
---@field private sources profkit.SymbolSource[]
---@field private unnamed table<string, true> the functions that were named after their starts
---@field private by_mapping table<profkit.Mapping|string, profkit.SymbolSource>
local Symbolizer = { __name = "profkit.Symbolizer", _has_libdw = core.open_elf ~= nil }
Symbolizer.__index = Symbolizer

local OPTIONS = { symbols = { argument = "DIR" }, no_debug_info = {}, needs = { many = true } }
local MAX_WARNINGS = 8
local NOTABLE_SHARE = 0.01
local UNCHECKED =
  "the profile has no build id for %s, so its names are right only if %s is the same build"
local NO_DEBUG_INFO =
  "the debug information of %s %s, so files, lines and inlined calls are missing"
local UNNAMED = "%s %s, so frames with %s of the self cost%s have no name; %s"
local ADVICE = {
  binary = "give a directory that has it with --symbols DIR",
  stripped = "install its debug symbols, or give their directory with --symbols DIR",
  jit = "have the runtime write it, as node --perf-basic-prof and python -X perf do",
  stale = "have the runtime write it as it runs, or after the recording",
  kernel = "give a directory that has a copy of its /proc/kallsyms with --symbols DIR",
}

---@param options profkit.SymbolOptions?
---@return profkit.Symbolizer
function Symbolizer.new(options)
  options = declared.resolve("symbolizer", OPTIONS, options)
  if options.symbols and core.inspect(options.symbols) ~= "directory" then
    error(("--symbols takes a directory, and %s is not one"):format(text.quote(options.symbols)), 0)
  end
  return setmetatable(
    { options = options, sources = {}, by_mapping = {}, unnamed = {} },
    Symbolizer
  )
end

---@private
---@param mapping profkit.Mapping
---@return profkit.SymbolSource
function Symbolizer:source(mapping)
  local source = self.by_mapping[mapping]
  if source then
    return source
  end
  local key = ("%s\0%s\0%s\0%s"):format(
    mapping.path,
    mapping.build_id,
    not mapping.build_id and mapping.inode,
    not mapping.build_id and mapping.generation
  )
  source = self.by_mapping[key]
  if not source then
    source = { mapping = mapping }
    if mapping.kind then
      source.name_at, source.why_not, source.advice =
        lists[mapping.kind](mapping, self.options.symbols)
    else
      source.binary, source.why_not, source.advice =
        Binary.open(mapping, util.merged({ symbols = mapping.symbols }, self.options))
    end
    table.insert(self.sources, source)
  end
  self.by_mapping[mapping], self.by_mapping[key] = source, source
  return source
end

---The function at an address and those inlined there, outermost first; nil if that is not known.
---Their names are still mangled: see `finish`.
---@param place profkit.Address
---@return profkit.SourceFrame[]?
---@return profkit.SourceFrame[]? stand_in for a function with no symbol, as in [libz.so.1+0x4f20]
function Symbolizer:frames(place)
  local source, frames = self:source(place.mapping), nil
  if source.binary and not source.is_other_build then
    local address = source.binary:address(place)
    frames = address and source.binary:frames(address)
    local unnamed = address and not frames and source.binary:unnamed_frames(address)
    if unnamed then
      source.has_gaps, self.unnamed[unnamed[1].fn.name] = true, true
      return nil, unnamed
    end
  elseif source.name_at and place.offset then
    local name, module = source.name_at(place.offset)
    frames = name and { { fn = { name = name, module = module or place.mapping.path } } }
  end
  source.has_gaps = source.has_gaps or not frames
  return frames
end

---The readable form of each of some names that is a mangled one of C++ or Rust.
---@param names string[]
---@return table<string, string>
function Symbolizer:demangle(names) -- luacheck: ignore self
  return require "profkit.read.symbols.demangled"(names) or {}
end

---The instruction that holds each address, which is one table however often it is met. Where a
---binary or objdump is missing, it has no text and a warning says why.
---@param places profkit.Address[]
---@return profkit.Instruction[]
---@return string[] warnings
function Symbolizer:disassemble(places)
  return require "profkit.read.symbols.disassembly"(places, function(mapping)
    return self:source(mapping)
  end)
end

---For the scanner of perf.data: how to find the caller at an address; true for by frame pointer,
---which the code of JIT compilers keeps. V8's built-in functions are such code, in its binary.
---@param place profkit.Address
---@param is_for_chain boolean? the rule is to tell whether the code keeps a frame pointer
---@return string|boolean|nil
function Symbolizer:_unwind_rule(place, is_for_chain)
  local mapping, binary = place.mapping, self:source(place.mapping).binary
  local address = binary and binary:address(place)
  local rule = binary and address and binary:unwind_rule(address, is_for_chain)
  if rule or mapping.kind == "jit" or mapping.is_generated then
    return rule or true
  end
  local frames = self:frames(place)
  return frames and frames[1].fn.name:find "^Builtins_" ~= nil
end

---By module, the cost of what has no name: the function "[unknown]", or an address.
---@param profile profkit.Profile
---@param unnamed table<string, true>
---@param figure "self"|"total"
---@return table<string, number>
local function unnamed_costs(profile, unnamed, figure)
  local costs = {}
  for _, row in ipairs(profile:functions()) do
    if row.module and (row.name == "[unknown]" or unnamed[row.name] or profile:address_of(row)) then
      costs[row.module] = (costs[row.module] or 0.0) + (row[figure] or row.self)
    end
  end
  return costs
end

---@param source profkit.SymbolSource
---@param is_notable boolean
---@return string? fault
---@return string? advice
local function fault_of(source, is_notable)
  if source.why_not then
    local advice = Symbolizer._has_libdw and ADVICE.binary
      or "install libdw's headers, and build it again"
    return source.why_not, source.advice or ADVICE[source.mapping.kind] or advice
  elseif is_notable and source.binary then
    return "lacks symbols", ADVICE.stripped
  elseif is_notable and source.mapping.kind == "jit" then
    return "lacks some compiled code", ADVICE.stale
  end
end

---@private
---@param profile profkit.Profile
---@return string[]
function Symbolizer:warnings(profile)
  local found, seen, costs = {}, {}, nil
  local totals = util.memo(function(metric)
    return unnamed_costs(profile:use(metric), self.unnamed, "total")
  end)
  local function matters(path)
    for _, metric in ipairs(profile.metrics) do
      local total = totals(metric.name)[path]
      if
        total
        and total ~= 0
        and not is_negligible(total / profile:use(metric.name).percent_base)
      then
        return true
      end
    end
    return totals(profile.metric)[path] == nil -- its frames cannot be told, so neither can their share
  end
  local function add(cost, message, path, ...)
    message = message:format(text.printable(path), ...)
    table.insert(found, { cost = cost, order = #found, message = message })
  end
  for _, source in ipairs(self.sources) do
    local path, binary = source.mapping.path, source.binary
    if binary and binary.file.is_unchecked then
      add(0, UNCHECKED, path, text.printable(binary.file.path))
    end
    if binary and binary:fault() then
      add(0, NO_DEBUG_INFO, path, binary:fault())
    end
    if source.has_gaps and not seen[path] then
      costs = costs or unnamed_costs(profile, self.unnamed, "self")
      local cost = math.abs(costs[path] or 0)
      local fault, advice = fault_of(source, cost > NOTABLE_SHARE * math.abs(profile.percent_base))
      if fault and (not is_negligible(cost / profile.percent_base) or matters(path)) then
        local metric = #profile.metrics > 1 and " in " .. text.printable(profile.metric) or ""
        add(cost, UNNAMED, path, fault, units.percent(cost, profile.percent_base), metric, advice)
        seen[path] = true
      end
    end
  end
  table.sort(found, function(a, b)
    return a.cost > b.cost or (a.cost == b.cost and a.order < b.order)
  end)
  local warnings = util.map(table.move(found, 1, MAX_WARNINGS, 1, {}), function(warning)
    return warning.message
  end)
  if #found > MAX_WARNINGS then
    local rest = text.plural(#found - MAX_WARNINGS, "cheaper file")
    table.insert(warnings, ("there are more such warnings, about %s"):format(rest))
  end
  return warnings
end

---Ends the work on a profile that was made of these frames: demangles its names, and warns of each
---file that was missing, changed or stripped, with its share of the cost.
---@param profile profkit.Profile
---@return profkit.Profile
function Symbolizer:finish(profile)
  local warnings = self:warnings(profile)
  self:__close()
  local earlier = util.filter(profile.warnings, function(warning)
    return warning ~= addresses.HINT
  end)
  profile = profile:_with { warnings = earlier }
  for _, warning in ipairs(warnings) do
    profile = profile:with_warning(warning)
  end
  return demangle(profile)
end

---Closes the files at once.
function Symbolizer:__close()
  for _, source in ipairs(self.sources) do
    if source.binary then
      source.binary:close()
    end
  end
  self.sources, self.by_mapping = {}, {}
end

return Symbolizer
