local parsing = require "spec.support.parsing"
local pk = require "profkit"

local edited, figures = parsing.edited, parsing.figures

local function fixture(name)
  return parsing.fixture("callgrind/" .. name .. ".callgrind")
end

local function read(text)
  return parsing.clean("callgrind", text)
end

local function refusal(text)
  return parsing.refusal("callgrind", text)
end

local XDEBUG_2 = [[
version: 1
creator: xdebug 2.5.5 (PHP 7.0.33)
cmd: /srv/index.php
part: 1
positions: line

events: Time Memory

fl=(1) php:internal
fn=(1) php::usleep
3 900 -64

fl=(2) /srv/index.php
fn=(2) {main}

summary: 1000 400

1 100 464
cfl=(1)
cfn=(1)
calls=1 0 0
3 900 -64

]]

describe("the callgrind parser", function()
  it("reads positions, jumps and omitted costs", function()
    local profile = read(fixture "instr-jumps-inline")
    assert.same({ "graph", "Ir", 9 }, { profile.shape, profile.metric, #profile.metrics })
    assert.same({
      main = { 17, 1187, false, "/home/dev/blur/main.cc" },
      ["blur_row(int*, int)"] = { 570, 1170, 3, "/home/dev/blur/row.cc" },
      ["(anonymous namespace)::clamp(int)"] = { 600, 600, 60, "/home/dev/blur/row.cc" },
    }, figures(profile:functions(), "self", "total", "calls", "file"))
    assert.same({ 300, 92 }, { profile:use("Dr").total, profile:use("Dw").total })
  end)

  it("follows relative lines into inlined files, but not into calls or jumps", function()
    assert.same({
      ["main.cc:20"] = 4,
      ["main.cc:21"] = 3,
      ["main.cc:23"] = 10,
      ["row.cc:8"] = 9,
      ["pixel.h:3"] = 300,
      ["pixel.h:4"] = 60,
      ["row.cc:12"] = 201,
      ["row.cc:30"] = 600,
    }, parsing.costs_by(read((fixture("instr-jumps-inline"):gsub("/home/dev/blur/", "")))))
  end)

  it("takes the row after calls=0 for inclusive cost, and the count for unknown", function()
    assert.same({
      ["main.main"] = { 5, 100, false },
      ["main.(*Index).Add"] = { 25, 85, false },
      ["main.tokenize"] = { 70, 70, false },
    }, figures(read(fixture "pprof-export-zero-calls"):functions(), "self", "total", "calls"))
  end)

  it("scales Xdebug 3's ticks, and counts a call to itself once", function()
    local profile = read(fixture "xdebug3-recursion")
    assert.same({ "ns", 50000400000 }, { profile.unit, profile.total })
    assert.same(
      { 80000, 50000200000, 2 },
      figures(profile:functions(), "self", "total", "calls")["Tree->walk"]
    )
  end)

  it("reads Xdebug 2, with its summary inside {main} and memory that is freed", function()
    local profile = read(XDEBUG_2)
    local memory = profile:use "Memory"
    assert.same({ "us", 1000, "bytes" }, { profile.unit, profile.total, memory.unit })
    assert.same(
      { ["{main}"] = { 464, 400 }, ["php::usleep"] = { -64, -64 } },
      figures(memory:functions(), "self", "total")
    )
  end)

  it("starts ids afresh for an appended run", function()
    local rule = "\n==== NEW PROFILING FILE ==============================================\n"
    local profile = read(rule .. XDEBUG_2 .. rule .. edited(XDEBUG_2, "usleep", "fread"))
    assert.same(
      { ["{main}"] = 200, ["php::usleep"] = 900, ["php::fread"] = 900 },
      figures(profile:functions(), "self")
    )
  end)

  it("takes ids that are declared first, and twice", function()
    assert.same(
      { ["main conf.py:20"] = 50, ["table conf.py:4"] = 300, ["value conf.py:11"] = 400 },
      figures(read(fixture "yappi-repeated-ids"):functions(), "self")
    )
  end)

  it("takes ids of any size, however they are spaced", function()
    for _, id in ipairs { "0", "4000000", "1099511627776", ("9"):rep(30) } do
      local text = ("events: A\nfn=(ID) f\n1 1\nfn=(ID1) g\n1 2\nfn=(ID)\n1 4\nfn= (ID1) \n1 8\n"):gsub(
        "ID",
        id
      )
      assert.same({ f = 5, g = 10 }, figures(read(text):functions(), "self"))
    end
  end)

  it("reads the dialect of GNU Smalltalk", function()
    local profile = read [[
positions: instr
events: Ir
fl=Parser
fn=Parser>>parse
* 10
cfi=Stream
cfn=Stream>>next
calls=4
* 30
cfn=[] in Parser>>parse
calls=2
* 5
fn=[] in Parser>>parse
* 5
fl=Stream
fn=Stream>>next
* 30
]]
    assert.same({
      ["Parser>>parse"] = { 10, 45, false, "Parser" },
      ["[] in Parser>>parse"] = { 5, 5, 2, "Parser" },
      ["Stream>>next"] = { 30, 30, 4, "Stream" },
    }, figures(profile:functions(), "self", "total", "calls", "file"))
  end)

  it("finds a callee whose file is not given", function()
    local profile = read "events: Ir\nfl=a\nfn=f\n1 1\ncfn=g\ncalls=2 1\n1 5\nfl=b\nfn=g\n1 5\n"
    assert.same({ g = { "b", 2 } }, figures(profile:callees "f", "file", "calls"))
  end)

  it("keeps the callee, with its file and object, for a second calls=", function()
    local profile = read(
      "events: Ir\nob=x\nfl=a\nfn=f\n1 1\ncob=y\ncfi=b\ncfn=g\ncalls=2 1\n1 5\ncalls=1 1\n2 3\n"
        .. "fn=g\n1 100\nob=y\nfl=b\nfn=g\n1 8\n"
    )
    assert.equal(1, #profile:callees "=f")
    assert.same({ g = { "b", 3, 8 } }, figures(profile:callees "=f", "file", "calls", "total"))
  end)

  it("tells namesakes by their ids when a callee's file is not given", function()
    local caller = "fl=a\nfn=(1) f\n1 1\ncfn=(2)NAME\ncalls=2 1\n1 5\n"
    local near, far = "fl=a\nfn=(3) g\n1 100\n", "fl=b\nfn=(2)NAME\n1 5\n"
    for _, body in ipairs { far .. near .. caller, near .. far .. caller, caller .. near .. far } do
      local profile = read("events: Ir\n" .. body:gsub("NAME", " g", 1):gsub("NAME", ""))
      assert.same(
        { g = { "b", 5, false } },
        figures(profile:callees "=f", "file", "total", "column")
      )
      assert.equal(3, #profile:functions())
    end
  end)

  it("takes hexadecimal ids, and one object whose name is empty", function()
    local profile = read "events: A\nob=(2)\nfn=(0xA) f\n1 1\nfn=(10)\n1 2\nfn=(0xa)\n1 0x4\n"
    assert.same({ f = 7 }, figures(profile:functions(), "self"))
    assert.matches("^x:3: expected an id", refusal "events: A\nob=(2)\nob=(3)\n")
  end)

  it("reads units from an event's name or long name", function()
    for header, expected in pairs {
      ["events: inuse_space(MB)"] = { "bytes", 3 << 20 },
      ["events: space(kB)"] = { "bytes", 3 << 10 },
      ["events: cpu(hrs)"] = { "s", 3 * 3600 },
      ["event: sysTime : sysTime (elapsed us)\nevents: sysTime"] = { "us", 3 },
      ["event: T : Nanoseconds\nevents: T"] = { "ns", 3 },
      ["event: usphit : microseconds/hit\nevents: usphit"] = { "count", 3 },
    } do
      local profile = read(header .. "\nfn=f\n1 3\n")
      assert.same(expected, { profile.unit, profile.total })
    end
  end)

  it("works out derived events, for self costs and for calls", function()
    local profile = read [[
event: All = Miss + 10 Rd : Everything
event: Miss = Rd + 2 * Wr
events: Rd Wr
event: Twice = Wr+Wr
fn=f
1 10
cfn=g
calls=1 1
1 1 4
fn=g
1 1 4
totals: 11 4
]]
    local function costs(metric)
      return figures(profile:use(metric):functions(), "self", "total")
    end
    assert.same({ f = { 10, 19 }, g = { 9, 9 } }, costs "Miss")
    assert.same({ f = { 110, 129 }, g = { 19, 19 } }, costs "All")
    assert.same({ "Rd", 8 }, { profile.metric, profile:use("Twice").total })
  end)

  it("names a derived event that it cannot work out", function()
    for _, formula in ipairs { "A + Absent", "A + X", "A / 2" } do
      local profile = assert(pk.parse("event: X = " .. formula .. "\nevents: A\nfn=f\n1 1\n"))
      assert.matches("the event 'X' is left out", profile.warnings[1])
    end
  end)

  it("is detected behind a long command line", function()
    for _, first in ipairs { "version: 1\n", "desc: I1 cache: 64 B\n", "" } do
      for _, word in ipairs { "x ", "a;b " } do
        local command = "cmd: " .. word:rep(40000)
        assert.equal(1, read(first .. command .. "\nevents: A\nfn=f\n1 1\nsummary: 1\n").total)
      end
    end
  end)

  it("notices cuts in a file that has no last line of totals", function()
    local text = "events: wall_time\n\nfl=a.rb\nfn=f\n1 10\ncfl=b.rb\ncfn=g\ncalls=1 1\n1 20\n\n"
      .. "fl=b.rb\nfn=g\n1 20\n"
    parsing.check_cuts("callgrind", text, function(part)
      return not part:find "\n1 10\n$" -- which is a whole profile of f
    end)
  end)

  it("keeps a row for each file of a function from cachegrind", function()
    local profile = read [[
desc: I1 cache:         32768 B, 64 B, 8-way associative
cmd: ./calc
events: Ir Bc
fl=calc.c
fn=main
4 10 1
fl=vec.h
fn=main
9 5 0
summary: 15 1
]]
    local rows = profile:functions()
    assert.equal("flat", profile.shape)
    assert.same(
      { "calc.c", 10, "vec.h", 5 },
      { rows[1].file, rows[1].self, rows[2].file, rows[2].self }
    )
  end)

  it("adds the parts of a file, by the names of their events", function()
    local profile =
      read "events: A B\nfn=(below main)\n1 1 2\npart: 2\nevents: B A\nfn=(below main)\n1 20 10\n"
    assert.same({ ["(below main)"] = 11 }, figures(profile:functions(), "self"))
    assert.equal(22, profile:use("B").total)
  end)

  it("warns of a file that is cut off, or does not add up", function()
    local cut = assert(pk.parse(fixture "xdebug3-cut-off"))
    assert.equal(12480, cut:use("Memory_(bytes)").total)
    assert.matches("cut off", cut.warnings[1])
    local damaged = assert(pk.parse(edited(fixture "instr-jumps-inline", "+1 3\n", "+1 4\n")))
    assert.matches("adds up to 1188, but its totals: line says 1187", damaged.warnings[1])
  end)

  it("names the line of a fault", function()
    assert.matches(
      "^x:2: expected an id that has been given a name",
      refusal "events: Ir\nfn=(7)\n1 1\n"
    )
    assert.matches("^x:3: .*up to 1 cost", refusal "events: Ir\nfn=f\n1 1 2\n")
    assert.matches("^x:2: expected fn=", refusal "events: Ir\n1 1\n")
    assert.matches("^x:3: expected cfn=", refusal "events: Ir\nfn=f\ncalls=1 0\n1 1\n")
    assert.matches("^x:1: expected an events: line", refusal "fn=f\n1 1\n")
  end)

  for _, name in ipairs { "instr-jumps-inline", "xdebug3-recursion" } do
    it("reads " .. name .. " however it was saved", function()
      parsing.check_saved_forms("callgrind", fixture(name))
    end)

    it("notices wherever " .. name .. " is cut off", function()
      parsing.check_cuts("callgrind", fixture(name), parsing.always)
    end)
  end
end)
