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

--- scan_joined, with answers that no built-in parser would give, picked by the text itself. The
--- other scanners are fuzzed through their parsers.
local scanning = {
  parse = function(input)
    local b <close> = pk.builder { metrics = { { name = "a" }, { name = "b" } } }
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
