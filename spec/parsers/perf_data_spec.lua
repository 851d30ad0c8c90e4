local helper = require "spec.support.helper"
local parsing = require "spec.support.parsing"
local perf = require "spec.support.perf_data"
local pk = require "profkit"

local SYMBOLS = "spec/fixtures/elf"
local CLOCK = perf.event(1, 0)

local function fixture(name)
  return parsing.fixture("perf_data/" .. name)
end

local function parse(records, options)
  return assert(pk.parse(perf.pipe(records), options))
end

local function by_module(profile)
  local costs = {}
  for _, row in ipairs(profile:functions()) do
    costs[row.module or "none"] = (costs[row.module or "none"] or 0) + row.self
  end
  return costs
end

local function by_label(profile, key)
  return helper.by_name(profile:rows("labels", { by = key }), "self")
end

local function warnings(profile)
  return table.concat(profile.warnings, "\n")
end

describe("a recording by perf", function()
  for _, name in ipairs { "frame-pointers", "compressed" } do
    it("has the stacks, threads and times of perf script: " .. name, function()
      local expected = assert(pk.parse(fixture("expected/" .. name)))
      local p = assert(pk.parse(fixture(name), { symbols = SYMBOLS, no_debug_info = true }))
      assert.same({ "perf_data", "cpu-clock:u", "ns" }, { p.format, p.metric, p.unit })
      -- The leaf has no frame of its own, so these chains jump over `middle`.
      assert.equal(p.total, p:focus("=[truncated]").total)
      assert.matches("without frame pointers.*%-%-call%-graph dwarf$", warnings(p))
      assert.same(helper.folded(expected), helper.folded(p:hide "=[truncated]"))
      assert.same(by_label(expected, "thread"), by_label(p, "thread"))
      assert.same(by_label(expected, "tid"), by_label(p, "tid"))
      assert.near(expected.duration, p.duration, 1000)
    end)
  end

  it("is unwound, with inlined calls and the line of each frame", function()
    local total = assert(pk.parse(fixture "expected/dwarf")).total
    local p = assert(pk.load("spec/fixtures/perf_data/dwarf", { symbols = SYMBOLS }))
    assert.same({ ["_start;middle;leaf;spin"] = total }, helper.folded(p))
    assert.same(
      { "/src/tiny.c", 4, "/tmp/tiny" },
      parsing.figures(p:top(), "file", "line", "module").spin
    )
    for name, line in pairs { _start = 21, middle = 15, leaf = 11 } do
      local row = p:line_costs("=" .. name)[1]
      assert.same({ line, total }, { row.line, row.total })
    end
  end)

  it("is read through gzip and a pipe, and takes its flags from the command", function()
    local flags = helper.command("folded", "-", "--symbols", SYMBOLS, "--no-debug-info")
    local output = helper.shell("gzip -c spec/fixtures/perf_data/dwarf | " .. flags)
    assert.matches("^_start;middle;leaf %d+\n$", output)
  end)

  it("that was killed or cut off gives its samples, with a warning", function()
    local whole = fixture "frame-pointers"
    local start, size = ("<i8i8"):unpack(whole, 41)
    local total = assert(pk.parse(fixture "expected/frame-pointers")).total
    local killed =
      assert(pk.parse(whole:sub(1, 48) .. ("\0"):rep(8) .. whole:sub(57, start + size)))
    assert.same({ total, "cpu-clock:u" }, { killed.total, killed.metric })
    assert.matches("did not finish", killed.warnings[1])
    local cut = assert(pk.parse(whole:sub(1, start + size - 200)))
    assert.is_true(cut.total > 0 and cut.total < total)
    assert.matches("cut off", cut.warnings[1])
    assert.matches("cut off", parsing.refusal("perf_data", whole:sub(1, 110)))
  end)
end)

describe("the records of perf.data", function()
  it("are not called damaged if Ctrl-C comes while they are unpacked", function()
    local Header = require "profkit.parsers.perf_data.header"
    local input <close> = assert(pk.open "spec/fixtures/perf_data/frame-pointers")
    local header = Header.read(input)
    debug.sethook(function() -- as the interpreter's handler of SIGINT does
      if debug.getinfo(2, "f").func == string.unpack then
        error("interrupted!", 0)
      end
    end, "c")
    local _, problem = pcall(header.unpack, header, "I4", "abcd")
    debug.sethook()
    assert.equal("interrupted!", problem)
  end)

  it("take effect in order of time, across rounds", function()
    local p = parse {
      CLOCK,
      perf.sample { 0x1010, time = 20, cost = 1 },
      perf.sample { 0x1010, time = 40, cost = 2 },
      perf.ROUND,
      perf.map(10, 1, 0x1000, 0x1000, 0, "/first"),
      perf.map(30, 1, 0x1000, 0x1000, 0, "/second"),
      perf.sample { 0x1010, time = 5, cost = 4 },
      perf.ROUND,
    }
    assert.same({ ["/first"] = 1, ["/second"] = 2, none = 4 }, by_module(p))
  end)

  it("map, fork and exec as a model of pages does, in any order within a round", function()
    math.randomseed(19)
    local records, pages, expected = {}, { {} }, {}
    for time = 1, 3000 do
      local pid, page, choice = math.random(#pages), math.random(40), math.random(30)
      local record
      if choice <= 8 then
        local count, path = math.random(8), "/m" .. time
        for i = page, page + count - 1 do
          pages[pid][i] = path
        end
        record = perf.map(time, pid, page << 12, count << 12, 0, path)
      elseif choice == 9 and #pages < 6 then
        table.insert(pages, table.move(pages[pid], 1, 50, 1, {}))
        record = perf.fork(time, #pages, #pages, pid)
      elseif choice == 10 and time % 5 == 0 then
        pages[pid], record = {}, perf.name(time, pid, pid, "new", true)
      else
        local module = pages[pid][page] or "none"
        expected[module] = (expected[module] or 0) + time
        record =
          perf.sample { (page << 12) + 4095 * (time % 2), pid = pid, time = time, cost = time }
      end
      table.insert(records, math.random(time - (time - 1) % 500, time), record)
    end
    for at = 3000, 500, -500 do
      table.insert(records, at + 1, perf.ROUND)
    end
    assert.same(expected, by_module(parse { CLOCK, table.concat(records) }))
  end)

  it("label threads, processes and processors", function()
    local p = parse {
      CLOCK,
      perf.name(1, 7, 7, "main"),
      perf.fork(2, 7, 8, 7),
      perf.sample { 1, pid = 7, tid = 8, cpu = 3, time = 3, cost = 1 },
      perf.name(4, 7, 8, "worker"),
      perf.sample { 1, pid = 7, tid = 8, time = 5, cost = 2 },
      perf.sample { 1, pid = 9, time = 6, cost = 4 },
    }
    assert.same({ main = 1, worker = 2, [":9"] = 4 }, by_label(p, "thread"))
    assert.same({ ["7"] = 3, ["9"] = 4 }, by_label(p, "process"))
    assert.same({ ["3"] = 1, ["0"] = 6 }, by_label(p, "cpu"))
  end)

  it("give each event a metric, and a group's counters what they gained", function()
    local p = parse {
      perf.event(1, 0, { group = true }),
      perf.event(2, 2, { group = true }),
      perf.event(3, 9),
      perf.sample { 1, time = 1, cost = 99, counters = { 10, 1, 0, 2 } },
      perf.sample { 1, time = 2, cost = 99, counters = { 25, 1, 3, 2 } },
    }
    assert.same({ 25, 3, 2 }, { p.total, p:use("page-faults").total, #p.metrics })
  end)

  it("name JIT code and a kernel that has moved, and put a return address in its call", function()
    local dir <close> = helper.directory()
    dir:file("perf-1.map", "5000 100 stale\n0x5000 0x10 JS:*run a.js:1\n5010 10 next\nhalf a li")
    dir:file(
      "kallsyms",
      "ffffffff81000000 T _text\nffffffff81000100 t read\nffffffff81000200 D x\n"
    )
    local kernel = 0xffffffff92000000
    local p = parse({
      CLOCK,
      perf.map(0, -1, kernel, 0x1000, kernel, "[kernel.kallsyms]_text"),
      perf.map(1, 1, 0x5000, 0x1000, 0x5000, "//anon"),
      perf.sample { kernel + 0x100, kernel + 0x100, perf.USER, 0x5010, 0x5010, time = 2, cost = 1 },
      perf.sample { kernel + 0x200, time = 3, cost = 2 },
    }, { symbols = dir.path })
    assert.same({ ["JS:*run a.js:1;next;_text;read"] = 1, ["[unknown]"] = 2 }, helper.folded(p))
  end)

  it("add up the kinds of core, and never an event that was asked for twice", function()
    local records = {}
    for id, name in ipairs { "cpu_atom/cycles/P", "cpu_core/cycles/P", "faults", "faults" } do
      table.insert(records, id, perf.event(id, 2, { name = name }))
      table.insert(records, perf.sample { 1, id = id, time = id, cost = 1 << id })
    end
    local p = parse(records)
    assert.same({ "cycles:P", 2 + 4 }, { p.metric, p.total })
    assert.same({ 8, 16 }, { p:use("faults").total, p:use("faults#2").total })
  end)

  it("give a clock's samples the time between them, where they have no period", function()
    local p = parse { perf.event(1, 0, { frequency = 4000 }), perf.sample { 1, time = 1 } }
    assert.equal(250000, p.total)
  end)

  it("take a wait's thread, length and stack from its raw data", function()
    local raw = ("<I4i4i4i8i8i8i8i8I4"):pack(52, 7, 8, 900, 2, perf.USER, 0x1010, 0, 0)
    local p = parse {
      perf.event(1, 10, { name = "offcpu-time", sample_type = 1 << 10 }),
      perf.map(1, 7, 0x1000, 0x1000, 0, "/waiter"),
      perf.sample { -5000, time = 2, cost = 1, tail = raw },
    }
    assert.same(
      { "ns", { ["/waiter"] = 900 }, { ["8"] = 900 } },
      { p.unit, by_module(p), by_label(p, "tid") }
    )
  end)

  it("give self cost to a precise address, wherever the chain starts", function()
    local dir <close> = helper.directory()
    dir:file("perf-1.map", "5000 10 main\n5010 10 exact\n5020 10 callee\n")
    local main, exact, callee, kernel = 0x5008, 0x5018, 0x5028, -5000
    local p = parse({
      CLOCK,
      perf.map(1, 1, 0x5000, 0x1000, 0x5000, "//anon"),
      perf.sample { exact + 2, main, ip = exact, time = 2, cost = 1 },
      perf.sample { main, ip = exact, time = 3, cost = 2 },
      perf.sample { callee, exact + 2, main, ip = exact, time = 4, cost = 4 },
      perf.sample { kernel, perf.USER, exact + 2, main, ip = exact, time = 5, cost = 8 },
      perf.sample { exact, main, ip = kernel, time = 6, cost = 16 }, -- --user-callchains
    }, { symbols = dir.path })
    assert.same({ ["main;exact"] = 15, ["main;exact;[unknown]"] = 16 }, helper.folded(p))
  end)

  it("do not take a 32-bit process's vdso for this one's", function()
    local p = parse {
      CLOCK,
      perf.map(1, 1, 0xf7f00000, 0x2000, 0, "[vdso]"),
      perf.sample { 0xf7f00900, time = 2, cost = 1 },
    }
    assert.same({ ["[vdso32]"] = 1 }, by_module(p))
  end)

  it("share the mappings of forked processes", function()
    local records, count = { CLOCK }, 3000
    for i = 1, count do
      records[1 + i] = perf.map(i, 1, (count - i + 1) << 12, 0x1000, 0, "/shared")
      records[count + 1 + i] = perf.fork(count + 2 * i, i + 1, i + 1, 1)
        .. perf.map(count + 2 * i + 1, i + 1, i << 12, 0x1000, 0, "/own")
        .. perf.sample { i << 12, pid = i + 1, time = 4 * count, cost = 1 }
        .. perf.sample { i << 12, pid = 1, time = 4 * count, cost = 2 }
    end
    finally(helper.limit("memory", 100 << 20)) -- a copy for each would take 288 MB
    assert.same({ ["/own"] = count, ["/shared"] = 2 * count }, by_module(parse(records)))
  end)

  it("warn of JIT code that its map lacks", function()
    local dir <close> = helper.directory()
    dir:file("perf-1.map", "5000 10 early\n")
    local p = parse({
      CLOCK,
      perf.map(1, 1, 0x5000, 0x1000, 0x5000, "//anon"),
      perf.sample { 0x5000, time = 2, cost = 1 },
      perf.sample { 0x5010, time = 3, cost = 3 },
    }, { symbols = dir.path })
    assert.matches("perf%-1.map lacks some compiled code.* 75.0%%", p.warnings[1])
  end)

  it("report lost samples, and stacks that reach the kernel's limit", function()
    local p = parse {
      perf.event(1, 0, { max_stack = 2 }),
      perf.sample { 5, 6, time = 1, cost = 1 },
      perf.sample { 5, time = 2, cost = 2 },
      perf.lost(6),
    }
    assert.same({ ["[truncated];[unknown];[unknown]"] = 1, ["[unknown]"] = 2 }, helper.folded(p))
    assert.matches("lost 6 samples (75.0%)", p.warnings[1], 1, true)
    assert.matches("1 stack (50.0%)", p.warnings[2], 1, true)
  end)

  it("may straddle compressed records, of either kind", function()
    local dir <close> = helper.directory()
    local samples = {}
    for i = 1, 5000 do
      samples[i] = perf.sample { 1, time = i, cost = i }
    end
    local packed = helper.shell("zstd -qc " .. dir:file("records", table.concat(samples)))
    local first = ("<I4I2I2"):pack(81, 0, 8 + 1001) .. packed:sub(1, 1001)
    local p = parse { CLOCK, first, perf.ROUND, perf.record(83, 0, ("<s8"):pack(packed:sub(1002))) }
    assert.same({ 5000 * 5001 // 2, {} }, { p.total, p.warnings })
  end)

  it("that profkit does not handle are refused with the command that does", function()
    local unwound = perf.sample { 1, time = 1, cost = 1, tail = ("\0"):rep(16) }
    for what, records in pairs {
      lbr = { perf.event(1, 0, { sample_type = 1 << 11, branch_type = 1 << 11 }) },
      aarch64 = { perf.event(1, 0, { sample_type = 3 << 12 }), perf.feature(6, "aarch64"), unwound },
      ["hardware traces"] = { CLOCK, perf.record(70, 0, "") },
      ["type 200"] = { CLOCK, perf.record(200, 0, "") },
    } do
      assert.matches(
        what .. ".*perf script %-i x",
        parsing.refusal("perf_data", perf.pipe(records))
      )
    end
    assert.matches("no samples", parsing.refusal("perf_data", perf.pipe { CLOCK }))
    assert.matches(
      "damaged",
      parsing.refusal("perf_data", perf.pipe { CLOCK, perf.record(9, 2, "x") })
    )
  end)
end)

describe("a binary that perf.data names", function()
  local TINY = parsing.fixture "elf/tiny"
  local ID = helper.shell("readelf -n spec/fixtures/elf/tiny"):match "Build ID: (%x+)"

  local function records(path, id)
    return {
      CLOCK,
      perf.map(1, 1, 0x7000, 0x1000, 0, path, id),
      perf.sample { ip = 0x7122, time = 2, cost = 3 },
      perf.sample { 0x9000, time = 3, cost = 1 },
    }
  end

  local function assert_unnamed(fault, p)
    assert.same({ ["[unknown]"] = 4 }, helper.folded(p))
    assert.matches(fault .. ", so frames with 75.0% of", warnings(p), 1, true)
  end

  it("is found in place, in a sysroot, by name and by build id", function()
    local dir <close> = helper.directory()
    local cached = (".build-id/%s/%s/elf"):format(ID:sub(1, 2), ID:sub(3))
    local named = { ["leaf;spin"] = 3, ["[unknown]"] = 1 }
    assert.same(named, helper.folded(parse(records(dir:file("tiny", TINY), ID))))
    for i, place in ipairs { "gone/tiny", "tiny", cached } do
      dir:file(i .. "/" .. place, TINY)
      local p = parse(records("/gone/tiny", ID), { symbols = dir:file(tostring(i)) })
      assert.same({ named, {} }, { helper.folded(p), p.warnings })
    end
  end)

  it("takes what was stripped from it from its debug file", function()
    local dir <close> = helper.directory()
    local path = dir:file("tiny", TINY)
    helper.shell(
      ("cd %s && objcopy --only-keep-debug --compress-debug-sections tiny d && strip tiny"):format(
        dir.path
      )
    )
    local stripped = parse(records(path, ID))
    local start = helper.shell("nm spec/fixtures/elf/tiny"):match "0*(%x+) [tT] leaf\n"
    assert.same({ ["[tiny+0x" .. start .. "]"] = 3, ["[unknown]"] = 1 }, helper.folded(stripped))
    assert.matches("lacks symbols, so frames with 75.0% of", warnings(stripped), 1, true)
    helper.shell(("cd %s && objcopy --add-gnu-debuglink=d tiny"):format(dir.path))
    assert.equal(3, helper.folded(parse(records(path, ID)))["leaf;spin"])
  end)

  it("gives no names if it is missing, changed or damaged", function()
    local dir <close> = helper.directory()
    assert_unnamed("/gone/tiny is missing", parse(records("/gone/tiny", ID)))
    assert_unnamed("has another build id", parse(records(dir:file("tiny", TINY), ("12"):rep(20))))
    assert_unnamed("is cut off or damaged", parse(records(dir:file("cut", TINY:sub(1, 900)), ID)))
    assert_unnamed("is not an ELF file", parse(records(dir:file("text", "text"), ID)))
  end)

  it("with no build id must be older than the recording, unless it is vouched for", function()
    local dir <close> = helper.directory()
    local path = dir:file("perf.data", perf.pipe(records(dir:file("tiny", TINY))))
    helper.shell("touch -d 2001-01-01 " .. path)
    assert_unnamed("which has no build id for it", assert(pk.load(path)))
    local p = assert(pk.load(path, { symbols = dir.path }))
    assert.equal(3, helper.folded(p)["leaf;spin"])
    assert.matches("right only if", warnings(p))
  end)

  it("is not waited for if it is a FIFO or a device", function()
    local dir <close> = helper.directory()
    helper.shell(("cd %s && mkfifo fifo perf-1.map"):format(dir.path))
    for path, fault in pairs {
      [dir:file "fifo"] = "not a regular file",
      ["/dev/null"] = "not a regular file",
      ["//anon"] = "perf-1.map is missing",
    } do
      local file = dir:file("perf.data", perf.pipe(records(path, ID)))
      local _, said, status =
        helper.shell("timeout 60 " .. helper.command(file, "--symbols", dir.path))
      assert.equal(0, status)
      assert.matches(fault, said, 1, true)
    end
  end)
end)
