local helper = require "spec.support.helper"
local parsing = require "spec.support.parsing"
local pk = require "profkit"

local BPFTRACE = parsing.fixture "stacks/shop.bpftrace"
local OFFCPUTIME = parsing.fixture "stacks/shop.offcputime"
local DTRACE = parsing.fixture "stacks/shop.dtrace"
local ONLY_STACKS = parsing.edited(BPFTRACE, "@calls[shop]: 70\n", "")
local INDENT = (" "):rep(14)

local function check_stacks(expected, profile)
  assert.same(helper.folded(helper.stacks(expected)), helper.folded(profile))
end

describe("stacks", function()
  it("reads bpftrace's maps as metrics", function()
    local p = assert(pk.parse(BPFTRACE))
    check_stacks({
      ["(no stack)"] = 1,
      ["main;write;entry_SYSCALL_64_after_hwframe;vfs_write"] = 2,
      ["main;Money::operator+(Money const&, int) const"] = 4,
    }, p)
    check_stacks({ ["0x7f3a1c09b2e4;malloc"] = 4096 }, p:use "bytes")
    assert.equal("/lib/libc.so.6", p:use("bytes"):top()[1].module)
    assert.same({ idle = 1, ["gc: sweep [3]"] = 2, shop = 4 }, parsing.costs_by(p, "key"))
    assert.same({ ["src/money.h:9"] = 4, none = 3 }, parsing.costs_by(p))
    assert.same({ "(text): left out the map @calls, which has no stacks" }, p.warnings)
  end)

  it("puts the kernel's frames under the user's, in either order of keys", function()
    local p = parsing.clean("stacks", "@[\nmain+1\n, \nvfs_read+2\nel0t_64_sync+3\n]: 5\n")
    check_stacks({ ["main;el0t_64_sync;vfs_read"] = 5 }, p)
    p = parsing.clean("stacks", (("\n>a`main\n\n>unix`trap\n   5\n"):gsub(">", INDENT)))
    check_stacks({ ["main;trap"] = 5 }, p)
  end)

  it("reads offcputime's unit and threads", function()
    local p = parsing.clean("stacks", OFFCPUTIME)
    check_stacks({
      ["(no stack)"] = 1,
      ["main;operator+;[Missed Kernel Stack]"] = 20,
      ["main;read;schedule"] = 400,
    }, p)
    assert.equal("us", p.unit)
    assert.equal("libc.so.6", helper.by_name(p:functions()).read.module)
    assert.same({ idle = 1, ["pool (io) 2"] = 20, shop = 400 }, parsing.costs_by(p, "thread"))
    assert.same({ ["1"] = 1, ["4109"] = 20, ["4102"] = 400 }, parsing.costs_by(p, "tid"))
  end)

  it("reads stackcount, and frames after their addresses", function()
    local text =
      "  ffffffff8105eb67 add\n  4005d0           face lift\n    shop [7]\n    3\n\n  main\n    4\n\nDetaching...\n"
    local p = parsing.clean("stacks", text)
    check_stacks({ ["face lift;add"] = 3, main = 4 }, p)
    assert.same({ ["7"] = 3, none = 4 }, parsing.costs_by(p, "process"))
  end)

  it("reads DTrace's records, of which either half may be empty", function()
    local p = parsing.clean("stacks", DTRACE)
    check_stacks({
      ["(no stack)"] = 1,
      ["0xfffffffffb800c91"] = 2,
      ["0x4005d0;-[Cart add:]"] = 4,
      ["main;__write;sys_syscall;write"] = 8,
    }, p)
    assert.equal("genunix", p:top()[1].module)
  end)

  it("tells DTrace's other keys from frames and values", function()
    local text =
      "     4102\n>a`f\n>a`main\n  my shop              3\n     4103\n>a`main\n  sh                   4\n"
    local p = parsing.clean("stacks", (text:gsub(">", INDENT)))
    check_stacks({ ["main;f"] = 3, main = 4 }, p)
    assert.same({ ["4102, my shop"] = 3, ["4103, sh"] = 4 }, parsing.costs_by(p, "key"))
  end)

  it("warns of what it skips", function()
    for text, total in pairs {
      [OFFCPUTIME .. "WARNING: 3 stack traces lost\n"] = 421,
      [DTRACE .. "\n  shop             70\n"] = 15,
      [ONLY_STACKS .. "@h[\n    f+1\n]: \n[0, 1)    3 |@@|\n"] = 7,
    } do
      local p = assert(pk.parse(text))
      assert.equal(total, p.total)
      assert.matches("skipped '", p.warnings[1])
    end
  end)

  it("refuses output with no stacks to add up, and names the way on", function()
    for text, expected in pairs {
      ["Attaching 1 probe...\n@[bash]: 12\n@[vim]: 3\n"] = "kstack",
      [DTRACE .. "   value  ----- Distribution ----- count\n"] = "count%(%) or sum",
      ["    waker:           sh 1\n    f\n    --    --\n    g\n    target:   a 2\n        9\n"] = "%-f",
    } do
      assert.matches(expected, select(2, pk.parse(text)))
    end
  end)

  it("reads each however it was saved, or cut off", function()
    for text, record_end in pairs {
      [ONLY_STACKS] = "%]: %d+%s*$",
      [OFFCPUTIME] = "\n +%d+%s*$",
      [DTRACE] = "\n +%d+%s*$",
    } do
      parsing.check_saved_forms("stacks", text)
      parsing.check_cuts("stacks", text, function(part)
        return not part:find(record_end)
      end)
    end
  end)

  it("reads a stack among the fields of a bpftrace record", function()
    for _, key in ipairs {
      "{ .comm = shop, .stack = \n\temit+12\n\tmain+40\n }",
      "{ .stack = \n\temit+12\n\tmain+40\n, .comm = shop }",
      "{ .stack = \n\temit+12\n\tmain+40\n }, shop",
    } do
      local p = parsing.clean("stacks", "@[" .. key .. "]: 3\n")
      check_stacks({ ["main;emit"] = 3 }, p)
      assert.same({ shop = 3 }, parsing.costs_by(p, "key"))
    end
  end)

  it("reads SystemTap's stacks, native or a script's own", function()
    local text = "C:get\n@/srv/auth.lua:12\n\t40\n"
      .. " 0x4f1c2a : handle+0x1a/0x90 [/bin/web]\n 0x4f0010 : main+0x10/0x20 [/bin/web] (inexact)\n\t5\n"
    local p = parsing.clean("stacks", text)
    check_stacks({ ["@/srv/auth.lua:12;C:get"] = 40, ["main;handle"] = 5 }, p)
    assert.equal("/bin/web", helper.by_name(p:functions(), "module").main)
    parsing.check_saved_forms("stacks", text)
    parsing.check_cuts("stacks", text, function(part)
      return not part:find "\t%d+%s*$"
    end)
  end)

  it("takes the interval from bcc's heading", function()
    local p = parsing.clean(
      "stacks",
      "Sampling at 50 Hertz of all threads\n\n    main\n    -     a (1)\n        3\n"
    )
    assert.equal(20e6, p.metrics[1].interval)
  end)

  it("puts a stack that fills BPF's 127 frames under [truncated]", function()
    local p = parsing.clean(
      "stacks",
      "@[\n" .. ("f+1\n"):rep(127) .. "]: 2\n@[\n" .. ("f+1\n"):rep(126) .. "]: 1\n"
    )
    assert.same({ ["[truncated]"] = 2, f = 3 }, helper.by_name(p:functions(), "total"))
  end)

  it("takes 127 frames for a cut from bcc, but not from DTrace or SystemTap", function()
    local function totals(frame, ending)
      local p = parsing.clean("stacks", frame:rep(127) .. ending)
      return helper.by_name(p:functions(), "total")
    end
    assert.same({ ["[truncated]"] = 2, f = 2 }, totals("    f\n", "    -     a (1)\n        2\n"))
    assert.same({ f = 2 }, totals(INDENT .. "a`f+0x1\n", INDENT .. "  2\n"))
    assert.same({ f = 2 }, totals(" 0x4005d0 : f+0x1/0x20 [a]\n", "\t2\n"))
  end)

  local function printing(count, value_of)
    local records = {}
    for i = 1, count do
      records[i] = ("@[\n    f%d+1\n    main+2\n]: %d\n"):format(i, value_of(i))
    end
    return table.concat(records) .. "\n"
  end

  it("reads only the last printing of a map that is never cleared", function()
    local first, second =
      printing(12, math.abs), printing(12, function(i)
        return 2 * i
      end)
    local p = assert(pk.parse(first .. second .. second))
    assert.equal(156, p.total)
    assert.matches("only the last is read", p.warnings[1])
    assert.equal(78 + 156, parsing.clean("stacks", second .. first).total)
    assert.equal(78 + 66, parsing.clean("stacks", first .. printing(11, math.abs)).total)
    p = assert(pk.parse(printing(2, math.abs):rep(2)))
    assert.equal(6, p.total)
    assert.matches("right only if it was cleared", p.warnings[1])
  end)

  it("reads records that span two blocks of lines", function()
    local record = "@[\n" .. ("a+1\n"):rep(6) .. ", \nasm_x+1\n]: 1\n"
    check_stacks({ ["a;a;a;a;a;a;asm_x"] = 30000 }, parsing.clean("stacks", record:rep(30000)))
  end)

  it("leaves out frames that are outside any key", function()
    local p = assert(pk.parse "@[\n  f+1\n]: 1\n  f+1\n@[\n  g+1\n]: 2\n")
    check_stacks({ f = 1, g = 2 }, p)
    assert.matches("1 line in all", p.warnings[1])
  end)
end)
