local core = require "profkit.core"
local helper = require "spec.support.helper"
local pk = require "profkit"
local recording = require "spec.support.recording"

local has_glibc = helper.shell("getconf GNU_LIBC_VERSION"):find "glibc"
local can_unwind = has_glibc and not helper.build:find "portable"

-- The wall clock counts the ticks that a busy machine delays, so shares hold on one.
local SCRIPT = [[
local now = require("profkit.core").nanoseconds
local options = { mode = "sample", native = true, clock = "wall", rate = 2000, output = "out.profkit" }
local recorder = require("profkit").recorder(options)
local function think(steps) for _ = 1, steps do end end
%s
]]

---Runs spec/record/game.c, or another host. Gives its profile, and what it printed.
local function play(script, options, host)
  local dir <close> = helper.directory()
  script = SCRIPT:gsub("options = {", "%0" .. (options or "")):format(script)
  local output, said, status = recording.run(dir, host or "game", script)
  assert.same({ "", 0 }, { said, status })
  return assert(pk.load(dir:file "out.profkit")), output
end

---The stack of a function's self cost, from `main` on. There must be only one.
local function stack_of(profile, name)
  local found
  for sample in profile:samples { frames = true } do
    local names = {}
    for i, frame in ipairs(sample.frames) do
      names[i] = frame.name
    end
    if names[#names] == name then
      -- Frames inside the C library, the sanitizers and Lua differ from build to build.
      local path = table.concat(names, ";"):gsub("^.*;main;", "main;")
      path =
        path:gsub("game.sort;.*qsort.*;compare;", "game.sort;qsort;compare;"):gsub("auxresume;", "")
      assert.equal(found or path, path)
      found = path
    end
  end
  return found
end

---A script that calls `update` in the host's first frame.
local function once(definitions)
  return definitions .. "\nrecorder:start() return function() update() recorder:stop() end"
end

describe("the option native", function()
  it("is only for samples", function()
    assert.error_matches(function()
      pk.recorder { native = true }
    end, "native does not apply to the mode trace")
  end)

  if not can_unwind then
    it("says what it needs, and leaves the state as it was", function()
      assert.error_matches(function()
        pk.recorder({ mode = "sample", native = true }):start()
      end, "needs Linux with glibc")
      assert.equal("lua", pk.record(os.clock, { mode = "sample" }).format)
    end)
    return
  elseif not core.open_elf then
    it("keeps addresses where it cannot name them", function()
      local profile = play(once "function update() game.crunch(3e7) end")
      assert.matches("^0x%x+$", profile:top(1)[1].name)
      assert.matches("without libdw", profile.warnings[1])
    end)
    return
  end

  it("splits a host's time five ways, as its own clock does", function()
    local profile, output = play(
      [[
      local function order() for _ = 1, 1e6 do end end
      local function body() while true do coroutine.yield() game.delegate(3e6) end end
      local resume, spent, last, frames = coroutine.wrap(body), { 0, 0, 0, 0, 0 }, nil, 0
      local function lap(i) local time = now() spent[i], last = spent[i] + time - last, time end
      local function update()
        lap(1)
        frames = frames + 1
        if frames > 10 then recorder:stop() print(table.unpack(spent)) return end
        think(1e6) lap(2)
        game.crunch(8e6) lap(3)
        game.sort(order) lap(4)
        resume() lap(5)
        return 5e6
      end
      resume()
      recorder:start()
      last = now()
      return update
    ]],
      "nest_coroutines = true,"
    )
    local totals, next_time = recording.sums(profile, "total"), output:gmatch "%d+"
    for _, name in ipairs { "physics", "think", "game.crunch", "game.sort", "body" } do
      assert.near(tonumber(next_time()), totals[name], 0.05 * profile.total)
    end
    assert.equal("main;frame;physics", stack_of(profile, "physics"))
    assert.equal("main;frame;update;think", stack_of(profile, "think"))
    assert.equal("main;frame;update;game.crunch;crunch", stack_of(profile:ignore "=body", "crunch"))
    assert.equal("main;frame;update;game.sort;qsort;compare;order", stack_of(profile, "order"))
    assert.equal(
      "main;frame;update;(wrapped coroutine);body;game.delegate;crunch_after_tail_call;crunch",
      stack_of(profile:focus "=body", "crunch")
    )
  end)

  it("lines up a coroutine's calls after a yield has taken their C frames", function()
    local profile = play(once [[
      local function inner() coroutine.yield() game.delegate(3e7) end
      local function body() recorder:label { task = 1 } pcall(pcall, inner) end
      function update() local resume = coroutine.wrap(body) resume() resume() end
    ]])
    assert.equal(
      "body;pcall;pcall;inner;game.delegate;crunch_after_tail_call;crunch",
      stack_of(profile:where_label "task=1", "crunch")
    )
  end)

  it("has the host above a coroutine that it resumes", function()
    local script = [[
      local function body() coroutine.yield() think(5e6) coroutine.yield() end
      recorder:start()
      return coroutine.create(body), function() recorder:stop() end
    ]]
    local profile = play(script, "", "host")
    assert.equal("main;body;think", stack_of(profile, "think"))
    assert.is_true(profile:ignore("=body"):focus("=main"):focus("clock_gettime").total > 0)
  end)

  it("keeps the C frames of a call that has raised an error", function()
    local profile = play(once "function update() pcall(game.fail, 3e7) end")
    assert.matches("^main;frame;[^;]*;update;pcall;game_fail;crunch$", stack_of(profile, "crunch"))
  end)

  it("marks the functions that were inlined", function()
    local profile = play(once "function update() game.blend(3e7) game.crunch(3e7) end")
    assert.matches(";update;game.blend;blend$", stack_of(profile, "blend"))
    assert.is_true(profile:is_inlined(profile:functions():where("=blend")[1]))
    assert.is_false(profile:is_inlined(profile:functions():where("=crunch")[1]))
  end)

  it("keeps the innermost frames of a deep recursion in C", function()
    local path = stack_of(play(once "function update() game.descend(1000, 3e7) end"), "crunch")
    local expected = "update;game.descend;(truncated);" .. ("descend;"):rep(255) .. "crunch"
    assert.equal(expected, path:match "update.*")
  end)

  it("leaves out the interpreter above a script, and puts the collector last", function()
    local dir <close> = helper.directory()
    local command = "profkit record --mode sample --native --clock wall --rate 2000 -o out.profkit"
    recording.run(dir, command, "for i = 1, 1e5 do local _ = ('%5.1f'):format(i):rep(9) end")
    local profile = assert(pk.load(dir:file "out.profkit"))
    assert.is_true(profile:focus("=string.format"):focus("printf").total > 0)
    assert.equal(0, profile:focus("=main || =__libc_start_main").total)
    local row = profile:functions():where("=(garbage collector)")[1] or {}
    assert.equal(row.self, row.total)
  end)
end)
