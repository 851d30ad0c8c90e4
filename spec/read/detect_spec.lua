local helper = require "spec.support.helper"
local pk = require "profkit"

local function refusal(text)
  local profile, message = pk.parse(text)
  assert.is_nil(profile and profile.format, text)
  return message
end

describe("detection", function()
  it("does not take tables and logs for folded stacks", function()
    for _, text in ipairs {
      "Process, Stack, Weight\nkiln, main/mix, 12.5\nkiln, main, 12.6\n",
      "kiln, main;mix, 12.5\nkiln, main;bake, 12.6\n",
      "day;item;place\nmon;nails;shelf 4\ntue;glue;shelf 7\n",
      "name\tcalls\tms\nmix\t4\t12\nbake\t2\t7\n",
      "NAME     SIZE\nmix        12\nbake        7\n",
      "2024-05-01 10:00:01 GET /a;v=1 200\n2024-05-01 10:00:02 GET /b;v=2 404\n",
      "GET /a (X11; Linux) status 200\nPUT /b (X11; Linux) status 404\n" .. "done; 2 served\n",
      "[info] all is well\nListening on port 8080\n",
      "width: 80\nheight: 24\n",
      "width = 80\nheight = 24\n",
      "1 2\n3 4\n",
    } do
      assert.matches("not a profile in a known format", refusal(text))
    end
  end)

  it("says so if a file's lines end in CR alone", function()
    assert.matches("CR alone", refusal "desc: (none)\rcmd: a\rtime_unit: i\r")
  end)

  it("takes lines of one function each for folded stacks", function()
    local profile = assert(pk.parse "main 1\noperator new 2\nstatic int f(int, char) 4\n")
    assert.same({ "folded", 7 }, { profile.format, profile.total })
  end)

  it("refuses a file that is mostly text above the data, unless the parser is named", function()
    local log = ("compiling one more file\n"):rep(4)
    local data = { folded = "a;b 1\n", trace = '[{"ph":"X","name":"a","ts":0,"dur":0.001}]' }
    for format, text in pairs(data) do
      assert.matches("not a profile.*give %-%-parser " .. format, refusal(log .. text))
      local profile = assert(pk.parse(log .. text, { parser = format }))
      assert.equal(1, profile.total)
      assert.matches("skipped the text above.*compiling", profile.warnings[1])
    end
    assert.equal(20, pk.parse(log .. data.folded:rep(20)).total)
  end)

  it("names the formats that it does not read, and the way on", function()
    for text, expected in pairs {
      ["goroutine profile: total 4\n"] = "legacy.*pprof %-proto",
      ["heap profile: 1: 8 [2: 16] @ heap/1048576\n1: 8 [2: 16] @ 0x4011\n"] = "legacy",
      ["\4\34M\24\64\64\xc0\30\0\0\0\xf0\1memray\0\11"] = "1%.20.*memray transform",
      ['{"dhatFileVersion":2,"mode":"heap"}'] = "DHAT.*massif",
      ["61%  leaf\n 7%  hot.lua:0\n"] = "%-jp=G",
      ["100%  leaf\n"] = "%-jp=G",
      ["MOJ\3\1austin\0"] = "mojo2austin",
      ["# austin: 3.7.0\n# mode: full\n\nP7;T0:7;app.py:main:3 100,0,64\n"] = "without %-%-full",
      ["\x80\4\x95\0\1\0\0\0\0\0\0\x8c\11tracemalloc\x94\x8c\8Snapshot"] = "tracemalloc",
      ["\4\8{\14:\12versionf\0081.2"] = "stackprof %-%-stackcollapse",
      ['{"version":1.2,"mode":"cpu","samples":3,"missed_samples":0}'] = "stackprof",
      ["Weight\tSelf Weight\t\tSymbol Name\r\n4.00 ms  100.0%\t0 s\t \tmain\r\n"] = "Instruments",
      ["$ perf report\n# Samples: 2K of event 'cycles'\n#\nmain;f 12\n"] = "perf script",
      ["v8-version,11,3,244,8,-node.38,0\n"] = "%-%-cpu%-prof",
      ["# TYPE up gauge\nup 1\n"] = "Prometheus",
      ["\xfd7zXZ\0\0"] = "unpack",
    } do
      local message = refusal(text)
      assert.matches("which profkit does not read", message)
      assert.matches(expected, message)
    end
  end)

  it("lets a user's parser read one of those formats", function()
    finally(function()
      pk.parsers.ticks = nil
    end)
    pk.parsers.ticks = {
      detect = function(head)
        return head:find "^v8%-version"
      end,
      parse = function()
        return pk.builder():finish()
      end,
    }
    assert.equal("ticks", assert(pk.parse "v8-version,11\n").format)
  end)
end)

describe("loading", function()
  it("warns of an option that neither it nor the parser has", function()
    finally(function()
      pk.parsers.own = nil
    end)
    local options = { praser = "folded", name = "x" }
    assert.matches("no option 'praser'; it has: .*parser", pk.parse("a 1", options).warnings[1])
    pk.parsers.own = { parse = pk.parsers.folded.parse, options = { depth = "how deep" } }
    assert.same({}, pk.parse("a 1", { parser = "own", depth = 2 }).warnings)
  end)

  it("does not warn of a last line that its producer leaves without a newline", function()
    assert.same({}, pk.load("spec/fixtures/callgrind/yappi-repeated-ids.callgrind").warnings)
  end)

  it("warns of a file that stops within a line, once", function()
    local dir <close> = helper.directory()
    for text, count in pairs { ["a;b 1\na 12\n"] = 0, ["a;b 1\na 1"] = 1, ["a;b 1\na;"] = 1 } do
      local warnings = assert(pk.load(dir:file("cut", text))).warnings
      assert.equal(count, #warnings, text)
      assert.equal(count, select(2, table.concat(warnings):gsub("cut off", "")), text)
    end
  end)
end)
