local exports = require "spec.support.exports"
local helper = require "spec.support.helper"
local pk = require "profkit"

describe("the folded report", function()
  exports.test("folded", it, assert)

  it("writes each stack of names once", function()
    local builder = pk.builder()
    builder:stack({ "main", builder:fn { name = "hash", file = "a.c" } }, 1, { line = 3 })
    builder:stack({ "main", builder:fn { name = "hash", file = "b.c" } }, 2, { labels = { a = 1 } })
    builder:stack({ "main" }, 4)
    assert.equal("main 4\nmain;hash 3\n", (helper.report(builder:finish(), "folded")))
  end)

  it("changes a name only where a reader would be misled, and says so", function()
    local content, warnings = helper.report(
      exports.built({ { { "#root", "thread 1", "#private", "[T; N]", "a\nb", "step 2" }, 7 } }),
      "folded"
    )
    assert.equal("\\x23root;thread 1;#private;[T: N];a\\x0ab;step_2 7\n", content)
    assert.matches("cannot hold every name.*and 3 more", warnings[1])
  end)

  it("writes fractions of time as whole nanoseconds", function()
    local content, warnings =
      helper.report(exports.built({ { { "a" }, 0.0015 } }, { name = "t", unit = "s" }), "folded")
    assert.equal("a 1500000\n", content)
    assert.matches("in ns", warnings[1])
  end)

  it("writes other fractions with no exponent", function()
    local profile = exports.built { { { "a" }, 1.5 }, { { "b" }, 2.5e-7 }, { { "c" }, 1e20 } }
    assert.equal("a 1.5\nb 0.00000025\nc 100000000000000000000\n", (profile:report "folded"))
  end)

  it("keeps negative costs, with a warning", function()
    local content, warnings = helper.report(exports.built { { { "a" }, -3 } }, "folded")
    assert.equal("a -3\n", content)
    assert.matches("negative", warnings[1])
  end)
end)
