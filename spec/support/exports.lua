--- What every export must do, and the profiles that their specs share.

local helper = require "spec.support.helper"
local pk = require "profkit"

local exports = {}

-- stylua: ignore
exports.ODD_NAMES = {
  "", " ", "a\nb", "a\r", "a;b", "#", "# note", "#private", "#<Class:A>", "\0", "\xff\xfe", "\x1f\x8b",
  "\u{feff}a", "thread 12", "1.5", "$ ls", ">", "PS C:x", '"\\', "{(", "[", "{", "H", "fn=a", "é",
}

function exports.read_back(profile, format)
  local content, warnings = helper.report(profile, format)
  local copy = assert(pk.parse(content))
  assert(copy.format == format, copy.format)
  assert(#copy.warnings == 0, copy.warnings[1])
  return copy, warnings
end

--- A profile from a list of { frames, cost, detail }.
function exports.built(stacks, metric)
  local builder = pk.builder { metrics = { metric or { name = "n" } } }
  for _, stack in ipairs(stacks) do
    builder:stack(table.unpack(stack))
  end
  return assert(builder:finish())
end

--- main calls a and b, which both call leaf: 100 in all.
function exports.graph()
  local builder = pk.builder { metrics = { { name = "n" } } }
  builder:cost("main", 10)
  builder:cost("a", 20)
  builder:cost("b", 30)
  builder:cost("leaf", 40)
  builder:call("main", "a", { total = 30, calls = 1 })
  builder:call("main", "b", { total = 60, calls = 1 })
  builder:call("a", "leaf", { total = 10, calls = 1 })
  builder:call("b", "leaf", { total = 30, calls = 3 })
  return assert(builder:finish())
end

--- Adds the tests that hold for each format to the block that calls this.
function exports.test(format, it, assert)
  it("writes a graph as estimated stacks, and says so", function()
    local copy, warnings = exports.read_back(exports.graph(), format)
    assert.same(
      { main = 10, ["main;a"] = 20, ["main;b"] = 30, ["main;a;leaf"] = 10, ["main;b;leaf"] = 30 },
      helper.folded(copy)
    )
    assert.matches("estimated", warnings[1])
  end)

  it("writes a flat profile as stacks of one frame", function()
    local builder = pk.builder()
    builder:cost("a", 3, { calls = 2 })
    local copy, warnings = exports.read_back(builder:finish(), format)
    assert.same({ a = 3 }, helper.folded(copy))
    assert.matches("only self costs", warnings[1])
  end)

  it("writes an empty profile that can be read", function()
    assert.equal(0, exports.read_back(exports.built {}, format).total)
    assert.equal(0, exports.read_back(exports.graph():focus "nothing", format).total)
  end)

  it("keeps the cost of any name, in any place", function()
    for _, name in ipairs(exports.ODD_NAMES) do
      local profile = exports.built { { { name }, 1 }, { { name, "x" }, 2 }, { { "y", name }, 4 } }
      local rows = exports.read_back(profile, format):functions()
      assert.same({ 3, 5, 7 }, { #rows, rows[1].self, rows[1].total }, name)
      assert.equal(1, exports.read_back(exports.built { { { name }, 1 } }, format).total)
    end
  end)

  it("writes a stack 100,000 deep", function()
    local frames = {}
    for level = 1, 100000 do
      frames[level] = "f" .. level % 7
    end
    local copy = exports.read_back(exports.built { { frames, 5 } }, format)
    assert.same({ [table.concat(frames, ";")] = 5 }, helper.folded(copy))
  end)

  it("keeps integers that a float would round", function()
    local cost = (1 << 60) + 1
    assert.matches(
      "^1152921504606846977$",
      tostring(exports.read_back(exports.built { { { "a" }, cost } }, format).total)
    )
  end)
end

return exports
