--- The command loses no file: not an input, a log, a link or a draft's old file.

local helper = require "spec.support.helper"

local pk = require "profkit"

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

  for _, extension in ipairs { "pb.gz", "callgrind", "speedscope.json", "folded" } do
    it("must gain a run and lose nothing: " .. extension, function()
      local dir <close> = helper.directory()
      local sum, added = dir:file("sum." .. extension), dir:file("run." .. extension)
      assert(pk.parse(FOLDED):write(sum))
      assert(pk.parse(FOLDED):write(added))
      local before = helper.read(sum)
      for _, command in ipairs {
        "pk SUM -o SUM",
        "pk SUM SUM -o SUM --jobs 2",
        "pk SUM --focus work -o SUM",
        "pk SUM RUN --hide work -o SUM",
        "pk - -o SUM < SUM",
      } do
        local _, said, status = run(dir, (command:gsub("%u%u%u", { SUM = sum, RUN = added })))
        assert.matches("is both an input and the output", said)
        assert.equal(2, status)
      end
      local p, other = assert(pk.load(sum)), assert(pk.load(added))
      local file <close> = assert(io.open(sum, "rb"))
      for _, subject in ipairs {
        p,
        p:focus "work",
        assert(pk.load(file)),
        assert(pk.load(sum, { name = "mine" })),
        assert(pk.merge { other, p:hide "work" }):hide "work",
      } do
        assert.matches("is both an input and the output", select(2, subject:write(sum)))
      end
      assert.is_nil(pk.diff(p, other):write(sum, { report = "top" }))
      assert.is_false(pcall(p.report, p, "tree", { lost = sum }))
      assert.equal(before, helper.read(sum))
      assert.equal(0, select(3, run(dir, ("pk %s %s -o %s"):format(sum, added, sum))))
      assert.equal(8, pk.load(sum).total)
      assert(other:write(sum)) -- it is no input of that profile
    end)
  end

  it("keeps its order in time, its metrics and its stacks", function()
    local dir <close> = helper.directory()
    local timed = '{"$schema":"https://www.speedscope.app/file-format-schema.json",'
      .. '"shared":{"frames":[{"name":"f"}]},"profiles":[{"type":"evented","name":"t",'
      .. '"unit":"seconds","startValue":0,"endValue":2,'
      .. '"events":[{"type":"O","frame":0,"at":0},{"type":"C","frame":0,"at":2}]}]}'
    dir:file("a.speedscope.json", timed)
    dir:file("b.speedscope.json", timed)
    local builder = pk.builder { metrics = { { name = "samples" }, { name = "more" } } }
    builder:stack({ "main", "work" }, { 1, 2 })
    local p = assert(builder:finish())
    assert(p:write(dir:file "two.pb.gz"))
    assert(p:write(dir:file "graph.callgrind"))
    assert(pk.parse(FOLDED):write(dir:file "one.pb.gz"))
    for command, loss in pairs {
      ["pk a.speedscope.json b.speedscope.json -o a.speedscope.json"] = "its order in time",
      ["pk two.pb.gz one.pb.gz -o two.pb.gz"] = "the metric 'more'",
      ["pk two.pb.gz graph.callgrind -o two.pb.gz"] = "its stacks",
    } do
      assert.matches("it would lose " .. loss, (select(2, run(dir, command))), 1, true)
    end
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

  it("takes no warning when standard error is closed", function()
    assert.equal("main 1\n", written("pk folded p --strip-prefix /none -o out 2>&-", "out"))
    local script = "return function(_, _, out) io.stderr:write 'noise'; out:write 'text' end"
    local command = ('echo "%s" > r.lua; pk r.lua p -o out 2>&-'):format(script)
    assert.equal("text", written(command, "out"))
  end)

  it("that the command names replaces only a page of its own", function()
    local dir <close> = helper.directory()
    dir:file("p", FOLDED)
    dir:file("p.svg", "a drawing")
    dir:file("bin/xdg-open", "#!/bin/sh\n")
    run(dir, "chmod +x bin/*; PATH=$PWD/bin:$PATH; pk flame p --open; pk flame p --open")
    assert.equal("p-2.svg\np.svg\na drawing", (run(dir, "ls *.svg; cat p.svg")))
  end)

  it("whose reader has gone leaves the exit status as it is", function()
    local dir <close> = helper.directory()
    dir:file("p", FOLDED)
    for _, signal in ipairs { "--ignore-signal=PIPE", "--default-signal=PIPE" } do
      for command, expected in pairs {
        ["check p --budget '<=1'"] = 1,
        ["check p --budget '<=9'"] = 0,
        ["html p"] = 0,
        ["top p -o /dev/stdout"] = 0,
        ["agent"] = 0,
        ["record -o - -e 'return'"] = 0,
        ["missing.folded"] = 2,
      } do
        local lose_reader = "rm -f pipe; mkfifo pipe; exec 3<>pipe 4>pipe 3<&-"
        local line = ("%s; env %s %s %s >&4"):format(lose_reader, signal, PROFKIT, command)
        assert.equal(expected, select(3, run(dir, line)), command)
      end
    end
  end)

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

describe("a temporary file", function()
  it("is made where TMPDIR says", function()
    local dir <close> = helper.directory()
    dir:file("p", FOLDED)
    for _, command in ipairs { "pk dot p -o p.png", "pk record --lua luajit -e ''" } do
      local _, said = run(dir, "export TMPDIR=$PWD/none; " .. command)
      assert.matches("cannot make a temporary file in " .. dir:file "none", said, 1, true)
    end
  end)
end)

describe("the current directory", function()
  it("has no file run that was not named", function()
    local dir <close> = helper.directory()
    -- stylua: ignore
    for _, name in ipairs {
      "init", "profkit/editor", "lpeg", "argparse", "profkit/core", "profkit/reports/p", "profkit/reports/agent",
      "profkit/filters/help", "profkit/filters/about",
    } do
      dir:file(name .. ".lua", "io.open('ran', 'a'):write(..., ' '):close()")
    end
    dir:file("p", FOLDED)
    dir:file("mine.lua", "return 'mine'")
    dir:file("report.lua", "return function(p) p:focus 'f' return require 'mine' end")
    dir:file("plugin.lua", "")
    for _, command in ipairs {
      "pk repl p </dev/null",
      ("echo exit | XDG_STATE_HOME=$PWD script -qec %s /dev/null"):format(
        helper.quote(PROFKIT .. " repl p --plugin plugin.lua")
      ),
      "pk p --plugin plugin.lua",
      "pk agent",
      "pk record --help",
      "pk record -e 'local function f() end f()'",
    } do
      run(dir, command)
      assert.equal("", (run(dir, "cat ran")), command)
    end
    assert.equal("mine", (run(dir, "pk report.lua p")))
    assert.equal("mine\n", (run(dir, "pk record -e 'print((require [[mine]]))'")))
    assert.equal("", (run(dir, "cat ran")))
  end)
end)
