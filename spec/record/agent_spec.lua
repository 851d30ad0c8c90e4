local helper = require "spec.support.helper"
local parsing = require "spec.support.parsing"
local pk = require "profkit"

describe("the agent", function()
  for host, command in pairs {
    luajit = "luajit run.lua",
    ["lua5.1"] = "lua5.1 run.lua",
    nvim = "nvim --headless --clean -c 'luafile run.lua' -c quit",
  } do
    it("reads a 60/30/10 split in " .. host .. " #slow", function()
      local dir <close> = helper.directory()
      dir:file("agent.lua", (helper.profkit "agent"))
      dir:file("split.lua", helper.read "spec/record/split.lua")
      dir:file("run.lua", 'dofile("agent.lua").start { output = "out" } dofile("split.lua").run(2)')
      helper.shell(("cd %s && %s </dev/null"):format(dir.path, command))
      local p = assert(pk.load(dir:file "out"))
      local costs = helper.by_name(p:functions(), "self")
      for name, share in pairs { sixty = 60, thirty = 30, ten = 10 } do
        assert.near(share, 100 * costs["split." .. name] / p.total, 5)
      end
    end)
  end

  for _, lua in ipairs { "luajit", "lua5.1" } do
    it("sees coroutines and cuts deep stacks in " .. lua, function()
      local dir <close> = helper.directory()
      local script = [[
        local function spin()
          local finish = os.clock() + 0.15
          while os.clock() < finish do for _ = 1, 1e6 do end end
        end
        local function task() spin() end
        local function deep(n) if n == 0 then spin() else deep(n - 1) end end
        coroutine.wrap(task)()
        deep(1000)
      ]]
      helper.profkit("record", "--lua", lua, "-o", dir:file "out.pb.gz", dir:file("s.lua", script))
      local folded = assert(pk.load(dir:file "out.pb.gz")):report "folded"
      assert.matches("%f[^\n%z]task;spin", folded)
      assert.matches("%(truncated%);deep;deep;[dep;]*spin", folded)
    end)
  end

  for lua, compile in pairs {
    luajit = "luajit -b s.lua s.out",
    ["lua5.1"] = "luac5.1 -s -o s.out s.lua",
  } do
    it("tells apart the functions on one line, and in stripped bytecode, in " .. lua, function()
      local dir <close> = helper.directory()
      local spin = "local t = os.clock() + %s while os.clock() < t do for _ = 1, 1e5 do end end"
      local script = "local M = {} function M.one() %s end function M.two() %s end "
        .. "function three() %s end M.one() pcall(M.two) three() _G.M = M"
      dir:file("s.lua", script:format(spin:format(0.1), spin:format(0.1), spin:format(0.11)))
      helper.shell(("cd %s && %s"):format(dir.path, compile))
      for file, prefix in pairs { ["s.lua"] = "M.", ["s.out"] = "" } do
        helper.profkit("record", "--lua", lua, "-o", dir:file "out.pb.gz", dir:file(file))
        local folded = assert(pk.load(dir:file "out.pb.gz")):report "folded"
        for _, name in ipairs { prefix .. "one", prefix .. "two", "three" } do
          assert.matches(";" .. name .. "[ ;]", folded)
        end
      end
    end)
  end

  for signal, expected in pairs { TERM = 143, HUP = 129, USR1 = 138 } do
    it("under record --lua is ended by SIG" .. signal .. ", and its samples are written", function()
      local dir <close> = helper.directory()
      local script = [[
        local function busy() while os.clock() < 0.1 do for _ = 1, 1e5 do end end end
        busy()
        os.execute("kill -%s " .. os.getenv "RECORDER")
        while os.clock() < 20 do end
      ]]
      local command = helper.command(
        "record",
        "--lua",
        "luajit",
        "-o",
        dir:file "out.folded",
        dir:file("s.lua", script:format(signal))
      )
      local line = "export RECORDER=$$ TMPDIR=" .. dir.path .. "; exec " .. command
      assert.equal(
        expected,
        select(3, helper.shell("env --default-signal sh -c " .. helper.quote(line)))
      )
      assert.matches("busy", helper.read(dir:file "out.folded"))
      assert.equal("out.folded\ns.lua\n", (helper.shell("ls -A " .. dir.path)))
    end)
  end

  it("names what is wrong with a file", function()
    local text = parsing.fixture "agent/small.profile"
    for _, case in ipairs {
      { "agent 1", "agent 3", "needs a newer profkit" },
      { "function 2", "function 3", "x:5: expected function 2" },
      { "node 2 1 2", "node 2 1 9", "x:7: this node's parent or function is not defined" },
      { "sample 2", "sample 7", "x:9: node 7 is not defined" },
    } do
      local message = parsing.refusal("agent", parsing.edited(text, case[1], case[2]))
      assert.matches(case[3], message, 1, true)
    end
  end)

  it("warns of a file that is cut off within a record", function()
    parsing.check_cuts("agent", parsing.fixture "agent/small.profile", function(part)
      return not part:find "\n$"
    end)
  end)

  it("keeps the caveat of version 1 only where there is (C code)", function()
    local text =
      parsing.edited(parsing.fixture "agent/small.profile", "function 1", "caveat host\nfunction 1")
    assert.equal("host", assert(pk.parse(text)).warnings[1])
    assert.same({}, assert(pk.parse(text .. ("sample 1 4000\n"):rep(50))).warnings)
  end)

  it("warns of too few samples, and of time that could not be placed", function()
    local text = parsing.fixture "agent/marks.profile"
    assert.matches("^25.0%% of the time is %(host or C code%)", assert(pk.parse(text)).warnings[1])
    assert.matches("^too few samples %(4%)", assert(pk.parse(text)).warnings[2])
    assert.same({}, assert(pk.parse(text .. ("sample 1 4000 compiled 0 20000\n"):rep(50))).warnings)
  end)

  it("names what is wrong with labels, spans and aborts", function()
    local text = parsing.fixture "agent/marks.profile"
    for _, case in ipairs {
      { "labels 1", "labels 2", "expected labels 1" },
      { "span 3", "span 9", "node 9 is not defined" },
      { "interpreted 1", "interpreted 2", "labels 2 are not defined" },
      { "abort 1", "abort 7", "this trace's function is not defined" },
    } do
      local message = parsing.refusal("agent", parsing.edited(text, case[1], case[2]))
      assert.matches(case[3], message, 1, true)
    end
  end)

  it("has a format that is found from content", function()
    local p = assert(pk.load "spec/fixtures/agent/small.profile")
    assert.same({ update = 4000000, ["update;(C code)"] = 8000000 }, helper.folded(p))
    assert.equal("game.lua", p:functions():where("=update")[1].module)
  end)

  it("leaves the word to a user's report", function()
    local dir <close> = helper.directory()
    local plugin =
      dir:file("p.lua", 'require("profkit").reports.agent = { run = function() return "mine" end }')
    assert.matches(
      "^mine",
      (helper.profkit("agent", "spec/fixtures/agent/small.profile", "--plugin", plugin))
    )
  end)

  it("has its options checked by record --lua", function()
    local function record(...)
      return select(2, helper.profkit("record", "--lua", "luajit", "-e", "", ...))
    end
    assert.matches(
      "^profkit: with %-%-lua, %-%-rate is at most 1000\n$",
      (record("--rate", "5000"))
    )
    assert.matches("stacks%)  samples: ", (record("--metric", "samples")))
  end)

  it("is run by record --lua, which passes the status on", function()
    assert.equal(3, select(3, helper.profkit("record", "--lua", "luajit", "-e", "os.exit(3)")))
  end)
end)
