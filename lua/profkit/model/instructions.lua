--- The instruction where a sample's cost fell is a short string of the store: a prefix, which is a
--- hash of its mapping and says how the address is counted, and then the address. So it means the
--- same in every profile. The mappings are among the profile's addresses, by path and prefix.
---
--- Each byte is a digit of six bits from 0x80 up, lowest first. In UTF-8 such a byte starts no
--- character, so no text is a part of these strings, and `replace_text` leaves them alone.

local addresses = require "profkit.model.addresses"
local util = require "profkit.base.util"

local instructions = {}

local HASH_DIGITS, ZERO = 7, 0x80
local PREFIX = ("[\x80-\xbf]"):rep(HASH_DIGITS) .. "[\x80-\x82]"
local KEY = "^(.*)\0(" .. PREFIX .. ")$"

---@param mapping profkit.Mapping
---@param field "offset"|"relative"|"virtual" of its addresses
---@return string
function instructions.prefix(mapping, field)
  local build = mapping.build_id or ("%s %s"):format(mapping.inode, mapping.generation)
  local hash, digits = addresses.hash(build .. " " .. mapping.path), {}
  for i = 1, HASH_DIGITS do
    digits[i] = ZERO + (hash >> (64 - 6 * i) & 63)
  end
  for i, known in ipairs(addresses.FIELDS) do
    digits[HASH_DIGITS + 1] = known == field and ZERO + i - 1 or digits[HASH_DIGITS + 1]
  end
  return string.char(table.unpack(digits))
end

---What a profile remembers of a mapping. The path is only in the key, where `replace_text` finds it,
---and the user's directory of symbols is outside the mapping, so that no file is saved with it.
---@param prefix string
---@param mapping profkit.Mapping
---@return string key
---@return profkit.Address
function instructions.entry(prefix, mapping)
  local key = addresses.key { name = prefix, module = mapping.path }
  local kept = util.merged(mapping, { path = "" })
  kept.symbols = nil
  return key, { mapping = kept, offset = 0, symbols = mapping.symbols }
end

---@param known profkit.Addresses?
---@return table<string, profkit.Mapping> by prefix
local function mappings_of(known)
  local mappings = {}
  for key, address in pairs(known or {}) do
    local path, prefix = key:match(KEY)
    local other = mappings[prefix]
    if path and address and not (other and other.path < path) then
      mappings[prefix] = util.merged(address.mapping, { path = path, symbols = address.symbols })
    end
  end
  return mappings
end

---The addresses that a store's instructions stand for, by id, each made when it is first read. The
---core has checked their form. One whose mapping is not known is in a file with no path.
---@param store profkit.core.Store
---@param known profkit.Addresses?
---@return table<integer, profkit.Address>
function instructions.decoder(store, known)
  local mappings = mappings_of(known)
  return setmetatable({}, {
    __index = function(decoded, id)
      local digits, number = assert(store:string_at(id)), 0
      local prefix = digits:sub(1, HASH_DIGITS + 1)
      for i = #digits, #prefix + 1, -1 do
        number = number << 6 | digits:byte(i) - ZERO
      end
      mappings[prefix] = mappings[prefix] or { path = "" }
      local field = addresses.FIELDS[prefix:byte(-1) - ZERO + 1]
      decoded[id] = { mapping = mappings[prefix], [field] = number }
      return decoded[id]
    end,
  })
end

return instructions
