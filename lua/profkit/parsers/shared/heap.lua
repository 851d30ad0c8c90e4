--- What the heap profiles of jemalloc and gperftools share: their figures, and their allocators.

local pk = require "profkit"

local heap = {}

-- stylua: ignore
local ENTRY_POINTS = {
  malloc = true, calloc = true, realloc = true, memalign = true, posix_memalign = true,
  aligned_alloc = true, valloc = true, pvalloc = true, mallocx = true, rallocx = true, xallocx = true,
  new = true, newarray = true, new_nothrow = true, newarray_nothrow = true,
}

---Whether a function, whose name is still mangled, is one that programs get memory from.
---@param fn profkit.Function
---@return boolean
function heap.is_allocator(fn)
  if fn.name:find "^0x" then
    local library = (fn.module or ""):match "/lib(%a+)[^/]*$"
    return library == "jemalloc" or library == "tcmalloc"
  end
  local name = fn.name:match "^je_(.*)" or fn.name:match "^_rjem_(.*)" or fn.name:match "^tc_(.*)"
  return ENTRY_POINTS[name or fn.name] ~= nil or fn.name:find "^_Zn[wa][jm]" ~= nil -- operator new and new[]
end

---@param interval integer? the mean number of bytes between samples, if not all were counted
---@return profkit.Builder
function heap.builder(interval)
  local kind = interval and "sampled" or "exact"
  return pk.builder {
    metrics = {
      { name = "inuse_space", unit = "bytes", kind = kind, period = interval },
      { name = "inuse_objects", kind = kind },
      { name = "alloc_space", unit = "bytes", kind = kind, period = interval },
      { name = "alloc_objects", kind = kind },
    },
  }
end

---An object of `size` bytes is sampled with a chance of 1 - exp(-size / interval).
---@param objects number
---@param bytes number
---@param interval integer?
---@return number bytes
---@return number objects
local function unsampled(objects, bytes, interval)
  if not interval or objects == 0 or bytes == 0 then
    return bytes, objects
  end
  local chance = 1 - math.exp(-bytes / objects / interval)
  return math.floor(bytes / chance + 0.5), math.floor(objects / chance + 0.5)
end

---Reads `objects: bytes [objects: bytes]`, which are those in use and those ever allocated.
---@param text string
---@param interval integer?
---@return number[]? cost
---@return string? rest
function heap.figures(text, interval)
  local a, b, c, d, after = text:match "^%s*(%d+):%s*(%d+)%s*%[%s*(%d+):%s*(%d+)%s*%]()"
  if not a then
    return nil
  end
  local cost = { unsampled(tonumber(a) or 0, tonumber(b) or 0, interval) }
  cost[3], cost[4] = unsampled(tonumber(c) or 0, tonumber(d) or 0, interval)
  return cost, text:sub(after)
end

---Reads `@ 0x4011d6 0x401203`. They are return addresses, so one less is within the call.
---@param text string
---@return integer[]?
function heap.addresses(text)
  local list = text:match "^%s*@(.*)"
  if not list then
    return nil
  end
  local addresses = {}
  for word in list:gmatch "%S+" do
    local digits = word:match "^0x(%x+)$"
    if not digits then
      return nil
    end
    table.insert(addresses, tonumber(digits, 16) - 1)
  end
  return addresses
end

---@param line string
---@return boolean
function heap.is_end(line)
  return line:find "^%s*MAPPED_LIBRARIES:" ~= nil
end

---@param digits string?
---@return integer? # nil if every allocation was counted
function heap.interval(digits)
  local interval = math.tointeger(tonumber(digits or "0"))
  return interval and interval > 1 and interval or nil
end

return heap
