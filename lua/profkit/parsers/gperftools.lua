--- The profiles of gperftools. That of the heap is text, with a stack on each line:
---
---     heap profile:  3:  4096 [  5:  8192] @ heapprofile
---          2:  1024 [  4:  5120] @ 0x4011d6 0x401203
---
--- That of the CPU is machine words: a header, then a count, a depth and the addresses of each stack.

local pk = require "profkit"

local MAX_DEPTH = 1 << 16
---The least of the limits: growth stacks have 30 frames, heap samples 31 and heap profiles 32.
local CPU_DEPTH_LIMIT, HEAP_DEPTH_LIMIT = 253, 30

---The layout of a word in a CPU profile, whose first three are 0, 3 and 0.
---@param head string
---@return string?
local function word_format(head)
  for _, word in ipairs { "<i8", ">i8", "<I4", ">I4" } do
    local start = word:rep(3):pack(0, 3, 0)
    if head:sub(1, #start) == start then
      return word
    end
  end
end

---@param text string
---@return boolean
local function has_heap_header(text)
  local start = "heap profile:[%d%s:%[%]]+@ "
  return pk.text.has_line(
    text,
    start .. "heapprofile",
    start .. "heapz?_v2/%d",
    start .. "growth",
    start .. "fragmentation"
  )
end

---@param input profkit.Input
---@param word string
---@param count integer
---@return integer[]? # nil if the file stops before their end
local function read_words(input, word, count)
  local size = word:packsize()
  local bytes, words = input:read(count * size), {}
  for i = 1, #bytes // size do
    words[i] = word:unpack(bytes, (i - 1) * size + 1)
  end
  return #words == count and words or nil
end

---@param input profkit.Input
---@param options profkit.LoadOptions
---@param word string
---@return profkit.Profile?, string?
local function parse_cpu(input, options, word)
  local header = read_words(input, word, 5)
  if not header then
    return nil, input:locate "the file is cut off in its header"
  end
  local period = header[4] * 1000.0
  period = period > 0 and math.tointeger(period) or input:fail "expected a sampling period"
  local builder <close> = input:builder {
    metrics = {
      { name = "cpu", unit = "ns", kind = "sampled", period = period },
      { name = "samples", kind = "sampled", period = 1, interval = period },
    },
  }
  local stacks =
    require("profkit.parsers.shared.mapped_stacks").new(input, builder, CPU_DEPTH_LIMIT)
  for count, depth in
    function()
      return table.unpack(read_words(input, word, 2) or {})
    end
  do
    if count < 0 or count > math.maxinteger // period or depth < 0 or depth > MAX_DEPTH then
      input:fail "the file is damaged: a stack's count or depth is out of bounds"
    end
    local addresses = read_words(input, word, depth)
    if not addresses or count == 0 then -- a count of 0 ends the stacks
      break
    elseif addresses[2] and addresses[1] == addresses[2] then -- the unwinder found the leaf again
      table.remove(addresses, 1)
    end
    for i = 2, #addresses do -- return addresses: one less is within the call
      addresses[i] = addresses[i] - 1
    end
    stacks:add(addresses, { count * period, count })
  end
  stacks:read_maps()
  return stacks:finish(options)
end

---@param input profkit.Input
---@param options profkit.LoadOptions
---@return profkit.Profile?, string?
local function parse_heap(input, options)
  local heap = require "profkit.parsers.shared.heap"
  input:skip_to(has_heap_header)
  local header = input:line()
  if not header then
    return nil, input:locate "expected a CPU profile, or a line that starts with heap profile:"
  end
  local interval = heap.interval(header:match "_v2/(%d+)")
  local builder <close> = heap.builder(input, interval)
  local stacks =
    require("profkit.parsers.shared.mapped_stacks").new(input, builder, HEAP_DEPTH_LIMIT)
  for line in input:lines() do
    local cost, rest = heap.figures(line, interval)
    local addresses = rest and heap.addresses(rest)
    if heap.is_end(line) then
      break
    elseif cost and addresses and not input:is_unterminated() then
      stacks:add(addresses, cost)
    elseif line:find "%S" then
      input:reject(line, "figures and a stack, such as 2: 64 [4: 128] @ 0x4011d6", builder)
    end
  end
  stacks:read_maps()
  return stacks:finish(options, heap.is_allocator)
end

---@type profkit.Parser
local gperftools = { about = "gperftools' CPU and heap profiles, with the binaries that they name" }

function gperftools.detect(head)
  return word_format(head) ~= nil or has_heap_header(head:sub(1, 4096))
end

function gperftools.parse(input, options)
  local word = word_format(input:peek(24))
  if word then
    return parse_cpu(input, options, word)
  end
  return parse_heap(input, options)
end

return gperftools
