-- jemalloc's heap profiles. After each stack come its figures for all threads, then for each.
--
--     heap_v2/524288
--       t*: 28: 56637 [0: 0]
--     @ 0x7f2c41 0x4011d6
--       t*: 13: 6688 [0: 0]
--       t0: 13: 6688 [0: 0]

local pk = require "profkit"

local HEADER = "heap_v2/(%d+)"
local DEPTH_LIMIT = 128

---@type profkit.Parser
local jemalloc = { about = "jemalloc's heap profiles, with the binaries that they name" }

function jemalloc.detect(head)
  return pk.text.has_line(head:sub(1, 4096), "heap_v2/%d+%s+t%*:")
end

function jemalloc.parse(input, options)
  local heap = require "profkit.parsers.shared.heap"
  input:skip_to(function(line)
    return line:find("^" .. HEADER)
  end)
  local digits = (input:line() or ""):match(HEADER) or input:fail "expected heap_v2/ and a number"
  local interval = heap.interval(digits)
  local builder <close> = heap.builder(input, interval)
  local stacks = require("profkit.parsers.shared.mapped_stacks").new(input, builder, DEPTH_LIMIT)
  local addresses
  for line in input:lines() do
    local thread, figures = line:match "^%s*t([%d*]+):(.*)"
    local cost = thread and heap.figures(figures, interval)
    if heap.is_end(line) then
      break
    elseif cost and thread == "*" and addresses then
      stacks:add(addresses, cost)
      addresses = nil
    elseif not cost and line:find "%S" and not line:find "^%s*f:" then -- f: is a live object's age
      addresses = heap.addresses(line)
      if not addresses then
        input:reject(line, "a stack (@ 0x...) or its figures (t*: ...)", builder)
      end
    end
  end
  stacks:read_maps()
  return stacks:finish(options, heap.is_allocator)
end

return jemalloc
