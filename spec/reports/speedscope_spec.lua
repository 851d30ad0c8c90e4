local dkjson = require "dkjson"
local exports = require "spec.support.exports"
local pk = require "profkit"

describe("the speedscope report", function()
  exports.test("speedscope", it, assert)

  it("keeps the marks of estimates", function()
    local function marks(profile)
      local copy = exports.read_back(profile, "speedscope")
      return { copy.estimated, copy.self_estimated }
    end
    assert.same({ false, false }, marks(exports.built { { { "a" }, 1 } }))
    assert.same({ true, false }, marks(exports.graph()))
    assert.same({ true, true }, marks(exports.graph():focus "=a"))
  end)

  it("writes the frames once, and a profile for each set of labels", function()
    local builder = pk.builder { metrics = { { name = "time", unit = "ms" } } }
    local main = builder:fn { name = "main", file = "a.js", line = 2, column = 5 }
    builder:stack({ main, "work" }, 1.5, { line = 3, labels = { thread = "a", pid = 1 } })
    builder:stack({ main, "work" }, 2, { line = 4, labels = { thread = "a", pid = 1 } })
    builder:stack({ main }, 4, { labels = { profile = "second" } })
    local file = dkjson.decode((builder:finish():report "speedscope"))
    local function sampled(name, stack, cost)
      return {
        type = "sampled",
        name = name,
        unit = "milliseconds",
        startValue = 0,
        endValue = cost,
        samples = { stack },
        weights = { cost },
      }
    end
    assert.equal("https://www.speedscope.app/file-format-schema.json", file["$schema"])
    assert.same(
      { { name = "main", file = "a.js", line = 2, col = 5 }, { name = "work" } },
      file.shared.frames
    )
    assert.same(
      { sampled("pid=1, thread=a", { 0, 1 }, 3.5), sampled("second", { 0 }, 4) },
      file.profiles
    )
  end)

  it("leaves out negative stacks, and says how much", function()
    local copy, warnings =
      exports.read_back(exports.built { { { "a" }, -3 }, { { "b" }, 5 } }, "speedscope")
    assert.equal(5, copy.total)
    assert.matches("sum to -3 are left out", warnings[1], 1, true)
  end)

  it("is chosen over JSON rows by the file's name", function()
    local dir <close> = require("spec.support.helper").directory()
    assert(exports.graph():write(dir:file "a.speedscope.json"))
    assert.equal("speedscope", assert(pk.load(dir:file "a.speedscope.json")).format)
  end)
end)
