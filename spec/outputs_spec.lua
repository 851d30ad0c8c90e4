--- The command loses no file: not an input, a log, a link or a draft's old file.

local helper = require "spec.support.helper"

local FOLDED = "main;work 3\nmain 1\n"
local PROFKIT = helper.quote(helper.shell("realpath " .. helper.build):match "[^\n]*" .. "/profkit")

--- Runs a shell command in a directory, with `pk` for the command.
local function run(dir, command)
  return helper.shell(('cd %s && pk() { %s "$@"; } && %s'):format(dir.path, PROFKIT, command))
end

describe("an output that is an input", function()
  local FILES = {
    ["prof.txt"] = FOLDED,
    ["other.txt"] = FOLDED,
    ["list.txt"] = "prof.txt\n",
    ["tags.txt"] = "main\tmain.c\t1\n",
    ["CODEOWNERS"] = "* @all\n",
    ["script.lua"] = "return function() return 'text' end",
  }
  for _, command in ipairs {
    "pk prof.txt -o prof.txt",
    "pk prof.txt -o ../$(basename $PWD)/./prof.txt",
    "ln -s prof.txt soft.txt; pk prof.txt -o soft.txt",
    "ln prof.txt hard.txt; pk hard.txt -o prof.txt",
    "pk - -o prof.txt < prof.txt",
    "pk prof.txt >> prof.txt",
    "pk pprof prof.txt -o prof.txt",
    "pk --files-from list.txt -o prof.txt",
    "pk --files-from list.txt -o list.txt",
    "pk prof.txt --locate tags.txt -o tags.txt",
    "pk owners prof.txt --codeowners CODEOWNERS -o CODEOWNERS",
    "pk script.lua prof.txt -o script.lua",
    "pk top prof.txt --plugin script.lua -o script.lua",
    "pk diff other.txt prof.txt -o prof.txt",
    "pk check prof.txt --budget '<=9' >> prof.txt",
    "pk tree prof.txt --lost prof.txt",
    "pk record --report top -o script.lua script.lua",
  } do
    it("is refused: " .. command, function()
      local dir <close> = helper.directory()
      for name, content in pairs(FILES) do
        dir:file(name, content)
      end
      local _, said, status = run(dir, command)
      assert.matches("is both an input and the output", said)
      assert.equal(2, status)
      for name, content in pairs(FILES) do
        assert.equal(content, helper.read(dir:file(name)))
      end
    end)
  end

  it("is allowed for an export in that input's format", function()
    local dir <close> = helper.directory()
    dir:file("sum.folded", FOLDED)
    dir:file("run.folded", "main 5\n")
    assert.equal(0, select(3, run(dir, "pk sum.folded run.folded -o sum.folded")))
    assert.equal("main 6\nmain;work 3\n", helper.read(dir:file "sum.folded"))
  end)
end)

describe("an output", function()
  local function written(command, name)
    local dir <close> = helper.directory()
    dir:file("p", "main 1\n")
    local _, said = run(dir, command)
    assert.equal("", said)
    return helper.read(dir:file(name))
  end

  it("that names a descriptor is written at its position", function()
    for _, name in ipairs { "/dev/stdout", "/dev/fd/1", "link" } do
      local command = "ln -s /dev/stdout link; echo a > log; pk folded p -o %s >> log"
      assert.equal("a\nmain 1\n", written(command:format(name), "log"))
    end
    local command = "(echo a; pk folded p -o /dev/stdout; echo b) > log"
    assert.equal("a\nmain 1\nb\n", written(command, "log"))
  end)

  it("follows links to a file that does not exist yet", function()
    local command = "mkdir d; ln -s new d/far; ln -s d/far near; pk folded p -o near; test -L near"
    assert.equal("main 1\n", written(command, "d/new"))
  end)

  it("may have the longest of names", function()
    assert.equal("main 1\n", written("pk folded p -o " .. ("n"):rep(255), ("n"):rep(255)))
  end)

  for _, signal in ipairs { "TERM", "HUP" } do
    it("leaves no draft after SIG" .. signal, function()
      local dir <close> = helper.directory()
      dir:file("p", FOLDED)
      dir:file("out/out.txt", "old")
      local report = "return function() io.popen 'kill -%s $PPID':close(); while true do end end"
      dir:file("slow.lua", report:format(signal))
      run(
        dir,
        ("env --default-signal timeout -s KILL 20 %s slow.lua p -o out/out.txt"):format(PROFKIT)
      )
      assert.equal("out.txt\nold", (run(dir, "ls -A out; cat out/out.txt")))
    end)
  end

  it("that cannot be written fails every command", function()
    local dir <close> = helper.directory()
    dir:file("p", FOLDED)
    for _, command in ipairs { "check p --budget '<=9'", "--help", "--version", "diff p p" } do
      local _, said, status = run(dir, ("pk %s >/dev/full"):format(command))
      assert.matches("cannot write", said)
      assert.equal(2, status)
    end
  end)
end)

describe("Ctrl-C", function()
  it("ends a wait on an idle pipe at once", function()
    local dir <close> = helper.directory()
    dir:file("ready.lua", "_G.kept = io.popen('sleep 0.3; kill -INT $PPID', 'w')")
    local command = "mkfifo pipe; timeout -s KILL 20 %s - --plugin ready.lua <>pipe"
    assert.equal(130, select(3, run(dir, command:format(PROFKIT))))
  end)
end)
