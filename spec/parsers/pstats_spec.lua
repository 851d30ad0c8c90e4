local helper = require "spec.support.helper"
local parsing = require "spec.support.parsing"
local pk = require "profkit"

local figures = parsing.figures

local function fixture(name)
  return parsing.fixture("pstats/" .. name .. ".pstats")
end

local function read(text)
  return parsing.clean("pstats", text)
end

local function refusal(text)
  return parsing.refusal("pstats", text)
end

local function int(value)
  return ("<c1i4"):pack("i", value)
end

local function float(value)
  return ("<c1d"):pack("g", value)
end

local function text(code, value)
  return ("<c1s4"):pack(code, value)
end

local function tuple(...)
  return ("<c1i4"):pack("(", select("#", ...)) .. table.concat { ... }
end

local KEY = tuple(text("s", "a.py"), int(1), text("s", "f"))

local function entry(calls, callers)
  return tuple(calls, calls, float(0.5), float(0.5), "{" .. (callers or "") .. "0")
end

describe("the pstats parser", function()
  it(
    "joins the lines of a function from the sampling profiler, whose counts are samples",
    function()
      local profile = read(fixture "sampling-profiler")
      assert.same(
        { main = { 0, 0.01, false }, work = { 0.01, 0.01, false } },
        figures(profile:functions(), "self", "total", "calls")
      )
      assert.same({ ["app.py:4"] = 0.006, ["app.py:5"] = 0.004 }, parsing.costs_by(profile))
      assert.same(
        { "sampled", 0.001 },
        { profile.metrics[1].kind, parsing.rounded(profile.metrics[1].period) }
      )
      assert.same({ main = 0.01 }, figures(profile:callers "=work", "total"))
    end
  )

  it("takes pyinstrument's counts of -1 for unknown", function()
    assert.same(
      { main = { 0.1, 0.5, false }, work = { 0.4, 0.4, false } },
      figures(read(fixture "unknown-counts"):functions(), "self", "total", "calls")
    )
  end)

  it("is not detected in text that starts like it", function()
    assert.is_falsy(pk.parsers.pstats.detect "{(1, 2): 3}\n")
  end)

  it("reads cProfile's figures, and counts recursion once", function()
    local profile = read(fixture "roots-recursion-same-name")
    local walk = profile:functions({ sort = "total" })[2]
    assert.same(
      { "graph", "s", 0.101 },
      { profile.shape, profile.unit, parsing.rounded(profile.total) }
    )
    assert.same(
      { walk = { "shop/app.py", 1, 0.04, 0.07, 4, 1, false } },
      figures({ walk }, "file", "line", "self", "total", "calls", "primitive_calls", "estimated")
    )
  end)

  it("knows that a caller's counts are the other way round", function()
    assert.same(
      { walk = { 3, 1, 0.03 }, on_request = { 1, 1, 0.01 } },
      figures(
        read(fixture "roots-recursion-same-name"):callers "walk",
        "calls",
        "primitive_calls",
        "self"
      )
    )
  end)

  it("keeps namesakes apart, and gives built-ins no file", function()
    local files = {}
    for _, row in ipairs(read(fixture "roots-recursion-same-name"):functions()) do
      if row.name == "load" or row.name:find "disable" then
        files[row.file or "none"] = row.self
      end
    end
    assert.same({ ["shop/cart.py"] = 0.03, ["shop/stock.py"] = 0.024, none = 0 }, files)
  end)

  it("shares time by the bare counts of the profile module", function()
    local profile = read(fixture "pure-python-profiler")
    assert.same({ 0.081, false }, figures(profile:functions(), "total", "estimated").send)
    assert.same(
      { send = { 3, 0.06, true }, main = { 1, 0.02, true } },
      figures(profile:callers "render", "calls", "total", "estimated")
    )
  end)

  it("reads Python 2's interned strings and wide integers", function()
    local again = ("<c1i4"):pack("R", 0)
    local profile = read(table.concat {
      "{",
      tuple(text("t", "a.py"), int(1), text("s", "f")),
      entry(("<c1i8"):pack("I", 1 << 40)),
      tuple(again, int(2), text("s", "g")),
      entry(("<c1i4I2I2I2"):pack("l", 3, 5, 0, 4)),
      "0",
    })
    assert.same(
      { f = { "a.py", 1 << 40 }, g = { "a.py", (4 << 30) + 5 } },
      figures(profile:functions(), "file", "calls")
    )
  end)

  it("reads a dump of nothing, and one that is gzipped", function()
    assert.equal(0, read("{0").total)
    assert.near(0.104, read(helper.gzip(fixture "pure-python-profiler")).total, 1e-9)
  end)

  it("says what a pickle is", function()
    assert.matches("pickle", select(2, pk.parse(fixture "line-profiler-pickle")))
  end)

  it("names the byte of a fault", function()
    assert.matches(
      "^x: byte 1: expected %(file, line, name%)",
      refusal("{" .. int(1) .. entry(int(1)) .. "0")
    )
    assert.matches("^x: byte 1: expected %(calls", refusal("{" .. KEY .. int(1) .. "0"))
    assert.matches(
      "^x: byte 1: expected a caller's count",
      refusal("{" .. KEY .. entry(int(1), KEY .. "N") .. "0")
    )
    assert.matches("^x: byte 1: expected a reference", refusal "{r\9\0\0\0")
    assert.matches("^x: byte 2: expected the end", refusal "{0junk")
  end)

  it("refuses anything but a number as a count or a time", function()
    for _, wrong in ipairs { tuple(), tuple(int(7)), "N", text("s", "1") } do
      for place = 1, 4 do
        local fields = { int(1), int(1), float(0.5), float(0.5) }
        fields[place] = wrong
        local a, b, c, d = table.unpack(fields)
        assert.matches("^x: byte %d+: ", refusal("{" .. KEY .. tuple(a, b, c, d, "{0") .. "0"))
        assert.matches(
          "^x: byte %d+: ",
          refusal("{" .. KEY .. entry(int(1), KEY .. tuple(a, b, c, d)) .. "0")
        )
      end
    end
  end)

  it("refuses a huge length or deep nesting at once", function()
    assert.matches("limit of 64 MiB", refusal "{s\xff\xff\xff\x7f")
    assert.matches("runs past its end", refusal "{s\xff\xff\0\0")
    assert.matches("cut off", refusal "{(\xff\xff\xff\x7f")
    assert.matches("limit of 200", refusal("{" .. (")\1"):rep(1000000)))
  end)

  it("refuses a dump that is cut off anywhere", function()
    local data = fixture "roots-recursion-same-name"
    for size = 1, #data - 1 do
      assert.matches("^x: byte %d+: the file is cut off", refusal(data:sub(1, size)))
    end
  end)
end)
