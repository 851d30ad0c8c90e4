--- Functions that are only an address so far. A profile remembers where each is, by its name and
--- module, until the filter symbolize names it.

local text = require "profkit.base.text"
local util = require "profkit.base.util"

---A file that was mapped. With no build id, the four fields after it show whether it has changed.
---@class profkit.Mapping
---@field path string
---@field build_id? string in hexadecimal
---@field inode? integer
---@field generation? integer of the inode
---@field recorded? integer when the profile was written, in seconds since 1970
---@field returns? integer[] offsets in it that calls returned to
---@field symbols? string a directory to look for it in first, unless the symbolizer has one
---@field kind? "jit"|"kernel" for perf.data alone, as are the rest: its symbols are in a list
---@field mapped? integer it was mapped no later than this, in seconds since 1970
---@field is_generated? boolean it is a JIT compiler's code, which `perf inject` made a file of
---@field pid? integer the process of a JIT compiler's map
---@field started? integer that began while it was recorded, and no earlier than this
---@field is_this_kernel? boolean it was recorded on the kernel that is running
---@field anchor? profkit.KernelAnchor

---Where one of the kernel's symbols was, and where its code ended.
---@alias profkit.KernelAnchor { name: string, address: integer, limit: integer }

---@class profkit.Address
---@field mapping profkit.Mapping
---@field offset? integer in the file
---@field relative? integer instead: from the address that the file's first segment was loaded at
---@field virtual? integer instead: as the file's own symbols have it
---@field symbols? string see `instructions.entry`
---@field name? string what to call it until it is symbolized, if not that number

---By function; false where one function stands for different places.
---@alias profkit.Addresses table<string, profkit.Address|false>

local addresses = {}

---A profile with addresses has this warning until a symbolizer has tried them.
addresses.HINT = "some functions are only addresses, which --symbolize names from the binaries"

---The ways to count an address, of which it has one.
addresses.FIELDS = { "offset", "relative", "virtual" }

---FNV-1a, for text that must be told from other text and not be kept.
---@param bytes string
---@return integer
function addresses.hash(bytes)
  local hash = 0xcbf29ce484222325
  for i = 1, #bytes do
    hash = (hash ~ bytes:byte(i)) * 0x100000001b3
  end
  return hash
end

---@param fn { name: string, module?: string }
---@return string
function addresses.key(fn)
  return (fn.module or "") .. "\0" .. fn.name
end

---@param a profkit.Address
---@param b profkit.Address
---@return boolean
local function is_same(a, b)
  return a.offset == b.offset
    and a.relative == b.relative
    and a.mapping.build_id == b.mapping.build_id
    and (a.mapping.build_id ~= nil or a.mapping.inode == b.mapping.inode)
end

---@param known profkit.Addresses
---@param key string
---@param address profkit.Address|false
function addresses.remember(known, key, address)
  local other = known[key]
  if other == nil then
    known[key] = address
  elseif not (other and address and is_same(other, address)) then
    known[key] = false
  elseif (address.mapping.recorded or math.huge) < (other.mapping.recorded or math.huge) then
    known[key] = address -- the file must be unchanged since the earliest recording
  end
end

local checked_id -- the last build id, which most addresses share

---Raises unless what a parser gave is an address.
---@param given profkit.Address
---@return profkit.Address
function addresses.check(given)
  if
    type(given) ~= "table"
    or type(given.mapping) ~= "table"
    or type(given.mapping.path) ~= "string"
  then
    util.raise 'an address is a table such as { mapping = { path = "/bin/sh" }, offset = 0x4f20 }'
  end
  local mapping = given.mapping
  local number, id = given.offset or given.relative or given.virtual, mapping.build_id
  local has_several = given.offset and given.relative
    or given.virtual and (given.offset or given.relative)
  if math.type(number) ~= "integer" or has_several then
    util.raise "an address has a whole number as either its offset or its relative, or is virtual"
  elseif
    id ~= nil
    and id ~= checked_id
    and not (type(id) == "string" and id:find "^[0-9a-f]+$")
  then
    util.raise("a build id is in lower-case hexadecimal, unlike %s", text.quote(id))
  end
  checked_id = id
  return given
end

---Appends the four fields of an address to a list, and gives the name of its function.
---@param list any[]
---@param given profkit.Address
---@return string
function addresses.append(list, given)
  if addresses.check(given).virtual then
    util.raise "only an instruction's address may be virtual"
  end
  local name, last = given.name or ("0x%x"):format(given.offset or given.relative), #list
  list[last + 1], list[last + 2] = name, given.mapping
  list[last + 3], list[last + 4] = given.offset or false, given.relative or false
  return name
end

---The addresses of such a list. Few commands ask for them, so the table is filled when first used.
---@param list any[]
---@param others profkit.Addresses
---@return profkit.Addresses
function addresses.by_function(list, others)
  local function fill(known)
    setmetatable(known, nil)
    for key, address in pairs(others) do
      known[key] = address
    end
    for i = 1, #list, 4 do
      local name, mapping, offset, relative = table.unpack(list, i, i + 3)
      local address = { mapping = mapping, offset = offset or nil, relative = relative or nil }
      addresses.remember(known, addresses.key { name = name, module = mapping.path }, address)
    end
    return known
  end
  return setmetatable({}, {
    __index = function(known, key)
      return fill(known)[key]
    end,
    __pairs = function(known)
      return pairs(fill(known))
    end,
  })
end

return addresses
