local helper = require "spec.support.helper"
local pk = require "profkit"
local recording = require "spec.support.recording"

local RECORD = "profkit record -o out.profkit --mode "
local WORK =
  "local function busy() local t = os.clock() repeat local _ = {} until os.clock() > t + 0.03 end busy() "

describe("a recorded script", function()
  local SURVEY = [[
    local function keys(t)
      local list = {}
      for key in pairs(t) do
        if key ~= "profkit.auto" then list[#list + 1] = tostring(key) end
      end
      table.sort(list)
      return table.concat(list, " ")
    end
    print(keys(_G), keys(package.loaded), keys(package.preload), keys(string), #package.searchers)
    print(keys(arg), arg[0], arg[-1], ...)
    print(pcall(debug.getlocal, 3, 1), (pcall(debug.getlocal, 4, 1)), debug.getinfo(1, "t").istailcall)
    print(select(2, coroutine.running()), coroutine.isyieldable(), pcall(coroutine.yield))
    print(debug.traceback "here")
    local parser = require "argparse"()
    parser:option "-o"
    print(parser:parse().o, require("profkit").parse("a;b 3\n").total)
    string.rep()
  ]]

  for _, mode in ipairs(recording.MODES) do
    it(("sees and prints what it would under the interpreter (%s)"):format(mode), function()
      local dir <close> = helper.directory()
      local expected = { recording.run(dir, "lua", SURVEY, "-o theirs") }
      assert.matches("theirs\t3\n$", expected[1])
      expected[2] = expected[2]:gsub("^[^:]*", "profkit")
      assert.same(expected, { recording.run(dir, RECORD .. mode, SURVEY, "-o theirs") })
    end)
  end

  it("finds none of profkit's modules or a plugin's globals", function()
    local dir <close> = helper.directory()
    dir:file(
      "plugin.lua",
      "WORD = 'mine' require('profkit').reports.word = { run = function() return WORD end }"
    )
    local script = "print(WORD, package.loaded.profkit, package.loaded.lpeg)"
    local command = "profkit record --plugin plugin.lua --report word -o -"
    assert.matches("^nil\tnil\tnil\nmine", (recording.run(dir, command, script)))
    assert.equal("nil\tnil\tnil\n", (recording.run(dir, "lua -l profkit.auto", script)))
  end)

  local DAMAGE = {
    ["removes io"] = "io = nil",
    ["empties every library"] = [[
      local next, G, files = next, _G, getmetatable(io.stdout)
      local tables = { files.__index, files, getmetatable "", package.searchers, package.loaded }
      for _, library in next, package.loaded do
        if library == G[_] and library ~= true then tables[#tables + 1] = library end
      end
      for _, t in next, tables do for key in next, t do t[key] = nil end end ]],
    ["replaces every function"] = [[
      local next, type, error = next, type, error
      package.preload.cjson, package.loaded.lpeg = error, {}
      debug.setmetatable("", { __index = error })
      debug.setmetatable(nil, { __index = error })
      for _, t in next, { string, table, math, io, os, debug, utf8, coroutine, package, _G } do
        for key, value in next, t do
          if type(value) == "function" then t[key] = function() error "replaced" end end
        end
      end ]],
  }
  local WAYS = {
    { "profkit record -o out.html", "%s", 0 },
    { "profkit record -o out.html", "%s; (nil)()", 1 },
    { "profkit record -o out.html", "local exit = os.exit %s exit(3)", 3 },
    { "lua -l profkit.auto", "%s", 0 },
    { "lua", "require('profkit').record(function() %s end, { output = 'out.html' })", 0 },
  }
  for name, damage in pairs(DAMAGE) do
    it("keeps its profile if it " .. name, function()
      for _, way in ipairs(WAYS) do
        local dir <close> = helper.directory()
        local script = way[2]:format(WORK .. damage)
        -- Lua never finalizes what cjson makes while the state is closing.
        local variables = "PROFKIT_OUTPUT=out.html LSAN_OPTIONS=detect_leaks=0"
        local _, said, status = recording.run(dir, way[1], script, "", variables)
        assert.equal(way[3], status, said)
        assert.is_truthy(helper.read(dir:file "out.html"):find("os.clock", 1, true))
      end
    end)
  end

  it("keeps its changes to the library after a profile is made", function()
    local dir <close> = helper.directory()
    local script = "local r = require('profkit').recorder():start() io, string.rep = nil, 7 "
      .. "r:profile() print(io, string.rep) r:stop() print(io, string.rep)"
    assert.equal("nil\t7\nnil\t7\n", (recording.run(dir, "lua", script)))
  end)

  it("has its searchers and files named rightly, however it finds modules", function()
    local dir <close> = helper.directory()
    dir:file("m.lua", "return {}")
    local script = "table.insert(package.searchers, 1, function() end) package.path = './/./?.lua;' .. package.path "
      .. "require('profkit').record(function() require 'm' end, { output = 'out.callgrind' })"
    assert.same({ "", "", 0 }, { recording.run(dir, "lua", script) })
    local profile = assert(pk.load(dir:file "out.callgrind"))
    local calls = recording.sums(profile, "calls")
    assert.same(
      { 1, 1, 0 },
      { calls["(preload searcher)"], calls["(Lua searcher)"], calls["(C searcher)"] }
    )
    assert.equal("m.lua", profile:functions():where("=(main chunk)")[1].file)
  end)

  for _, mode in ipairs { "trace", "sample --clock wall --rate 10000", "alloc --interval 16" } do
    it(("overflows its stack and ends, with a small profile (%s) #slow"):format(mode), function()
      local dir <close> = helper.directory()
      dir:file("script.lua", "local function f(n) return 1 + f(n + 1) end print((pcall(f, 1)))")
      local command = "cd %s && ulimit -f 20000 && timeout -s KILL 60 %s/%s script.lua"
      local output, said, status =
        helper.shell(command:format(dir.path, helper.quote(helper.build), RECORD .. mode))
      assert.same({ "false\n", 0 }, { output, status }, said)
      assert.is_true(recording.sums(assert(pk.load(dir:file "out.profkit")), "self").f > 0)
    end)
  end

  for _, mode in ipairs(recording.MODES) do
    it(("may be busted itself (%s)"):format(mode), function()
      local dir <close> = helper.directory()
      dir:file(
        "a_spec.lua",
        "it('passes', function() end) it('fails', function() assert.equal(1, 2) end)"
      )
      local script, arguments =
        "require 'busted.runner' { standalone = false }", "-o TAP a_spec.lua"
      local expected = { recording.run(dir, "lua", script, arguments) }
      assert.matches("ok 1 %- passes\nnot ok 2 %- fails", expected[1])
      assert.same(expected, { recording.run(dir, RECORD .. mode, script, arguments) })
    end)
  end
end)
