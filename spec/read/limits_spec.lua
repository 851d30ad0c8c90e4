--- Hostile input is refused quickly and by name, and extreme but honest input gets through.

local helper = require "spec.support.helper"
local pk = require "profkit"

-- The sanitizers reserve terabytes of addresses, so only a plain build can run under a ulimit.
local CONFINED = (os.getenv "LD_PRELOAD" and "" or "ulimit -v 1000000; ") .. "timeout 60 "

local function confined(bytes, ...)
  local dir <close> = helper.directory()
  return helper.shell(CONFINED .. helper.command(dir:file("input", bytes), ...))
end

local function assert_refused(message, bytes, ...)
  local _, said, status = confined(bytes, ...)
  assert.equal(2, status, said)
  assert.matches("input:.*" .. message, said)
end

describe("in little memory and time, profkit refuses", function()
  it("a gzip bomb", function()
    local bomb = helper.gzip(("a"):rep(16 << 20)):rep(512) -- 8 GiB
    assert_refused("limit of 64 MiB", helper.gzip "a;b 1\n" .. bomb)
    assert_refused("limit of 64 MiB", helper.gzip "events: Ir\nfn=" .. bomb)
    assert_refused("limit of 64 MiB", helper.gzip '[{"ph":"X","ts":0,"dur":1,"name":"' .. bomb)
  end)

  it("a length of 2^60", function()
    assert_refused(
      "",
      "\x0a\x04\x08\1\x10\2\x12\x80\x80\x80\x80\x80\x80\x80\x80\x10",
      "--parser",
      "pprof"
    )
    assert_refused("limit of 64 MiB", "{)\3s\xff\xff\xff\x7f")
  end)

  it("a million nested brackets", function()
    assert_refused("limit of 200", '{"traceEvents":[{"ph":"X","ts":0,"args":' .. ("["):rep(1000000))
    assert_refused("limit of 200", "{" .. (")\1"):rep(1000000))
    assert_refused(
      "limit of 200",
      "%% Analysis results:\n{ analysis_options, " .. ("["):rep(1000000) .. ".\n",
      "--parser",
      "fprof"
    )
  end)

  it("marshal references that double forty times", function()
    local parts = { "{)\41\xa9\1N" }
    for slot = 0, 39 do
      parts[#parts + 1] = ("<c3i4c1i4"):pack("\xa9\2r", slot, "r", slot)
    end
    assert_refused("expected", table.concat(parts) .. "N0", "--parser", "pstats")
  end)

  it("too many metrics, and too deep a stack", function()
    local events = {}
    for i = 1, 257 do
      events[i] = "e" .. i
    end
    assert_refused(
      "limit of 256 metrics",
      "events: " .. table.concat(events, " ") .. "\nfn=f\n1 1\n"
    )
    assert_refused("limit of 2,000,000 frames", "a;b 1\n" .. ("a;"):rep(2000001) .. " 1\n")
  end)
end)

describe("profkit", function()
  it("takes an id of 2^40 for a name, not a size", function()
    assert.matches("7  100.0%%.* f\n", confined "events: Ir\nfn=(1099511627776) f\n1 7\n")
    local node = '{"id":1099511627776,"callFrame":{"functionName":"f"}}'
    local root = '{"id":1,"callFrame":{"functionName":"(root)"},"children":[1099511627776]}'
    assert.matches(
      "7.00 us  100.0%%.* f\n",
      confined(
        ('{"nodes":[%s,%s],"startTime":0,"endTime":7,"samples":[1099511627776],"timeDeltas":[0]}'):format(
          root,
          node
        )
      )
    )
  end)

  it("reads a bpftrace key of a million commas", function()
    local text = "@[\n    main+1\n]: 2\n@[\n    main+1\n" .. (","):rep(1000000) .. "\n, a]: 5\n"
    assert.matches("7  100.0%%.* main\n", confined(text, "--parser", "stacks"))
  end)

  it("stops at the limit on distinct data", function()
    local lines, limit = {}, pk.limits.memory
    for i = 1, 50000 do
      lines[i] = "main;f" .. i .. " 1\n"
    end
    pk.limits.memory = 1 << 20
    local repeated, p, message = pk.parse(lines[1]:rep(500000)), pk.parse(table.concat(lines))
    pk.limits.memory = limit
    assert.same({ 500000, nil }, { repeated.total, p })
    assert.matches("profkit.limits.memory", message)
  end)

  it("passes a stack 100,000 frames deep through every filter and report #slow", function()
    local dir <close> = helper.directory()
    local b, frames = pk.builder(), {}
    for depth = 1, 100000 do
      frames[depth] = b:fn { name = "f" .. depth % 1000, file = "src/" .. depth % 7 .. ".c" }
    end
    local instruction = b:instruction { mapping = { path = "/gone/app" }, offset = 0xabc }
    b:stack(
      frames,
      5,
      { line = 1, instruction = instruction, labels = { thread = "t" }, time = 0, duration = 1000 }
    )
    b:spans { node = b:stacks(pk.column(frames), pk.column { #frames }), time = 0, duration = 1000 }
    local p = assert(b:finish())
    local ARGUMENTS = {
      SELECTOR = "=f5",
      PATH = "f1;...;f9",
      BY = "file",
      ["KEY=VALUE"] = "thread=t",
      KEY = "thread",
      ["FROM..TO"] = "0s..",
      FACTOR = 1,
      DIRECTORY = "src",
      TAGS = "spec/fixtures/tags/tags",
    }
    for name, filter in pairs(pk.filters) do
      assert.equal(
        name == "ignore" and 0 or 5,
        p[name](p, filter.argument and ARGUMENTS[filter.argument]).total,
        name
      )
    end
    local OPTIONS = {
      callers = { of = "=f5" },
      callees = { of = "=f5" },
      owners = { codeowners = dir:file("CODEOWNERS", "* @all") },
    }
    -- All the cost is in the leaf, f0 in src/5.c, which f999 calls. Names repeat every 1,000 frames.
    local LEAF = "5 +100.0%%[^\n]* f0%f[%W]"
    local SHOWS = {
      top = LEAF,
      summary = LEAF,
      lines = LEAF,
      tree = LEAF,
      calltree = LEAF,
      callers = "5 +100.0%%[^\n]* f4%f[%W]",
      callees = "5 +100.0%%[^\n]* f6%f[%W]",
      owners = "5 +100.0%% +@all\n",
      labels = "5 +100.0%% +thread +t\n",
      timeline = "\nf0 +100.0%%",
      phases = "5 +100.0%% +f0 ",
      instructions = "5 +100.0%%[^\n]*abc",
      latency = "1 +1.00 us[^\n]* f0%f[%W]",
      slowest = "1.00 us +f0%f[%W]",
      info = "100,000 stack nodes",
      dot = '"f0\\n',
      flame = ">f1[ <].*</svg>%s*$",
      html = "100.0%%.*f0%f[%W].*</html>%s*$",
    }
    for name in pairs(pk.reports) do
      local report = name ~= "jit" and p:report(name, OPTIONS[name])
      if name == "jit" then -- only the agent's profiles have what it shows
        assert.has_error(function()
          p:report "jit"
        end)
      elseif pk.parsers[name] then
        local back = assert(pk.parse(report, { parser = name }))
        local leaf = back:top(1)[1]
        assert.same({ "f0", 5, 5 }, { leaf.name, leaf.self, back.total }, name)
        assert.is_true(back.shape == "graph" or back:columns("nodes").depth:max() == #frames, name)
      else
        local pattern = assert(SHOWS[name], "say in SHOWS what this report must show: " .. name)
        assert(report:find(pattern), name .. " lacks " .. pattern .. " in\n" .. report:sub(1, 2000))
      end
    end
    assert.equal(500, p:calltree({ inverted = true })[500].depth)
    assert.equal(100000, #pk.diff(p, p:scale(2)):rows()[1].path)
  end)

  it("tells the collector what its profiles hold #slow", function()
    local script = [[
      local pk, lines = require "profkit", {}
      for i = 1, 3000 do lines[i] = ("a;b%d;c%d 1\n"):format(i % 50, i % 61) end
      local p = pk.parse(table.concat(lines))
      for _, mode in ipairs { "generational", "incremental" } do
        collectgarbage(mode)
        for _ = 1, ROUNDS do p:scale(2):top(1) end
      end
      print(io.open("/proc/self/status"):read("a"):match "VmHWM:%s*(%d+)")
    ]]
    local function peak(rounds)
      local command = "ASAN_OPTIONS=quarantine_size_mb=1 %s/lua -e %s"
      return tonumber(
        (helper.shell(command:format(helper.build, helper.quote((script:gsub("ROUNDS", rounds))))))
      )
    end
    assert.is_true(peak(1500) < peak(500) + 20000) -- kilobytes; the 2,000 more profiles hold 200,000
  end)

  it("stops a load on Ctrl-C, and carries on", function()
    local script = [[
      local endless = io.popen "yes 'a;b 1'"
      local function interrupt(done) if done < 3000000 then io.popen "kill -INT $PPID":close() end end
      print(pcall(require("profkit").load, endless, { progress = interrupt }))
      print(require("profkit").parse "a;b 2".total)
    ]]
    assert.matches(
      "^false\t.*interrupted!\n2\n",
      helper.shell(("timeout 60 %s/lua -e %s"):format(helper.build, helper.quote(script)))
    )
  end)

  it("reads and writes alike where the host has a decimal comma #slow", function()
    local dir <close> = helper.directory()
    assert.equal(
      0,
      (select(3, helper.shell(("localedef -i de_DE -f UTF-8 %s/de_DE.UTF-8"):format(dir.path))))
    )
    local script = dir:file(
      "all.lua",
      [[
      local pk = require "profkit"
      assert(os.setlocale(arg[1]) and (arg[1] == "C" or ("%.1f"):format(0.5) == "0,5"))
      for i = 2, #arg do
        local p = pk.load(arg[i])
        for _, name in ipairs(p and { "top", "info", "tree", "dot", "folded", "speedscope", "callgrind", "flame", "summary" } or {}) do
          if not (name == "callgrind" and p:outline().signed) then -- it has no negative costs
            io.write(p:scale(0.5):report(name))
          end
        end
        io.write(p and p:report("top", { as = "json" }) or "")
        io.write(p and p:report("html") .. pk.diff(p, p:scale(1.5)):report() or "")
      end
    ]]
    )
    local function output(locale)
      local text, said, status = helper.shell( -- glibc's newlocale leaks its copy of LOCPATH
        ("ASAN_OPTIONS=detect_leaks=0 LOCPATH=%s %s/lua %s %s $(ls -dpSr spec/fixtures/*/* | grep -v /$ | awk -F/ '++seen[$3] <= 2')"):format(
          dir.path,
          helper.build,
          script,
          locale
        )
      )
      assert.equal(0, status, said)
      return text:gmatch "[^\n]+"
    end
    local other = output "de_DE.UTF-8"
    for line in output "C" do
      assert.equal(line, other())
    end
  end)
end)
