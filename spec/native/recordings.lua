--- Programs that are recorded on the spot, and compared with the producers' own tools.
--- `make test-native` runs this. Where perf may not record, its part is pending.

local helper = require "spec.support.helper"
local perf = require "spec.support.perf_data"
local pk = require "profkit"

local SOURCES = helper.shell("pwd"):match "[^\n]*" .. "/spec/native/"
local dir = helper.directory()
local run = helper.runner(dir)

local function add(costs, key, cost)
  costs[key] = (costs[key] or 0) + cost
end

local function column(profile, field)
  local costs = {}
  for _, row in ipairs(profile:functions()) do
    costs[row.name] = row[field] ~= 0 and (costs[row.name] or 0) + row[field] or costs[row.name]
  end
  return costs
end

local can_record = helper.shell("uname -m") == "x86_64\n"
  and select(3, helper.shell(("perf record -N -e cpu-clock -o %s true"):format(dir:file "trial")))
    == 0
local it_records = can_record and it or pending

--- Gives the path of a recording. JIT maps stay in /tmp until the end.
local function record(flags, command)
  local events = flags:find "%-e " and "" or "-e cpu-clock"
  run("perf record -q -N -F 2000 %s %s -o perf.data %s", events, flags, command)
  return dir:file "perf.data"
end

local function load(path, options)
  return assert(pk.load(path, options))
end

--- By event, the self cost of each object and of each "object symbol", as perf script has them.
local function perf_script(path)
  local events = {}
  local text =
    run("perf script -i %s -G --no-demangle -F period,event,ip,sym,dso | c++filt -i", path)
  for line in text:gmatch "[^\n]+" do
    local cost, event, symbol, object = line:match "^%s*(%d+)%s+(%S+):%s+%x+ (.*) %((.*)%)$"
    events[event] = events[event] or { total = 0, objects = {}, symbols = {} }
    add(events[event], "total", tonumber(cost))
    add(events[event].objects, object, tonumber(cost))
    add(events[event].symbols, object .. " " .. symbol, tonumber(cost))
  end
  return events
end

local function perf_report_totals(path)
  local totals = {}
  local text = run("perf report -i %s --stdio --no-group --no-children -g none --sort comm", path)
  for event, total in text:gmatch "of events? '([^\n]*)'\n# Event count %(approx%.%): (%d+)" do
    totals[event] = total ~= "0" and tonumber(total) or nil
  end
  return totals
end

--- perf misnames the stubs of the PLT, and may pick another alias in the system's code.
local function own_symbols(costs)
  local own = {}
  for key, cost in pairs(costs) do
    if key:find(dir.path, 1, true) or key:find "^/tmp/perf%-" then
      local is_stub = key:find "@plt$" or key:find " _init$" or key:find " %[.*%]$"
      add(own, is_stub and "stubs" or key, cost)
    end
  end
  return own
end

local function has_self(row)
  return row.self > 0
end

local function assert_agrees(path, options)
  local profile, totals = load(path, { no_debug_info = true }), {}
  for event, expected in pairs(perf_script(path)) do
    local p, objects, symbols, same = profile:use(event), {}, {}, 0
    for _, row in ipairs(p:functions():where(has_self)) do
      add(objects, row.module or "[unknown]", row.self)
      add(symbols, ("%s %s"):format(row.module or "[unknown]", row.name), row.self)
    end
    for key, cost in pairs(expected.symbols) do
      same = same + math.min(cost, symbols[key] or 0)
    end
    assert.same(expected.objects, objects)
    assert.same(own_symbols(expected.symbols), own_symbols(symbols))
    assert.is_true(same >= 0.9 * expected.total, event)
    totals[event] = p.total
  end
  assert.truthy(next(totals))
  if not (options and options.is_group) then -- perf report joins those
    assert.same(perf_report_totals(path), totals)
  end
  return load(path)
end

--- What a program printed of its own clock, in ns by function.
local function own_times(output)
  local times = {}
  for name, time in output:gmatch "(%S+) (%d+)\n" do
    times[name] = tonumber(time)
  end
  return times
end

--- A busy machine makes a program slower by its own clock too, and that time is `ready`.
local function assert_shares(profile, times, whole)
  for name, time in pairs(times) do
    local total = profile:focus("=" .. name).total
    assert.near(time / times[whole], total / profile:focus("=" .. whole).total, 0.05, name)
  end
end

--- Compares the frames at every `step`th byte of a program's code with addr2line's.
local function assert_inlining(program, step, tool)
  local path, addresses = dir:file(program), {}
  local text, size = run("readelf -SW %s", program):match "%.text%s+PROGBITS%s+(%x+) %x+ (%x+)"
  for address = tonumber(text, 16), tonumber(text, 16) + tonumber(size, 16) - 1, step do
    table.insert(addresses, ("0x%x\n"):format(address))
  end
  dir:file("addresses", table.concat(addresses))
  local symbolizer <close>, mapping, inlined = pk.symbolizer(), { path = path }, 0
  local answers = run("%s -afie %s <addresses", tool, program) .. "0x"
  for address, lines in answers:gmatch "(%x+)\n(.-\n)0x" do
    local frames = symbolizer:frames { mapping = mapping, relative = tonumber(address, 16) }
    local expected, got = {}, {}
    for name, file, line in lines:gmatch "([^\n]*)\n[^\n]-([^/\n]*):([%d?]+)[^\n]*\n" do
      line = tonumber(line) ~= 0 and tonumber(line)
      table.insert(expected, 1, { name, line and file .. ":" .. line or "" })
    end
    for i, frame in ipairs(frames or {}) do
      got[i] =
        { frame.fn.name, frame.line and frame.file:match "[^/]*$" .. ":" .. frame.line or "" }
    end
    if frames then -- else it is padding, which addr2line gives to the function before
      expected[1][1] = got[1][1] -- ours is the symbol, such as f.cold
      assert.same(expected, got, address)
      inlined = inlined + #frames - 1
    end
  end
  assert.is_true(inlined > 10)
end

--- Whether some stack has these functions in this order.
local function assert_path(profile, ...)
  local pattern = table.concat({ ... }, ";.-")
  for stack in pairs(helper.folded(profile)) do
    if (stack .. ";"):find(pattern .. ";") then
      return
    end
  end
  error("no stack has " .. pattern)
end

local function assert_work(p)
  assert_path(p, "start_thread;in_thread;stir")
  for _, name in ipairs { "in_child", "after_exec", "in_library" } do
    assert_path(p, "main;" .. name .. ";stir")
  end
  assert_path(p, "main;in_jit;compiled at run time")
end

describe("native code", function()
  local WORK, processes = "./work ./library.so", {}

  local function record_work(flags, command)
    local path = record(flags, command or WORK)
    for _, row in ipairs(load(path, { no_debug_info = true }):rows("labels", { by = "process" })) do
      processes[row.name] = true
    end
    return path
  end

  setup(function()
    local keep = "-g -O2 -fno-omit-frame-pointer -fno-optimize-sibling-calls"
    local framed = "-g -O0" -- so that leaves have frames too
    run("cc %s -pthread %swork.c -o work -ldl", framed, SOURCES)
    run("cc %s -DLIBRARY -shared -fPIC %swork.c -o library.so", framed, SOURCES)
    run("cc -g -O2 -fno-ipa-icf -pthread %swork.c -o optimized -ldl", SOURCES)
    run("c++ %s %swork.cc -o work-cc", keep, SOURCES)
    run("cc %s %sallocate.c -o allocate", keep, SOURCES)
  end)

  teardown(function()
    local _ <close> = dir
    for pid in pairs(processes) do
      os.remove(("/tmp/perf-%s.map"):format(pid))
    end
  end)

  it_records("agrees with perf on a flat recording of several events", function()
    local p = assert_agrees(record_work "-e cpu-clock -e page-faults/period=1/ --sample-cpu")
    assert.equal(2, #p.metrics)
    assert.is_true(#p:rows("labels", { by = "cpu" }) > 0)
  end)

  it_records("agrees with perf on a group's counters", function()
    assert_agrees(
      record("--no-inherit -e '{cpu-clock,page-faults}:S'", "./work"),
      { is_group = true }
    )
  end)

  for _, flags in ipairs { "-g", "-g -z", "-g --buildid-mmap" } do
    it_records("follows threads, fork, exec, dlopen and a JIT compiler: " .. flags, function()
      assert_work(assert_agrees(record_work(flags)))
    end)
  end

  it_records("unwinds through libc, a signal and the kernel, and marks what it cannot", function()
    local p = assert_agrees(record_work("--call-graph dwarf", "./optimized ./library.so"))
    assert_work(p)
    assert_path(p, "^_start", "main;in_libc", "qsort[%w_]*", "compare")
    assert_path(p, "^_start", "main", "[%w_]*raise", "in_handler;stir")
    assert_path(p, "^%[truncated%];in_deep_frame;stir")
    assert.matches("dwarf,65528", table.concat(p.warnings))
    if p.metric == "cpu-clock" then -- and not cpu-clock:u, as for a user who may not see the kernel
      assert_path(p, "^_start", "main;in_kernel", "vfs_read")
    end
    local cut = column(p, "total")["[truncated]"] - column(p, "total").in_deep_frame
    assert.is_true(cut < 0.05 * p.total)
  end)

  it_records("reads a pipe, and many processes", function()
    local loop = "sh -c 'for i in 1 2 3 4 5 6 7 8; do ./work & done; wait'"
    local profkit = helper.command("folded", "-")
    local folded = run("perf record -q -N -e cpu-clock -g -o - %s | tee piped | %s", loop, profkit)
    local p = assert_agrees(dir:file "piped")
    assert.same(helper.folded(assert(pk.parse(folded))), helper.folded(p))
    assert.equal(8, #p:focus("=after_exec"):rows("labels", { by = "process" }))
  end)

  it_records("recovers a recording that was killed", function()
    local script = "./work; ./work; ./work; sleep 0.3; kill -KILL $PPID"
    run("perf record -q -N -e cpu-clock -g -m 2 -o killed sh -c '%s' || true", script)
    local p = load(dir:file "killed")
    assert.matches("did not finish", p.warnings[1])
    assert_path(p, "main;after_exec;stir")
  end)

  it_records("never takes names from a binary that was built again", function()
    for _, flags in ipairs { "", "-z" } do
      run "cp work changing"
      local path = record(flags, "./changing")
      run "rm changing && cp optimized changing && touch -d '+2 seconds' changing"
      local p = load(path)
      assert.is_nil(column(p, "total").after_exec)
      assert.matches("changing [hm]a.*, so frames with %d%d+%.%d%%", table.concat(p.warnings))
    end
  end)

  it_records("never takes one build's names for another's at the same path", function()
    local script = "cp work twice; ./twice; cp work-cc next; mv next twice; ./twice"
    local p = load(record("", ("sh -c '%s'"):format(script)))
    local first = p:rows("labels", { by = "process" }):where(function(row)
      return column(p:where_label("process=" .. row.name), "self")["shop::add(int)"] ~= nil
    end)
    assert.equal(1, #first)
    assert.is_nil(column(p, "self").stir)
    assert.matches("twice may have changed", table.concat(p.warnings))

    p = load(record("", "sh -c 'cp work over; ./over; sleep 3; cp work-cc over; ./over'"))
    assert.matches("over was written again.*%-%-buildid%-mmap", table.concat(p.warnings))
    assert.is_nil(column(p, "self")["shop::add(int)"])
  end)

  it_records("does not take the JIT map of another process of that id", function()
    local path = record_work ""
    local map = load(path):functions():where(function(row)
      return row.name == "compiled at run time"
    end)[1].module
    local changes =
      { ["is older"] = "touch -d '-10 minutes'", ["is newer"] = "touch -d '+1 minute'" }
    if helper.shell "id -u" == "0\n" then
      changes["belongs to another user"] = "chown nobody"
    end
    for fault, change in pairs(changes) do
      run("%s %s", change, map)
      local p = load(path)
      assert.is_nil(column(p, "self")["compiled at run time"])
      assert.matches(".map " .. fault, table.concat(p.warnings), 1, true)
      assert.truthy(column(load(path, { symbols = "/tmp" }), "self")["compiled at run time"])
      run("chown $(id -u) %s", map)
    end
  end)

  it_records("marks the stacks of code without frame pointers, and only those", function()
    run("cc -g -O2 -fomit-frame-pointer %sallocate.c -o frameless", SOURCES)
    local p = load(record("-g", "./frameless")):focus "=spin"
    assert.equal(p.total, column(p, "total")["[truncated]"])
    assert.matches("without frame pointers.*%-%-call%-graph dwarf", table.concat(p.warnings))
    run("cc -g -O0 %sallocate.c -o framed", SOURCES)
    assert.is_nil(column(load(record("-g", "./framed")):focus "=spin", "total")["[truncated]"])
  end)

  it_records("unwinds through what perf inject --jit made", function()
    dir:file("fib.js", "function f(n) { return n < 2 ? n : f(n - 1) + f(n - 2) }\nf(35)\n")
    record("-k mono --call-graph dwarf,16384", "node --perf-prof fib.js")
    run "perf --buildid-dir cache inject --jit -i perf.data -o injected"
    assert_path(load(dir:file "injected", { no_debug_info = true }), "^_start", "JS:%*f [^;]*")
  end)

  it("takes an arm64 leaf's caller from the link register", function()
    local function code(name, body)
      return (".type %s,@function\n%s:\n.cfi_startproc\n%s\n.cfi_endproc\n.size %s,.-%s\n.balign 16\n"):format(
        name,
        name,
        body,
        name,
        name
      )
    end
    local framed =
      "stp x29, x30, [sp, -16]!\n.cfi_def_cfa_offset 16\n.cfi_offset 30, -8\nbl %s\nnop"
    dir:file(
      "arm.s",
      code("leaf", "nop\nret")
        .. code("middle", framed:format "leaf")
        .. code("top", framed:format "middle")
    )
    run "clang --target=aarch64-linux-gnu -nostdlib -shared -fuse-ld=lld arm.s -o arm.so"
    local leaf = tonumber(run("readelf -SW arm.so"):match "%.text%s+PROGBITS%s+%x+ (%x+)", 16)
    local in_middle, in_top = leaf + 16 + 8, leaf + 32 + 8
    local function sample(cost, link, ...)
      return perf.sample { time = 2, cost = cost, tail = ("<i8i8"):pack(2, link), ... }
    end
    local p = assert(pk.parse(perf.pipe {
      perf.event(1, 0, { sample_type = 1 << 12, registers = 1 << 30 }),
      perf.map(1, 1, 0, 0x10000, 0, dir:file "arm.so"),
      sample(1, in_middle, leaf, in_top),
      sample(2, in_middle, leaf, in_middle, in_top),
      sample(4, in_middle, in_middle, in_top), -- the register is left over from its own call
    }))
    assert.same({ ["top;middle;leaf"] = 3, ["top;middle"] = 4 }, helper.folded(p))
  end)

  it_records("agrees with perf on C++", function()
    local p = assert_agrees(record("--call-graph dwarf", "./work-cc"))
    assert_path(p, "main;shop::add%(int%)")
    assert_path(p, "main;shop::add%(double%)")
    assert_path(p, "main;void shop::sort<long>%(long%)")
  end)

  for _, mangling in ipairs { "", "-C symbol-mangling-version=v0" } do
    it_records("agrees with perf on Rust " .. mangling, function()
      run("rustc -g -O %s %swork.rs -o work-rs", mangling, SOURCES)
      assert_path(
        assert_agrees(record("--call-graph dwarf", "./work-rs")),
        "work::main;work::sum[:<u32>]*"
      )
      assert_inlining("work-rs", 257, "llvm-addr2line")
    end)
  end

  it("has the inlined calls and lines of addr2line", function()
    assert_inlining("optimized", 1, "addr2line")
    assert_inlining("work-cc", 3, "llvm-addr2line")
    run("clang -g -O2 -pthread %swork.c -o by-clang -ldl", SOURCES)
    assert_inlining("by-clang", 1, "llvm-addr2line")
  end)

  --- The self and total of each function in a report of pprof's Perl script, or of jeprof.
  local function text_report(command)
    local self, total = {}, {}
    for own, all, name in run(command):gmatch "\n%s*([%d.]+) +%S+%% +%S+%% +([%d.]+) +%S+%% (%S+)" do
      self[name], total[name] = tonumber(own), tonumber(all)
    end
    return self, total
  end

  local function assert_like(command, p, names, tolerance)
    local self, total = text_report(command)
    for _, name in ipairs(names) do
      assert.near(self[name], column(p, "self")[name] or 0, tolerance)
      assert.near(total[name], column(p, "total")[name], tolerance)
    end
  end

  local KEEPERS = { "main", "keep", "keep_small", "keep_large" }

  it("agrees with jeprof", function()
    local settings = "prof:true,prof_final:true,prof_accum:true,lg_prof_sample:14,prof_prefix:je"
    run("MALLOC_CONF=%s LD_PRELOAD=libjemalloc.so.2 ./allocate && mv je.*.heap heap", settings)
    for _, metric in ipairs { "inuse_space", "inuse_objects", "alloc_space" } do
      local command = ("jeprof --text --show_bytes --%s allocate heap"):format(metric)
      assert_like(command, load(dir:file "heap", { metric = metric }), KEEPERS, 3) -- of rounding
    end
  end)

  local function assert_charges_callers(p)
    local self = column(p:focus "=main", "self")
    for _, way in ipairs { "malloc", "realloc", "new", "aligned_new", "nothrow_new", "small" } do
      assert.truthy(self["by_" .. way], way)
    end
    for name in pairs(column(p:focus "by_", "self")) do
      assert.matches("^by_", name)
    end
  end

  it("charges no part of jemalloc when it is linked statically", function()
    run("c++ -g -O1 %sways.cc -l:libjemalloc.a -pthread -ldl -o static", SOURCES)
    run "MALLOC_CONF=prof:true,prof_final:true,prof_prefix:st ./static && mv st.*.heap heap"
    assert_charges_callers(load(dir:file "heap"))
  end)

  it("charges no part of tcmalloc in its samples and growth stacks", function()
    run("c++ -g -O1 -DTCMALLOC %sways.cc -l:libtcmalloc.so.4 -o sampled", SOURCES)
    run "TCMALLOC_SAMPLE_PARAMETER=524288 ./sampled"
    assert_charges_callers(load(dir:file "sample"))
    assert_charges_callers(load(dir:file "growth"))
  end)

  it("does not take Rust's inlined new for the allocator's", function()
    dir:file(
      "index.rs",
      [[
      struct Index(Vec<u8>);
      impl Index { #[inline(always)] fn new() -> Index { Index(fill()) } }
      #[inline(never)] fn fill() -> Vec<u8> { vec![1; 1 << 24] }
      fn main() { let index = Index::new(); println!("{:p}", index.0.as_ptr()); std::mem::forget(index) }
    ]]
    )
    run "rustc -O -C debuginfo=1 index.rs"
    run "MALLOC_CONF=prof:true,prof_final:true,prof_prefix:rs LD_PRELOAD=libjemalloc.so.2 ./index && mv rs.*.heap heap"
    assert_path(load(dir:file "heap"), "index::main", "new", "index::fill")
  end)

  it("never takes names from another build with the same inode and an earlier date", function()
    run "cp allocate reused && HEAPPROFILE=re LD_PRELOAD=libtcmalloc.so.4 ./reused"
    run "cp optimized reused && cp re.0001.heap copied"
    local p = load(dir:file "copied")
    assert.matches("reused may have changed", table.concat(p.warnings))
    run "cp allocate reused && touch copied"
    assert.truthy(column(load(dir:file "copied"), "self").keep)
  end)

  it("agrees with gperftools' pprof", function()
    run "HEAPPROFILE=tc LD_PRELOAD=libtcmalloc.so.4 ./allocate"
    local heap = load(dir:file "tc.0001.heap")
    assert.equal(100 * 20000 + 50000 * 40, column(heap, "self").keep)
    assert_like("google-pprof --text --show_bytes allocate tc.0001.heap", heap, KEEPERS, 0)
    run "CPUPROFILE=cpu CPUPROFILE_FREQUENCY=500 LD_PRELOAD=libprofiler.so.0 ./allocate"
    local cpu = load(dir:file "cpu", { metric = "samples" })
    assert_like("google-pprof --text allocate cpu", cpu, { "spin" }, 0) -- it drops common callers
  end)

  describe("waiting", function()
    local SWITCHES = "-e cpu-clock -e context-switches/period=1/ --switch-events"

    local function record_waits(flags, argument)
      run("cc -O1 -g -pthread %swaits.c -o waits", SOURCES)
      run(
        "perf record -q -N -o perf.data %s -m 8M --call-graph dwarf,2048 ./waits %s > times",
        flags,
        argument
      )
      return load(dir:file "perf.data"):use "wall", own_times(run "cat times")
    end

    local function share_of(profile, name, activity)
      local part = profile:focus("=" .. name)
      return part:where_label("activity=" .. activity).total / part.total
    end

    it_records("in sleeps takes as long as by the program's own clock", function()
      local p, times = record_waits(SWITCHES, "")
      assert_shares(p, times, "main")
      assert.equal("./waits", p.command)
      assert.equal(p.duration, p.total)
      assert.is_true(share_of(p, "compute", "waiting") < 0.05)
      assert.is_true(share_of(p, "sleep_long", "running") < 0.05)
    end)

    it_records("for a lock does too, and each thread's time is its life", function()
      local p, times = record_waits(SWITCHES, "lock")
      assert_shares(p, times, "main")
      local lives = {}
      local tasks = run "perf script -G --ns --show-task-events -F tid,time"
      for seconds, ns, kind, tid in tasks:gmatch "(%d+)%.(%d+): PERF_RECORD_(%u+)[^\n]-%d+[:/](%d+)" do
        add(lives, tid, (kind == "EXIT" and 1 or -1) * tonumber(seconds .. ns))
      end
      assert.same(lives, helper.by_name(p:rows("labels", { by = "tid" }), "self"))
    end)

    local TRACEPOINTS = "-e cpu-clock -e sched:sched_switch -e sched:sched_waking --switch-events"
    local trial = ("perf record -N %s -o %s true"):format(TRACEPOINTS, dir:file "trial")
    local it_traces = can_record and select(3, helper.shell(trial)) == 0 and it or pending

    it_traces("is ended by the thread that held the lock", function()
      local p, times = record_waits(TRACEPOINTS, "lock")
      assert_shares(p, times, "main")
      local holder = p:focus("=hold_lock"):rows("labels", { by = "tid" })[1].name
      local wakers = p:focus("=take_lock"):rows("labels", { by = "waker_tid" })
      assert.equal(holder, wakers[1].name)
    end)

    local it_has_java = select(3, helper.shell "command -v javac") == 0 and it or pending

    -- The JVM misses samples on a busy machine, so only its waits are compared.
    it_has_java("in Java takes as long as by the program's own clock", function()
      run("javac -d . %sWaits.java", SOURCES)
      local flags =
        "filename=waits.jfr,settings=profile,jdk.ThreadSleep#threshold=0ms,jdk.JavaMonitorEnter#threshold=0ms"
      local times = own_times(run("java -XX:StartFlightRecording:%s Waits", flags))
      local p = load(dir:file "waits.jfr"):use("wall"):where_label "thread=worker"
      local locked = p:where_label("class=Waits$Ledger"):where_label "previous_owner=holder"
      assert.near(times.takeLock / times.work, locked.total / times.work, 0.05)
      local slept = p:focus("=Waits.sleep(int)"):where_label "activity=waiting"
      assert.near(times.sleep / times.work, slept.total / times.work, 0.05)
      assert.is_true(p.total >= 0.95 * times.work)
      local rounds = p:rows("slowest", { of = "=app.Round", limit = 99 })
      assert.equal(30, #rounds)
      assert.equal("/round/" .. -rounds[1].arguments.number, rounds[1].arguments.route)
    end)
  end)
end)
