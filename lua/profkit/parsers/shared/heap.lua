--- What the heap profiles of jemalloc and gperftools share: their figures, and their allocators.

local heap = {}

---The entry points, and what they end by jumping to: then they are on no stack themselves.
-- stylua: ignore
local IS_ALLOCATOR = {
  malloc = true, calloc = true, realloc = true, memalign = true, posix_memalign = true,
  aligned_alloc = true, valloc = true, pvalloc = true, mallocx = true, rallocx = true, xallocx = true,
  malloc_default = true, do_rallocx = true, do_realloc_nonnull_zero = true, imalloc = true,
  imalloc_body = true, imalloc_fastpath = true, irallocx_prof = true, ixallocx_prof = true,
  prof_alloc_prep = true, prof_tctx_create = true, prof_backtrace = true, prof_backtrace_impl = true,
}
local PREFIXES = { "^_rjem_", "^je_", "^tc_", "^__libc_" }
local OPERATOR_NEW = "^_Zn[wa][jm]"
-- stylua: ignore
local PATTERNS = {
  OPERATOR_NEW, "^_Z13fallback_implILb", "^_Z7newImplILb", "^_ZL9handleOOM", -- jemalloc's
  "^tc_new$", "^tc_newarray$", "^tc_new%a*_aligned", "^tc_new%a*_nothrow$", "^tc_malloc_skip_new_handler$",
  "^_ZN8tcmalloc", "^_ZN12_GLOBAL__N_1%d+do_malloc_pagesEPN8tcmalloc", "^_ZL%d+DoSampledAllocation",
  "__rust_alloc$", "__rust_alloc_zeroed$", "__rust_realloc$",
}

---Whether a function, whose name is still mangled, is part of the allocator. The name of an inlined
---one may lack its type, as Rust's `new` and `realloc` do, and then says nothing.
---@param fn profkit.Function
---@param is_inlined boolean
---@return boolean
function heap.is_allocator(fn, is_inlined)
  local library = (fn.module or ""):match "/lib(%a+)[^/]*$"
  if library == "jemalloc" or library == "tcmalloc" then
    return true
  elseif is_inlined then
    return fn.name:find(OPERATOR_NEW) ~= nil
  end
  local name = fn.name:match "^[^.@]*" -- without the suffix of a clone or a version
  for _, pattern in ipairs(PATTERNS) do
    if name:find(pattern) then
      return true
    end
  end
  for _, prefix in ipairs(PREFIXES) do
    name = name:gsub(prefix, "")
  end
  return IS_ALLOCATOR[name] ~= nil
end

---@param input profkit.Input
---@param interval integer? the mean number of bytes between samples, if not all were counted
---@return profkit.Builder
function heap.builder(input, interval)
  local kind = interval and "sampled" or "exact"
  return input:builder {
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
