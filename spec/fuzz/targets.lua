--- What must hold for any bytes at all, by target. Each function raises if it does not.
--- The seeds of a target are in spec/fixtures/TARGET.

local helper = require "spec.support.helper"
local pk = require "profkit"

local targets = {}

local function check_message(message)
  local own_words = message:gsub("'.*'", ""):gsub("targets%.lua:%d+", "")
  assert(
    not own_words:find "%.lua:%d"
      and not own_words:find "attempt to"
      and not own_words:find "bad argument",
    message
  )
end

local function check_profile(p)
  local sum, size = 0.0, 0.0
  for _, row in ipairs(p:functions()) do
    sum, size = sum + row.self, size + math.abs(row.self + 0.0)
  end
  for sample in p:samples() do
    size = size + math.abs(sample.cost + 0.0)
  end
  assert(math.abs(sum - p.total) <= size * 1e-9, "self costs do not add up to the total")
  assert(utf8.len(p:report("top", { as = "json", limit = 3 })))
  assert(
    math.abs(p:outline({ threshold = 20 }).total[0] + 0.0 - p.total) <= size * 1e-9,
    "stacks do not add up to the total"
  )
  return p.shape == "flat" or p:callers("", { limit = 1 })
end

local function parses(name)
  return function(bytes)
    local p, message =
      pk.parse(bytes, { parser = name, name = "input", symbols = "spec/fixtures/elf" })
    if p then
      check_profile(p)
    else
      assert(message:find "^input:", message)
      check_message(message)
    end
  end
end

for name, parser in pairs(pk.parsers) do
  local parse = parses(name)
  targets[name] = function(bytes)
    parser.detect(bytes)
    parse(bytes)
  end
end

--- The bytes as a .profkit file whose sizes and checksums are right, so that changes reach its tables.
--- A section that zstd does not unpack is taken as it is.
local function resealed(bytes)
  local core = require("profkit.core").saved
  local pieces, at = { "\x89profkit\r\n\x1a\n\1\0\0\0" }, 17
  local checksum = core.checksum(pieces[1], 0)
  while at + 15 <= #bytes do
    local size, stored_size = ("<I2xxxxxxI2"):unpack(bytes, at)
    local stored = bytes:sub(at + 16, at + 15 + stored_size)
    local is_packed, unpacked = pcall(core.decompress, stored, size)
    local section = is_packed and unpacked or stored
    section = ("<i8s8"):pack(#section, section)
    checksum = core.checksum(section, checksum)
    pieces[#pieces + 1], at = section .. ("<I4"):pack(checksum), at + 20 + stored_size
  end
  return table.concat(pieces)
end

-- stylua: ignore
local USES = {
  function(p) return p:report "info" .. p:report "summary" end,
  function(p) return p:between("20%..70%"):report "top" end,
  function(p) return p:report("timeline", { buckets = 4 }) end,
  function(p) return p:report("phases", { limit = 2 }) end,
  function(p) return p:report "latency" .. p:report "slowest" end,
  function(p) return p:hide("=b"):fold_recursion():report "tree" end,
  function(p) return p:focus("=b"):fold_closures():report "folded" end,
  function(p) return p:group("file"):report "callgrind" end,
  function(p) return p:where_label("k=v"):report "speedscope" end,
  function(p) return p:split("k"):report "pprof" end,
  function(p) return p:report "labels" .. p:report "calltree" end,
  function(p) return p:line_costs "" and p:report "dot" end,
  function(p) return assert(pk.merge { p, p }):report "top" end,
  function(p) return assert(pk.diff(p, p:scale(2))):rows() end,
  function(p) return p:use(p.metrics[#p.metrics].name):report("timeline", { by = "k", buckets = 4 }) end,
}

function targets.profkit(bytes)
  parses "profkit"(bytes)
  local whole = resealed(bytes)
  for _, needs in ipairs { {}, false } do
    local p, message = pk.parse(whole, { name = "input", parser = "profkit", needs = needs or nil })
    if not p then
      return check_message(message)
    end
    check_profile(p)
    assert(pk.parse(p:report "profkit"))
    for _, use in ipairs(needs and {} or USES) do
      local done, problem = pcall(use, p)
      if not done then
        check_message(problem)
      end
    end
  end
end

--- A damaged binary, asked about each address of the code of spec/fixtures/elf/tiny.
function targets.elf(bytes)
  local mapping = { path = helper.write(os.tmpname(), bytes) }
  local builder = pk.builder()
  for offset = 0x100, 0x160, 3 do
    builder:stack({ builder:address { mapping = mapping, offset = offset } }, 1)
  end
  local symbolizer <close> = pk.symbolizer()
  symbolizer:_unwind_rule { mapping = mapping, offset = 0x131 }
  local p = builder:finish():symbolize()
  os.remove(mapping.path)
  check_profile(p)
end

function targets.tags(bytes)
  local file <close> = io.tmpfile()
  assert(file:write(bytes):seek "set")
  local p = helper.stacks { ["main;hash.isra.0"] = 1, ["main;copy"] = 2 }
  local located, problem = pcall(p.locate, p, file, { ignore_suffixes = true })
  return located and check_profile(problem) and problem:tree() or check_message(problem)
end

--- Operations on columns, picked by the cells themselves. Bad lengths, places and sums may raise.
-- stylua: ignore
local OPERATIONS = {
  function(a, b) return a + b end,
  function(a, b) return a * b - a end,
  function(a, b) return a / b end,
  function(a, b) return a:fill(b) end,
  function(a, b) return a:gather(b) end,
  function(a, b) return a:find(b) end,
  function(a, b) return select(2, a:group(b)) end,
  function(a, b) return (b:max() or 0) < 99 and a:spread(b) or a end,
  function(a, b) return pk.column { a, b, false } end,
  function(a, b) return a:slice(b[1] or 1, b[2]) end,
  function(a, b) return a:differences(b:sum()) end,
  function(a) return a:sums() end,
  function(a) return a:gather(a:order()) end,
  function(a) return select(2, a:distinct()) end,
  function(a) return a:where() end,
  function(a) return a:map(function(cell) return cell > 1 and cell // 2 end) end,
  function(a, b, builder) return builder:tree(a, b) or a end,
  function(a, b, builder) return builder:stacks(a, b, "leaf first") end,
}

local function add_columns(builder, a, b)
  for _, name in ipairs { "f", "g", "h" } do
    builder:node(nil, name)
  end
  local choices = a
  for place = 1, math.min(#choices, 6) do
    local operate =
      OPERATIONS[math.floor(math.abs(choices[place] or 0) % #OPERATIONS) % #OPERATIONS + 1]
    local done, result = pcall(operate, a, b, builder)
    if done then
      a, b = result, a
    else
      check_message(result)
    end
  end
  local done, problem = pcall(builder.samples, builder, { node = a, time = b, line = b, cost = 1 })
  return done or check_message(problem)
end

local function scan_json(input, b)
  local json <close> = input:scan_json(b)
  local options =
    { numbers = { "a", "b", "c[]", "d[].a", 1, "[]" }, keep = { "k" }, required = { "a" } }
  function options.read(kept)
    return type(kept) == "table"
      and kept.k == 1
      and function()
        local text = json:record({ d = true }).d
        local inner <close> = json:scan { text or "[]", "[1]" }
        return inner:columns { numbers = { "a" } }
      end
  end
  function options.repair(value)
    return type(value) == "string" and #value or nil
  end
  for key in json:members() do
    options.tree, options.numbers[7] =
      key == "tree" and "in" or nil, key == "keys" and "(key)" or nil
    if key == "column" then
      local column = json:column()
      add_columns(b, column, column:order())
    elseif key == "value" then
      json:value()
    else
      for _, first, second, list in json:blocks(options) do
        add_columns(b, first, second)
        add_columns(b, list.values, list.places)
      end
    end
  end
  json:finish()
end

local function scan_lines(input, b)
  local function read(line)
    return line ~= "" and #line or nil
  end
  for lengths in input:scan_lines(read) do
    add_columns(b, lengths, lengths:order())
  end
end

local function scan_numbers(input, b)
  local function is_even(number)
    return number % 2 == 0
  end
  local letters = { ["+"] = 1, ["1"] = 2, f = is_even }
  for tags, numbers in input:scan_numbers { letters = letters, other = tonumber } do
    add_columns(b, tags, numbers)
  end
end

local function scan_joined(input, b)
  input:scan_joined(b, {
    separator = ",",
    comment = "%",
    frame = function(text)
      return (#text + (text:byte(-1) or 0)) % 3 > 0 and b:fn { name = text } or nil
    end,
    other = function()
      input:line()
    end,
  })
end

--- Scanners, with answers that no built-in parser would give. The first byte picks one. The other
--- scanners are fuzzed through their parsers.
local scanning = {
  parse = function(input)
    local b <close> = pk.builder { metrics = { { name = "a" }, { name = "b" } } }
    local scan = ({ ["{"] = scan_json, ["="] = scan_lines, ["+"] = scan_numbers })[input:peek(1)]
      or scan_joined
    scan(input, b)
    return b:finish()
  end,
}

function targets.scanners(bytes)
  pk.parsers.scanning = scanning
  local done, problem = pcall(parses "scanning", bytes)
  pk.parsers.scanning = nil
  assert(done, problem)
end

return targets
