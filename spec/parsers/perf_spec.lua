local helper = require "spec.support.helper"
local parsing = require "spec.support.parsing"
local pk = require "profkit"

local edited, figures = parsing.edited, parsing.figures

local function fixture(name)
  return parsing.fixture("perf/" .. name .. ".perf")
end

local function read(text)
  return parsing.clean("perf", text)
end

local function refusal(text)
  return parsing.refusal("perf", text)
end

local CHAIN =
  "\t            1148 spin+0x1f (/opt/walk)\n\t            1216 main+0xe (/opt/walk)\n\n"
local LEAF = "     55601f1e319d spin+0x15 (/opt/walk)\n"

local function first_labels(profile)
  return profile:samples()().labels
end

local function named(profile, name)
  return profile:functions():where(function(row)
    return row.name == name
  end)
end

describe("the perf parser", function()
  it("weighs samples by their periods, and keeps threads as labels", function()
    local profile = read(fixture "thread-names-and-periods")
    assert.same(
      { "stacks", "cycles", "sampled" },
      { profile.shape, profile.metric, profile.metrics[1].kind }
    )
    assert.same(
      { ["[NET 0]"] = 41, ["Pool 2 io 17"] = 900000, ["kworker/u8:1"] = 25000, t = 300000 },
      parsing.costs_by(profile, "thread")
    )
    assert.same(
      { ["4100"] = 900041, ["57"] = 25000, ["4230"] = 300000 },
      parsing.costs_by(profile, "process")
    )
  end)

  it("adds up the kinds of core", function()
    local profile =
      read("w 1 1.5: 1 cpu_atom/cycles/P:" .. LEAF .. "w 1 1.6: 99 cpu_core/cycles/P:" .. LEAF)
    assert.same({ "cycles:P", 100 }, { profile.metric, profile.total })
  end)

  it("does not take a period with no time before it for a processor", function()
    assert.equal(700, read("w   410/411          700 cycles: \n\t 1180 f (/w)\n").total)
  end)

  it("passes over source code, whatever it looks like", function()
    local sample = "w 1 1.5: 5 cycles:" .. LEAF
    local source = "|31       \tx++; /* 4 note: slow */\n|32       case PERF_RECORD_LOST:\n"
    assert.equal(10, read(sample .. source .. sample).total)
  end)

  it("gives an inlined frame with no module that of its namesake", function()
    local sample = "w 1 1.5: 5 cycles:\n\t %x sift+0x1 (inlined)\n\t %x sort+0x1 (/w)\n\n"
    local rows = named(read(sample:format(0x10, 0x20) .. sample:format(0x30, 0x30)), "sift")
    assert.same({ 1, "/w", 10 }, { #rows, rows[1].module, rows[1].self })
  end)

  it("puts stacks that have lost their root under [truncated]", function()
    local header, frame = "w 1 1.5: 1 cycles:\n", "\t 1180 f+0x1 (/w)\n"
    local whole = header .. frame:rep(2) .. "\n"
    local deep = assert(pk.parse(header .. frame:rep(127) .. "\n" .. whole))
    assert.same({ ["[truncated]" .. (";f"):rep(127)] = 1, ["f;f"] = 1 }, helper.folded(deep))
    local lone = header .. frame .. "\t 7ffe00000100 [unknown] ([unknown])\n\n"
    local frameless = assert(pk.parse(lone:rep(60) .. whole:rep(40)))
    assert.same(
      { ["[truncated];[unknown];f"] = 60, ["[truncated];f;f"] = 40 },
      helper.folded(frameless)
    )
    assert.matches("--call-graph dwarf", frameless.warnings[1], 1, true)
    assert.same(
      { ["[unknown];f"] = 40, ["f;f"] = 60 },
      helper.folded(read(lone:rep(40) .. whole:rep(60)))
    )
  end)

  it("never adds different events", function()
    local profile = read(fixture "two-events")
    assert.equal(1620000, profile:use("cycles").total)
    assert.same(
      { ["main;msort;msort;merge"] = 700, ["main;fill"] = 250, ["main;msort;msort;msort"] = 50 },
      helper.folded(profile:use "cache-misses")
    )
  end)

  it("splits symbols from objects when both hold spaces and parentheses", function()
    local functions = figures(read(fixture "awkward-symbols"):functions(), "total", "module")
    assert.same({ 700000, "/home/dev/My Project/mesh" }, functions["Pass<(Axis)1>::operator()"])
    assert.same(
      { 100000, "/usr/lib/libkeys.so" },
      functions["core::array::<impl core::hash::Hash for [T; N]>::hash"]
    )
  end)

  it("splits frames that have no offset", function()
    local profile = read(
      "w 1 1.5: cycles:\n\t 1 f(int) (/a (1)/w)\n\t 2 g (inlined)\n\t 3 [unknown] ([unknown])\n\t 4 h(int, int)\n"
    )
    assert.same({
      ["f(int)"] = { "/a (1)/w", 1 },
      g = { false, 1 },
      ["[unknown]"] = { false, 1 },
      ["h(int, int)"] = { false, 1 },
    }, figures(profile:functions(), "module", "total"))
  end)

  it("reads samples without call chains", function()
    assert.same({
      native_write_msr = 1200,
      add = 805000,
      __memmove_avx_unaligned_erms = 402000,
      main = 388000,
    }, helper.folded(read(fixture "no-call-graph")))
  end)

  it("gives a clock in nanoseconds", function()
    assert.same(
      { name = "cpu-clock:u", unit = "ns", kind = "sampled", period = 250000 },
      read("w 1 1.5:     250000 cpu-clock:u: \n" .. CHAIN).metrics[1]
    )
  end)

  -- A header as -F leaves it, then the metric, cost and labels that it stands for.
  -- stylua: ignore
  for _, case in ipairs {
    { "my walk 2 17712  3425.608211:       5000 cycles:u: ", "cycles:u", 5000, { thread = "my walk 2", tid = "17712" } },
    { "my walk 2 17712 U      3425.608211:       5000 cycles: ", "cycles", 5000, { thread = "my walk 2", tid = "17712" } },
    { "w 17711/17712 [001]  3425.608211123: cycles: ", "cycles", 1, { thread = "w", tid = "17712", process = "17711" } },
    { "w 17711/17712 cycles: ", "cycles", 1, { thread = "w", tid = "17712", process = "17711" } },
    { "w       5000 cycles: ", "cycles", 5000, { thread = "w" } },
    { "w 17712       5000 ", "period", 5000, { thread = "w", tid = "17712" } },
    { "w 17712 ", "samples", 1, { thread = "w", tid = "17712" } },
    { "17712  3425.608211: ", "samples", 1, { tid = "17712" } },
    { " 3425.608211:       5000 ", "period", 5000, {} },
    { "      5000 ", "period", 5000, {} },
    { "cycles: ", "cycles", 1, {} },
    { "my walk ", "samples", 1, { thread = "my walk" } },
    { "", "samples", 1, {} },
  } do
    local header, metric, cost, labels = table.unpack(case)
    it(("reads the header %q, with call chains and without"):format(header), function()
      for stack, frames in pairs { ["main;spin"] = "\n" .. CHAIN, spin = LEAF } do
        local profile = read((header .. frames):rep(3))
        assert.same({ metric, labels }, { profile.metric, first_labels(profile) })
        assert.same({ [stack] = 3 * cost }, helper.folded(profile))
      end
    end)
  end

  it("does not take a thread's name for a source line", function()
    local profile = read(("  kworker/u16:12    57 " .. LEAF):rep(2))
    assert.same({ ["kworker/u16:12"] = 2 }, parsing.costs_by(profile, "thread"))
  end)

  it("counts tracepoints, whatever their arguments", function()
    local header =
      "w 7 [000]  3430.223484: sched:sched_switch: prev_comm=w prev_pid=%d ==> next_comm=a:b"
    local chained = read(header:format(1) .. "\n" .. CHAIN .. header:format(2) .. "\n" .. CHAIN)
    assert.same({ "sched:sched_switch", 2 }, { chained.metric, chained.total })
    local kernel = " ffffffff823e9b3e __schedule ([kernel.kallsyms])\n"
    assert.same({ __schedule = 1 }, helper.folded(read(header:format(1) .. kernel)))
    assert.same({ ["[unknown]"] = 1 }, helper.folded(read(header:format(1) .. "\n")))
  end)

  it("puts self cost on the leaf's line with +srcline", function()
    local profile = read [[
w 1 1.5: 7 cycles:
	            113a spin+0x11 (/opt/walk)
  walk.c:3
	           27304 start+0x84
  start.c:360 (inlined)

w 1 1.6: 2 cycles:
	            1060 _start+0x20 (/opt/walk)
  ??:0

]]
    assert.same({ ["walk.c:3"] = 7, none = 2 }, parsing.costs_by(profile))
    assert.same({ ["start;spin"] = 7, _start = 2 }, helper.folded(profile))
  end)

  it("passes over data addresses, instructions, source code and other records", function()
    local header = "w 1 1.5:          1 page-faults: "
    local profile = read(table.concat {
      "w 1 1.4: PERF_RECORD_COMM exec: w:1/1\n",
      header .. "    562b1d21f010 table+0x0 (/opt/walk)" .. LEAF,
      header .. LEAF:sub(1, -2) .. " insn: 48 8b 45 f8\n",
      "|3        while (n--) sink += n;\n",
      "PERF_RECORD_FINISHED_ROUND\n",
    })
    assert.same({ spin = { 2, "/opt/walk" } }, figures(profile:functions(), "self", "module"))
  end)

  -- One real recording, printed in many ways. By `perf report`, it has 6 samples of 15 ms, all in
  -- one or other `step`.
  for name in ("default latency tod trailers memory no-event no-time source"):gmatch "%S+" do
    for _, kind in ipairs { "chains", "flat" } do
      it(("reads the same samples from the fields of %s-%s"):format(name, kind), function()
        local profile = read(fixture(("fields/%s-%s"):format(name, kind)))
        assert.same({ app = 90000000 }, parsing.costs_by(profile, "thread"))
        assert.same({ ["22438"] = 90000000 }, parsing.costs_by(profile, "tid"))
        assert.equal(90000000, named(profile, "step"):sum "self")
        assert.same(helper.folded(read(fixture("fields/default-" .. kind))), helper.folded(profile))
      end)
    end
  end

  it("keeps what follows a frame out of its name", function()
    for _, trailer in ipairs {
      " \t IPC: 0.52 (13/25) ",
      " 0x401160/0x401150/P/-/-/1  0x401210/0x401140/M/-/-/3 ",
      " 0x1160(/opt/walk)/0x1150(/opt/walk)/P/-/-/1/COND ",
      " main+0x4/spin+0x0/P/-/-/0 ",
      " ABI:2    AX:0x1d046b        1f3c4a000",
      " =>     55601f1e3000 target+0x0 (/opt/walk)",
      " ilen: 2 insn: 0f 05",
      "       1f3c4a000 2M 4K",
      " N/A",
    } do
      local header = "w 1 1.500000:          3 branches: "
      for _, frame in ipairs { "spin+0x15 (/opt/walk)", "spin (/opt/walk)", "spin+0x15", "spin" } do
        local flat = header .. "     55601f1e319d " .. frame .. trailer .. "\n"
        assert.same({ spin = 6 }, helper.folded(read(flat:rep(2))), flat)
      end
      local chained = header .. "\n" .. CHAIN:sub(1, -2) .. trailer .. "\n"
      assert.same({ ["main;spin"] = 6 }, helper.folded(read(chained:rep(2))), chained)
    end
  end)

  it("takes neither +metric for an event nor +brstackinsn for frames", function()
    local profile = read(table.concat {
      "w 1 1.5:          3 cycles: " .. LEAF,
      "w 1 1.5: \tmetric:    0.52  insn per cycle\n",
      "\tspin+21:\n\t000055601f1e319d\tinsn: 75 e6\t# PRED\n",
    })
    assert.equal(1, #profile.metrics)
    assert.same({ spin = 3 }, helper.folded(profile))
  end)

  it("gives an inlined frame the module of the frame at its address", function()
    for _, name in ipairs { "inlined", "inlined-source" } do
      assert.same(
        { 30000000, "/src/app" },
        figures(named(read(fixture(name)), "mix"), "self", "module").mix
      )
    end
    local sample = "w 1 1.5: %d cycles:\n\t %x min+0x1 (inlined)\n\t %x f+0x1 (%s)\n\n"
    local profile = read(
      sample:format(1, 16, 16, "/a")
        .. sample:format(2, 32, 32, "/b")
        .. sample:format(4, 48, 64, "/c")
    )
    local costs = {}
    for _, row in ipairs(named(profile, "min")) do
      costs[row.module or "none"] = row.self
    end
    assert.same({ ["/a"] = 1, ["/b"] = 2, none = 4 }, costs)
  end)

  it("keeps static functions of one name apart by their files", function()
    for name, totals in pairs {
      ["fields/source-flat"] = { ["/src/a.c"] = 45000000, ["/src/b.c"] = 45000000 },
      ["fields/source-chains"] = { ["/src/a.c"] = 45000000, ["/src/b.c"] = 45000000 },
      ["inlined-source"] = { ["/src/a.c"] = 45000000, ["/src/b.c"] = 30000000 },
    } do
      local found = {}
      for _, row in ipairs(named(read(fixture(name)), "step")) do
        found[row.file] = row.total
      end
      assert.same(totals, found)
    end
  end)

  it("does not split a function by the files of the code inlined into it", function()
    local sample = "w 1 1.5: %d cycles:\n\t %x f+0x%x (/w)\n  %s\n\n"
    local profile = read(table.concat {
      sample:format(1, 0x101, 1, "vector.h:9"),
      sample:format(2, 0x102, 2, "f.c:3"),
      sample:format(4, 0x103, 3, "??:0"),
    })
    assert.same({ f = { 7, "f.c" } }, figures(profile:functions(), "self", "file"))
    assert.same({ ["vector.h:9"] = 1, ["f.c:3"] = 2, none = 4 }, parsing.costs_by(profile))
  end)

  it("reads objects with offsets, time off the CPU, and records of several lines", function()
    local profile = read(table.concat {
      "w 1 1.4: PERF_RECORD_NAMESPACES 1/1 - nr_namespaces: 7\n\t\t[0/net: 7/0xef, \n\t\t 4/user: 7/0xef]\n",
      "w 1 1.5: 20 offcpu-time:\n\t 11 f+0x1 (/w+0x11)\n\n",
      "w 1/1 PERF_RECORD_FORK(2:2):(1:1)\n",
      "w 1 1.6: 30 offcpu-time:\n\t 12 f+0x2 (/w+0x12)\n\n",
    })
    assert.equal("ns", profile.unit)
    assert.same({ f = { 50, "/w" } }, figures(profile:functions(), "self", "module"))
  end)

  it("does not take logs and reports for samples", function()
    for _, text in ipairs {
      "12.345: [GC (Allocation Failure) 512K->64K, 0.001 secs]\n",
      "1.234: Application time: 0.5 seconds\n",
      "worker 12 1.500000: error: no such file\n",
      "  bash-1234  [000]  1234.567890: sched_switch: prev_comm=bash\n",
      "    50.00%             3  app            [.] step\n",
      "  Version:                           1 (current)\n",
      "heap                   1234567 bytes\n",
      "Counts:\n\t12 apples\n\t7 pears\n",
      "0000000000401000 T main\n",
    } do
      assert.is_falsy(pk.parsers.perf.detect(text:rep(5)), text)
    end
    local sample = "w 1 1.5: cycles:\n" .. CHAIN
    assert.is_falsy(pk.parsers.perf.detect(("some prose\n"):rep(30) .. sample))
    assert.is_truthy(pk.parsers.perf.detect(("some prose\n"):rep(30) .. sample:rep(30)))
  end)

  it("runs the parts of an edited copy, not the original's", function()
    local function search(name)
      local part = name:match "^my_perf(.*)"
      local path = part and package.searchpath("profkit.parsers.perf" .. part, package.path)
      return path and load((helper.read(path):gsub('"%[unknown%]"', '"[edited]"')))
    end
    table.insert(package.searchers, search)
    finally(function()
      table.remove(package.searchers)
      pk.parsers.my_perf = nil
    end)
    pk.parsers.my_perf = require "my_perf"
    local profile = assert(pk.parse("w 1 1.5: cycles:\n\t 1f\n", { parser = "my_perf" }))
    assert.same({ ["[edited]"] = 1 }, helper.folded(profile))
  end)

  it("warns of lost samples", function()
    local profile = assert(pk.parse(fixture "two-events" .. "w 1 403.5: PERF_RECORD_LOST lost 9\n"))
    assert.matches("lost some samples", profile.warnings[1])
  end)

  it("reads frames whose tabs were expanded", function()
    local text = fixture "thread-names-and-periods"
    for _, spaces in ipairs { "  ", "        " } do
      assert.same(helper.folded(read(text)), helper.folded(read((text:gsub("\t", spaces)))))
    end
    for _, indent in ipairs { "", "      " } do
      local untimed = ("w 41 cycles:\n" .. CHAIN:gsub("\t +", indent)):rep(2)
      assert.same({ ["main;spin"] = 2 }, helper.folded(read(untimed)))
    end
  end)

  it("refuses perf.data with the command that turns it into text", function()
    local _, message = pk.parse("PERFILE2h\0\0\0", { name = "perf.data", parser = "perf" })
    assert.matches("perf script -i perf.data", message, 1, true)
  end)

  it("names a line that is neither a header nor a frame", function()
    assert.matches(
      "^x:6: expected a sample's header",
      refusal(edited(fixture "two-events", "\n\n", "\n\nKilled\n"))
    )
    assert.matches("^x:5: expected", refusal("w 17712 \n" .. CHAIN .. "Killed\n"))
    assert.matches("CR alone", refusal((fixture("two-events"):gsub("\n", "\r"))))
  end)

  it("keeps the whole samples before a cut", function()
    for name, total in pairs { ["no-call-graph"] = 1208200, ["thread-names-and-periods"] = 925041 } do
      local profile = assert(pk.parse(fixture(name):sub(1, -9)))
      assert.equal(total, profile.total)
      assert.matches("cut off", profile.warnings[1])
    end
  end)

  it("warns wherever a line is cut, whatever the fields #slow", function()
    for _, name in ipairs { "no-event-chains", "source-chains", "trailers-flat" } do
      local text = fixture("fields/" .. name)
      for size = #text - 300, #text do
        local part = text:sub(1, size)
        if part:find "[^\n)]$" then
          assert.matches("cut off", assert(pk.parse(part)).warnings[1] or part)
        end
      end
    end
  end)

  for _, name in ipairs { "thread-names-and-periods", "no-call-graph" } do
    it("reads " .. name .. " however it was saved", function()
      parsing.check_saved_forms("perf", fixture(name))
    end)

    it("notices when " .. name .. " is cut off within a line", function()
      parsing.check_cuts("perf", fixture(name), function(part)
        return part:find "\n[^#\n]*[^%s)]$" or part:find "^[^#\n]*[^%s)]$"
      end)
    end)
  end
end)
