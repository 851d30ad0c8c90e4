--- Finds the instruction at each of some addresses, among those of its function.

local demangled = require "profkit.read.symbols.demangled"
local objdump = require "profkit.read.symbols.objdump"
local text = require "profkit.base.text"

---An address with no function around it is shown alone. No instruction is longer than this.
local LONGEST_INSTRUCTION = 16
local MAX_WARNINGS = 8
local TARGET = "^([^<]-)%f[%x](%x+) <([^>+]*)([^>]*)>$" -- as in `call 1040 <_Z4hashi+0x10>`

---@class profkit.Instruction: profkit.Address
---@field text? string its disassembly
---@field code? profkit.Instruction[] all the instructions of its function, in order

---@param code profkit.CodeRange
---@param address integer
---@return table? # the last instruction that starts no later
local function holding(code, address)
  local low, high = 0, #code
  while low < high do
    local middle = (low + high + 1) // 2
    if math.ult(address, code[middle].virtual) then
      high = middle - 1
    else
      low = middle
    end
  end
  return code[low]
end

---@param binary profkit.Binary
---@param addresses integer[]
---@return profkit.CodeRange[] ranges
---@return table<integer, profkit.CodeRange> by_address
local function ranges_around(binary, addresses)
  local ranges, by_start, by_address = {}, {}, {}
  for _, address in ipairs(addresses) do
    local start, limit = binary:bounds(address)
    local key = start or address
    if not by_start[key] then
      by_start[key] =
        { start = key, limit = limit or key + LONGEST_INSTRUCTION, is_function = start ~= nil }
      table.insert(ranges, by_start[key])
    end
    by_address[address] = by_start[key]
  end
  return ranges, by_address
end

---Makes instructions of what objdump printed. It names a target after the nearest symbol that it
---has, which in a stripped file is far off, so targets get the names that the profile would have.
---@param ranges profkit.CodeRange[]
---@param source profkit.SymbolSource which has a binary
local function complete(ranges, source)
  local binary, names, targets = assert(source.binary), {}, {}
  for _, range in ipairs(ranges) do
    local code = table.move(range, 1, range.is_function and #range or 1, 1, {})
    for _, instruction in ipairs(code) do
      instruction.mapping, instruction.code = source.mapping, code
      local before, digits, name, offset = instruction.text:match(TARGET)
      if before then
        local address = tonumber(digits, 16)
        local start, own_name = binary:function_at(address)
        if start then
          name, offset = own_name, address > start and ("+0x%x"):format(address - start) or ""
        end
        instruction.text = before .. digits
        if start or offset == "" or binary.file.has_symbol_table then
          names[#names + 1], targets[instruction] = name, { name = name, offset = offset }
        end
      end
    end
  end
  local readable = demangled(names) or {}
  for instruction, target in pairs(targets) do
    local name = readable[target.name] or target.name
    instruction.text = ("%s <%s%s>"):format(instruction.text, name, target.offset)
  end
end

---@param source profkit.SymbolSource which has a binary
---@param places profkit.Address[]
---@param found table<profkit.Address, profkit.Instruction> is added to
---@return string? problem why they have no text
local function disassemble(source, places, found)
  local binary, addresses, bare = assert(source.binary), {}, {}
  for _, place in ipairs(places) do
    local address = binary:address(place)
    if address then
      addresses[#addresses + 1] = not bare[address] and address or nil
      bare[address] = bare[address] or { mapping = source.mapping, virtual = address }
      found[place] = bare[address]
    end
  end
  local ranges, range_of = ranges_around(binary, addresses)
  local problem = objdump(binary.file.path, ranges)
  if problem then
    return problem
  end
  -- An offset may be one less than a return address, and so within its call. A virtual address is
  -- exact, which is the only check on a file whose build id the profile lacks.
  for _, place in ipairs(binary.file.is_unchecked and places or {}) do
    local instruction = place.virtual and holding(range_of[place.virtual], place.virtual)
    if place.virtual and (instruction or {}).virtual ~= place.virtual then
      source.is_other_build = true
      return "it has no instructions at some of the profile's addresses, so it is another build"
    end
  end
  complete(ranges, source)
  for _, place in ipairs(places) do
    local address = found[place] and found[place].virtual
    found[place] = address and holding(range_of[address], address) or found[place]
  end
end

---@param source profkit.SymbolSource
---@param places profkit.Address[]
---@param found table<profkit.Address, profkit.Instruction> is added to
---@return string? warning
local function read(source, places, found)
  local path = text.printable(source.mapping.path)
  if not (source.binary and source.binary.file or source.mapping).path:find "^[^[]" then
    return nil -- the code of [kernel.kallsyms], [vdso] and the like is in no file
  elseif not source.binary then
    local advice = source.advice or "give a directory that has it with --symbols DIR"
    return ("%s %s, so it is not disassembled; %s"):format(path, source.why_not, advice)
  end
  local problem = disassemble(source, places, found)
  if problem then
    return ("%s is not disassembled: %s"):format(path, text.printable(problem))
  end
  local file, recorded = source.binary.file, source.mapping.recorded
  if file.is_unchecked and not (recorded and file.path == source.mapping.path) then
    local message =
      "the profile has no build id for %s, so its code is right only if %s is the same build"
    return message:format(path, text.printable(file.path))
  end
end

---@param places profkit.Address[]
---@param source_of fun(mapping: profkit.Mapping): profkit.SymbolSource
---@return profkit.Instruction[]
---@return string[] warnings
return function(places, source_of)
  local sources, places_of, found, warnings = {}, {}, {}, {}
  for _, place in ipairs(places) do
    local source = source_of(place.mapping)
    if not places_of[source] then
      sources[#sources + 1], places_of[source] = source, {}
    end
    table.insert(places_of[source], place)
  end
  for _, source in ipairs(sources) do
    local warning = read(source, places_of[source], found)
    warnings[#warnings + 1] = #warnings < MAX_WARNINGS and warning or nil
  end
  local instructions = {}
  for i, place in ipairs(places) do
    instructions[i] = found[place] or place
  end
  return instructions, warnings
end
