local exports = require "spec.support.exports"
local helper = require "spec.support.helper"
local pk = require "profkit"

local function saved(profile)
  return exports.read_back(profile, "pprof")
end

local function samples(profile)
  local list = {}
  for sample in profile:samples { order = "stack", frames = true, costs = true } do
    sample.node, list[#list + 1] = nil, sample
  end
  return list
end

describe("the pprof report", function()
  exports.test("pprof", it, assert)

  it("keeps every metric, function, line, label and call count", function()
    local builder = pk.builder {
      metrics = {
        { name = "time", unit = "us", kind = "sampled", period = 2.5 },
        { name = "calls", unit = "bytes" },
        { name = "odd\n name", unit = "s" },
      },
    }
    local main = builder:fn { name = "main", file = "a.lua", line = 3, module = "app" }
    local one =
      builder:fn { name = "?", file = "a.lua", line = 4, column = 1, module = "app", parent = main }
    local other = builder:fn { name = "?", file = "a.lua", line = 4, column = 9 }
    local labels =
      { tid = 12, size = "64 bytes", zero = 0, empty = "", padded = "007", big = ("9"):rep(20) }
    builder:stack({ main }, 0, { calls = 1 })
    builder:stack({ main, one }, { 1, -2, 3 }, { calls = 4, line = 5, labels = labels })
    builder:stack({ main, other }, { 6, 7, 8 }, { line = 9, file = "inline.h" })
    local profile = assert(builder:finish { metric = "calls" })
    local copy, warnings = saved(profile)
    assert.same(samples(profile), samples(copy))
    assert.same({ profile.metrics, "calls", {} }, { copy.metrics, copy.metric, warnings })
  end)

  it("keeps names byte for byte", function()
    local profile = exports.built { { exports.ODD_NAMES, 1 } }
    assert.same(samples(profile), samples((saved(profile))))
  end)

  it("keeps what was estimated, and what was flat, marked so", function()
    local whole, filtered = saved(exports.graph()), saved(exports.graph():focus "=a")
    assert.same({ true, false }, { whole.estimated, whole.self_estimated })
    assert.same({ true, true }, { filtered.estimated, filtered.self_estimated })
    assert.is_true(saved(whole).estimated)
    assert.is_false(saved(helper.stacks { a = 1 }).estimated)
    assert.equal("flat", saved(exports.graph():rewrite { flatten = true }).shape)
  end)

  it("writes fractions of time in nanoseconds, which merge with the originals", function()
    local profile = exports.built(
      { { { "a" }, 0.25 }, { { "b" }, 2 } },
      { name = "t", unit = "ms", period = 0.25 }
    )
    local copy = saved(profile)
    assert.same({ "ns", 250000 }, { copy.unit, copy.metrics[1].period })
    assert.same({ a = 500000, b = 4000000 }, helper.folded(assert(pk.merge { copy, profile })))
  end)

  it("rounds fractional counts so that the total and each function's cost are kept", function()
    local stacks = {}
    for i = 1, 200 do
      stacks[i] = { { "caller" .. i, i % 2 == 0 and "even" or "odd" }, i % 2 == 0 and 0.4 or 0.6 }
    end
    local copy, warnings = saved(exports.built(stacks))
    local costs = helper.by_name(copy:functions(), "self")
    assert.same({ 100, 40, 60 }, { copy.total, costs.even, costs.odd })
    assert.matches("rounded", warnings[1])
  end)

  it("refuses costs beyond 64 bits, and leaves no file", function()
    local dir <close> = helper.directory()
    local written, problem = exports.built({ { { "a" }, 1e30 } }):write(dir:file "a.pprof")
    assert.is_nil(written)
    assert.matches("do not fit in 64 bits", problem)
    assert.equal("", (helper.shell("ls " .. dir.path)))
  end)

  it("saves a partial merge that merges again", function()
    local dir <close> = helper.directory()
    local run = "spec/fixtures/pprof/run-%d.pb.gz"
    local part = dir:file "part.pb.gz"
    assert.same({ "", "", 0 }, { helper.profkit(run:format(1), run:format(2), "-o", part) })
    assert.equal(0, (select(3, helper.shell("gzip -t " .. part))))
    local staged = assert(pk.merge({ part, run:format(3) }, { needs = { "lines" } }))
    local direct =
      assert(pk.merge({ run:format(1), run:format(2), run:format(3) }, { needs = { "lines" } }))
    assert.same(direct.metrics, staged.metrics)
    local function sorted(profile)
      local list = {}
      for sample in profile:samples { frames = true, lines = true, costs = true } do
        local names = {}
        for i, fn in ipairs(sample.frames) do
          names[i] = pk.identity(fn) .. (sample.lines[i] or "")
        end
        table.insert(list, table.concat(names) .. pk.json.encode { sample.costs, sample.labels })
      end
      table.sort(list)
      return list
    end
    assert.same(sorted(direct), sorted(staged))
  end)
end)

describe("pk.system.gzip", function()
  it("writes what gzip reads, even if it does not compress", function()
    math.randomseed(3)
    local words, zipped = {}, {}
    for i = 1, 30000 do
      words[i] = ("j"):pack(math.random(0))
    end
    local content = table.concat(words)
    pk.system.gzip(function(piece)
      zipped[#zipped + 1] = piece
    end, function(sink)
      for _ = 1, 10 do -- enough for several threads
        sink(content)
      end
      sink "end"
    end)
    local dir <close> = helper.directory()
    assert.is_true(
      content:rep(10) .. "end"
        == helper.shell("gzip -dc " .. dir:file("a.gz", table.concat(zipped)))
    )
  end)
end)
