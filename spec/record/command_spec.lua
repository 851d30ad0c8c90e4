local helper = require "spec.support.helper"
local pk = require "profkit"
local recording = require "spec.support.recording"

local PRELUDE = [[
local function busy()
  local finish = os.clock() + 0.08
  repeat
    for _ = 1, 1000 do local _ = {} end
    for _ = 1, 3e6 do end -- on a busy machine, a program that keeps reading the clock misses ticks
  until os.clock() > finish
end
local function signal(name) return io.popen("unset LD_PRELOAD; kill -" .. name .. " $PPID") end
local function forever() for _ = 1, 1e10 do end os.exit(9) end
busy()
]]

local WAYS = {
  ["profkit record"] = function(dir, mode, script)
    return recording.run(dir, "profkit record -o out.folded --mode " .. mode, script)
  end,
  ["profkit.auto"] = function(dir, mode, script)
    local environment = "PROFKIT_OUTPUT=out.folded PROFKIT_MODE=" .. mode
    return recording.run(dir, "lua -l profkit.auto", script, "", environment)
  end,
  ["the option output"] = function(dir, mode, script)
    local start = "require 'profkit'.recorder { output = 'out.folded', mode = '%s' }:start() "
    return recording.run(dir, "lua", start:format(mode) .. script)
  end,
}

-- How the script ends, its exit status, and the status under the command if that differs.
local ENDINGS = {
  { "its end", "", 0 },
  { "an error", "error 'oops'", 1 },
  { "os.exit", "os.exit(7)", 7 },
  { "os.exit from a coroutine, closing the state", "coroutine.wrap(os.exit)(5, true)", 5 },
  { "SIGTERM", "local _ = signal 'TERM' forever()", 143 },
  { "SIGTERM in a coroutine", "local _ = signal 'TERM' coroutine.wrap(forever)()", 143 },
  { "SIGUSR1", "local _ = signal 'USR1' forever()", 138 },
  { "SIGALRM", "local _ = signal 'ALRM' forever()", 142 },
  { "Ctrl-C", "local _ = signal 'INT' forever()", 1, 130 },
}

for way, run in pairs(WAYS) do
  describe(way, function()
    for i, ending in ipairs(ENDINGS) do
      for _, mode in
        ipairs(way == "profkit record" and recording.MODES or { recording.MODES[i % 3 + 1] })
      do
        it(("writes the profile after %s (%s)"):format(ending[1], mode), function()
          local dir <close> = helper.directory()
          local _, said, status = run(dir, mode, PRELUDE .. ending[2])
          local expected = way == "profkit record" and ending[4] or ending[3]
          assert.equal(expected, status, said)
          local stacks = helper.read(dir:file "out.folded")
          assert.matches("%(main chunk%)[^;\n]*;busy", stacks)
          for frames in assert(pk.parse(stacks)):stacks() do
            assert(
              frames[1].name:find "^%(main chunk%)"
                or frames[1].name:find "^forever"
                or frames[1].name == "(no stack)"
                or frames[1].name == "(host)",
              stacks
            )
          end
          assert.is_nil(said:find "Sanitizer")
        end)
      end
    end
  end)
end

describe("profkit record", function()
  local function record(options, script, arguments)
    local dir <close> = helper.directory()
    return recording.run(dir, "profkit record " .. options, script, arguments)
  end

  it("gives the script its arguments, and ends its own options at the script", function()
    local script = "print(arg[0], #arg, arg[-1] ~= nil, ...)"
    local output, said, status = record("--clock cpu", script, "-o --help 'a b'")
    assert.same({ "script.lua\t3\ttrue\t-o\t--help\ta b\n", 0 }, { output, status })
    assert.matches("^script.lua %(lua, stacks%)  cpu: ", said)
    assert.matches("By caller", said)
  end)

  it("finds a script on the PATH, and says if the Lua that it asks for is missing", function()
    local dir <close> = helper.directory()
    helper.shell("mkdir " .. dir:file "bin" .. " " .. dir:file "tool")
    dir:file("bin/tool", "#!/usr/bin/env lua5.0\nprint(arg[0], ...)")
    local path = 'PATH="bin:$PATH"'
    local output, hint = recording.run(dir, "profkit record tool", "", "", path)
    assert.equal("bin/tool\tscript.lua\n", output)
    assert.matches("asks for lua5.0, which is not installed", hint, 1, true)
  end)

  it("records in the Lua that the #! line names, if the options allow", function()
    local script = "#!/usr/bin/env luajit\nprint(jit ~= nil, ...)"
    for _, options in ipairs { "", "--mode sample --rate 100" } do
      local output, said, status = record(options, script, "a")
      assert.same({ "true\ta\n", 0 }, { output, status })
      assert.matches("sampling in luajit", said)
    end
    for _, options in ipairs { "--mode trace", "--clock wall", "--mode alloc" } do
      local output, said = record(options, script, "a")
      assert.equal("false\ta\n", output)
      assert.matches("cannot be recorded with this " .. options:match "%S+", said, 1, true)
    end
  end)

  it("runs the code after -e, whose functions have their names", function()
    local output, said = record("-e 'local function f(...) print(...) end pcall(f, ...)' --", "")
    assert.equal("script.lua\n", output)
    assert.matches("  f +%(command line%):1", said)
    assert.matches("put %-%- before", (select(2, record("-e x=1", ""))))
  end)

  it("takes filters and a limit, and does not lose a run to a filter that fails", function()
    local script = "local function f() end local function g() f() end for _ = 1, 3 do g() end f()"
    local output = record("-o - --report top --focus =g --as csv --sort name --limit 2", script)
    local _, rows = output:gsub("\n", "")
    assert.equal(3, rows)
    assert.matches(",3,f,", output)
    local said, status
    output, said, status = record("-o - --report top --as csv --between 1s..", script)
    assert.matches(",4,f,", output)
    assert.matches("written without filters", said)
    assert.equal(2, status)
  end)

  it("puts the process id in the output's name", function()
    local dir <close> = helper.directory()
    local script = "io.write(io.popen('unset LD_PRELOAD; echo $PPID'):read 'l')"
    local id = recording.run(dir, "profkit record -o out-%p.folded", script)
    assert.matches("main chunk", helper.read(dir:file(("out-%s.folded"):format(id))))
  end)

  it("shows exactly the script's functions", function()
    local output =
      record("-o - --report folded", "local function f() for _ = 1, 1e5 do end end f()")
    for frames in assert(pk.parse(output)):hide("=(garbage collector)"):stacks() do
      assert.matches("^%(main chunk%)", frames[1].name)
      assert.is_true(#frames == 1 or #frames == 2 and frames[2].name:find "^f" ~= nil)
    end
  end)

  it("reports an error as the interpreter would, without its own frames", function()
    local _, said = record("-o out.txt", "local function f() error 'oops' end\nf()")
    assert.matches(
      "^profkit: script.lua:1: oops\nstack traceback:.*script.lua:2: in main chunk\n\t%[C%]: in %?\n$",
      said
    )
    _, said =
      record("-o out.txt", "error(setmetatable({}, { __tostring = function() return 'told' end }))")
    assert.equal("profkit: told\n", said)
  end)

  it("runs the script's finalizers", function()
    assert.equal(
      "gone\n",
      (record("", "KEPT = setmetatable({}, { __gc = function() print 'gone' end })"))
    )
  end)

  it("stops a coroutine at Ctrl-C", function()
    local script = PRELUDE
      .. "local _ = signal 'INT' coroutine.resume(coroutine.create(forever)) forever()"
    local _, said, status = record("", script)
    assert.equal(130, status)
    assert.matches("busy", said)
  end)

  it("writes the profile when its duration is up, and lets the script go on", function()
    local output, _, status = record(
      "--duration 0.05 -o out.txt",
      "local limit = os.time() + 60 repeat until io.open 'out.txt' or os.time() > limit "
        .. "print(io.open 'out.txt' ~= nil) os.exit(3)"
    )
    assert.same({ "true\n", 3 }, { output, status })
  end)

  it("is not put off by a script that changes the paths or forbids globals", function()
    local script =
      "package.path, package.cpath = '', '' setmetatable(_G, { __index = error, __newindex = error })"
    assert.same({ "", "", 0 }, { record("-o out.svg", script) })
  end)

  it("refuses bad usage before it runs anything", function()
    for options, message in pairs {
      ["-o out.xyz"] = "cannot tell the report",
      ["-o no/out.txt"] = "there is no directory",
      ["--mode fast"] = "mode must be one of",
      ["--fast"] = "unknown option",
      ["missing.lua"] = "cannot open missing.lua",
    } do
      local output, said, status = record(options, "print 'ran'")
      assert.same({ "", 2 }, { output, status })
      assert.matches(message, said, 1, true)
    end
    assert.matches("name a script", (select(2, helper.profkit "record")))
  end)

  it("fails if the profile cannot be written", function()
    local _, said, status = record("-o /dev/full --report top", "")
    assert.equal(2, status)
    assert.matches("cannot write", said)
  end)
end)

describe("profkit.auto", function()
  it("sends the summary to standard error, whether preloaded or required", function()
    local dir <close> = helper.directory()
    local script = "local function greet() print 'hello' end greet()"
    for program, prefix in pairs { ["lua -l profkit.auto"] = "", lua = "require 'profkit.auto' " } do
      local output, said, status = recording.run(dir, program, prefix .. script)
      assert.same({ "hello\n", 0 }, { output, status })
      assert.matches("1  greet +script.lua:1", said)
      assert.is_nil(prefix == "" and said:find "require" or nil)
    end
  end)

  it("refuses a wrong variable before the script runs", function()
    local dir <close> = helper.directory()
    local output, said =
      recording.run(dir, "lua -l profkit.auto", "print 'ran'", "", "PROFKIT_MODE=x")
    assert.equal("", output)
    assert.matches("mode must be one of", said)
  end)
end)
