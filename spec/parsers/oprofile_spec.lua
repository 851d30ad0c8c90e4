local helper = require "spec.support.helper"
local parsing = require "spec.support.parsing"
local pk = require "profkit"

local edited, figures = parsing.edited, parsing.figures

local function fixture(name)
  return parsing.fixture("oprofile/" .. name .. ".opreport")
end

local function read(text)
  return parsing.clean("oprofile", text)
end

local function refusal(text)
  return parsing.refusal("oprofile", text)
end

local COUNTED = "Counted CLK events (Clocks) with a unit mask of 0x00 (No unit mask) count 1000\n"

local DETAILS = COUNTED
  .. [[
vma      samples  %        linenr info                 image name               symbol name
00401000 30       75.0000  sum.c:10                    calc                     sum
  00401004 18       60.0000  sum.c:11
  00401008 7        23.3333  vec.h:3
  0040100c 5        16.6667  sum.c:11
00402000 10       25.0000  (no location information)   libc.so.6                memcpy
  00402010 10       100.000  (no location information)
]]

describe("the oprofile parser", function()
  it("warns of a cut in the last name", function()
    local profile =
      assert(pk.parse "samples  %        symbol name\n3        75.0000  mix\n1        25.0000  ba")
    assert.matches("cut off", profile.warnings[1])
  end)

  it("is not detected in another tool's table of samples", function()
    assert.is_falsy(pk.parsers.oprofile.detect "samples  %  site\n3  75.0  Lyon\n")
  end)

  it("makes a metric of each event", function()
    local profile = read(fixture "two-events")
    assert.same(
      { "flat", "CPU_CLK_UNHALTED", 200000 },
      { profile.shape, profile.metric, profile.total }
    )
    assert.equal("sampled", profile.metrics[2].kind)
    assert.same({
      ["Matrix::mul(Matrix const&) const"] = { 40, "solver" },
      ["operator new(unsigned long)"] = { 0, "solver" },
      memset = { 900, "libc-2.17.so" },
      clear_page_c = { 60, "vmlinux" },
    }, figures(profile:use("LLC_MISSES"):functions(), "self", "module"))
  end)

  it("keeps apart one event counted with two unit masks", function()
    local profile = read(edited(fixture "two-events", "LLC_MISSES", "CPU_CLK_UNHALTED"))
    assert.equal(1000, profile:use("CPU_CLK_UNHALTED:6000:0x41").total)
  end)

  it("adds the columns of processors, and keeps them as labels", function()
    local profile = read(fixture "calc-per-cpu")
    assert.equal(1, #profile.metrics)
    assert.same({ ["0"] = 2708, ["1"] = 1059 }, parsing.costs_by(profile, "cpu"))
  end)

  it("takes hundreds of threads", function()
    local heading = { COUNTED }
    for tid = 1, 500 do
      heading[tid + 1] = "Processes with a thread ID of " .. tid .. "\n"
    end
    local titles, row = ("samples  %        "):rep(500), ("2        100.000  "):rep(500)
    local profile = read(table.concat(heading) .. titles .. "symbol name\n" .. row .. "main\n")
    assert.same({ 1000, 500 }, { profile.total, #profile:labels().tid })
    assert.same(profile:labels().tid, profile:labels().thread)
  end)

  it("tells static functions apart by their files", function()
    local files = {}
    for _, row in ipairs(read(fixture "calc-linenr"):functions()) do
      if row.name == "hash" or row.name == "_int_free" then
        files[row.file] = { row.self, row.line }
      end
    end
    assert.same(
      { ["parse.c"] = { 319, 4 }, ["table.c"] = { 284, 4 }, ["malloc.c"] = { 432 } },
      files
    )
  end)

  it("reads names that hold spaces or overflow their columns", function()
    local profile = read [[
Profiling through timer interrupt
samples  %        image name               app name                 symbol name
5        50.0000  my lib.so                My App                   f(int, int)
3        30.0000  anon (tgid:26 range:0xb50e8000-0xb5ae8000) java                     (no symbols)
2        20.0000  vmlinux-debug-2.6.24-16-generic java                     schedule
]]
    assert.equal("samples", profile.metric)
    assert.same({
      ["f(int, int)"] = "my lib.so",
      ["(no symbols)"] = "anon (tgid:26 range:0xb50e8000-0xb5ae8000)",
      schedule = "vmlinux-debug-2.6.24-16-generic",
    }, figures(profile:functions(), "module"))
    assert.same({ ["My App"] = 5, java = 5 }, parsing.costs_by(profile, "app"))
  end)

  it("does not go by widths once the padding has been squeezed out", function()
    local profile = read "samples % image name symbol name\n5 100.000 calc f(int, long a)\n"
    assert.same({ ["f(int, long a)"] = "calc" }, figures(profile:functions(), "module"))
  end)

  it("passes over addresses and running sums", function()
    local profile = read [[
vma      samples  cum. samples  %        cum. %     symbol name
0000617a 6        6             60.0000  60.0000    add
00006b82 4        10            40.0000  100.000    dec
]]
    assert.same({ add = 6, dec = 4 }, figures(profile:functions(), "self"))
  end)

  it("puts the samples of --details on their lines, once", function()
    local profile = read(DETAILS)
    assert.same({ sum = 30, memcpy = 10 }, figures(profile:functions(), "self"))
    assert.same({ ["sum.c:11"] = 23, ["vec.h:3"] = 7, none = 10 }, parsing.costs_by(profile))
    assert.matches("^x:5: .*no more samples", refusal(edited(DETAILS, " 7  ", " 70 ")))
  end)

  describe("on a call graph", function()
    local PUSH = "Ring<unsigned long>::push(unsigned long const&, int)"
    local text = fixture "callgraph-self-rows"

    it("counts each row and each call once", function()
      local profile = read(text)
      assert.same(
        { memcpy = { 600, 600, false }, [PUSH] = { 350, 850, false }, main = { 50, 1000, false } },
        figures(profile:functions(), "self", "total", "calls")
      )
      assert.same({ main = 100, [PUSH] = 500 }, figures(profile:callers "memcpy", "total"))
    end)

    it(
      "keeps the calls from a symbol that a threshold hid, and says that some is missing",
      function()
        local profile = assert(pk.parse(text:match "^(.*\n)50 "))
        assert.same({ main = 100, [PUSH] = 500 }, figures(profile:callers "memcpy", "total"))
        assert.matches("about 5%% of the samples are in no row", profile.warnings[1])
      end
    )
  end)

  it("passes on a warning of lost samples", function()
    local profile = assert(pk.parse("WARNING: Lost samples detected! See operf.log.\n" .. DETAILS))
    assert.matches("lost some samples", profile.warnings[1])
  end)

  it("says how to list symbols when given the summary by image", function()
    local _, message =
      pk.parse(COUNTED .. "  samples|      %|\n------------------\n 5 100.000 calc\n")
    assert.matches("opreport -l", message, 1, true)
  end)

  it("names the line of a row that does not fit", function()
    assert.matches(
      "^x:6: expected a row",
      refusal(edited(fixture "two-events", "49000 ", "49,000 "))
    )
    assert.matches(
      "^x:4: expected a column",
      refusal(COUNTED:rep(3) .. "samples  %  symbol name\n")
    )
  end)

  it("is the command's too", function()
    local output =
      helper.profkit("spec/fixtures/oprofile/two-events.opreport", "--metric", "LLC_MISSES")
    assert.matches("900 +90.0%% +memset", output)
  end)

  for _, name in ipairs { "two-events", "callgraph-self-rows" } do
    it("reads " .. name .. " however it was saved", function()
      parsing.check_saved_forms("oprofile", fixture(name), name == "two-events")
    end)

    it("notices wherever " .. name .. " is cut off", function()
      parsing.check_cuts("oprofile", fixture(name), parsing.always)
    end)
  end
end)
