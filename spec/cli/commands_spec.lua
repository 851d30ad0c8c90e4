--- Recording and comparing commands, with profilers that are made up for the purpose.
--- spec/native/commands.lua has the real ones.

local executable = require "profkit.record.executable"
local helper = require "spec.support.helper"
local pk = require "profkit"

-- The programs write their own profiles, to the file that OUT names.
local PLUGIN = [[
  local pk = require "profkit"
  for name in pairs(pk.profilers) do pk.profilers[name] = nil end
  local function serves(program) return program.interpreter == "sh" or program.name == "sh" end
  pk.profilers.own = {
    serves = serves,
    refused = "write to OUT",
    plan = function(run) return { environment = { OUT = run.directory .. "/out" } } end,
  }
  pk.profilers.absent = { serves = serves, tool = "no-such-tool", missing = "get it", plan = error }
  pk.profilers.refusing = {
    refused = "ask for leave",
    plan = function()
      return { echoes = true, attach = function() return { "sh", "-c", "echo denied >&2" } end }
    end,
  }
  pk.profilers.attaching = {
    plan = function(run)
      local watch = 'echo "pid-$1 1" >"$0/out"; echo chatter >&2; exec cat'
      return { echoes = true, attach = function(pid) return { "sh", "-c", watch, run.directory, pid } end }
    end,
  }
]]

local dir

--- Runs a line of shell in which `pk COMMAND` has the plugin. Nothing may be left in TMPDIR.
local function run(line, may_leave)
  local script =
    'cd %s && export TMPDIR=$PWD/tmp && pk() { c=$1; shift; %s "$c" --plugin plugin.lua "$@"; } && %s'
  local command = select(3, pk.system.inspect(helper.build .. "/profkit"))
  local output, said, status = helper.shell(script:format(dir.path, helper.quote(command), line))
  assert(may_leave or helper.shell("ls -A " .. dir:file "tmp") == "", "files were left")
  return output, said, status
end

local function program(name, body)
  helper.shell("chmod +x " .. dir:file(name, "#!/bin/sh\n" .. body .. "\n"))
end

local function in_new_directory()
  before_each(function()
    dir = helper.directory()
    dir:file("plugin.lua", PLUGIN)
    helper.shell("mkdir " .. dir:file "tmp")
    program("work", [[printf 'main;f %s\nmain;g 100\n' "${1:-300}" >"$OUT"]])
  end)
  after_each(function()
    local _ <close> = dir
  end)
end

describe("profkit record COMMAND", function()
  in_new_directory()

  it("leaves the program its streams, arguments and status, and says what it runs", function()
    program("tool", [[./work; cat; printf '<%s>' "$@"; echo mine >&2; exit 7]])
    local output, said, status = run [[echo input | pk record -o out.folded ./tool '$(x) *' '' -o]]
    assert.same({ "input\n<$(x) *><><-o>", 7 }, { output, status })
    assert.matches("^profkit: no%-such%-tool is not installed; get it\n", said)
    assert.matches(
      "\nprofkit: recording with own: OUT=%S+ ./tool '%$%(x%) %*' '' %-o\nmine\n$",
      said
    )
    assert.equal("main;f 300\nmain;g 100\n", helper.read(dir:file "out.folded"))
  end)

  it("adds up the files of several processes, and filters them", function()
    local output =
      run [[pk record --ignore g --report folded -o - sh -c './work; OUT=${OUT}2 ./work 5']]
    assert.equal("main;f 305\n", output)
  end)

  it("saves the command as it was given", function()
    run "pk record -o out.profkit ./work 5"
    assert.equal("./work 5", assert(pk.load(dir:file "out.profkit")).command)
  end)

  it("passes a signal on, and still writes the profile", function()
    program("tool", "./work; kill -TERM $PPID; exec sleep 100")
    assert.equal(143, select(3, run "pk record -o out.folded ./tool"))
    assert.equal(400, assert(pk.load(dir:file "out.folded")).total)
  end)

  it("attaches a profiler to the program, and keeps its chatter out", function()
    local output, said = run [[pk record --with attaching --report folded -o - sh -c 'echo $$']]
    assert.matches("^(%d+)\npid%-%1 1\n$", output)
    assert.not_matches("\nchatter", said)
  end)

  it("does not start the program if the profiler is missing or refuses", function()
    for with, message in pairs {
      absent = "no-such-tool is not installed; get it",
      refusing = "refusing may not record (denied); ask for leave",
    } do
      local output, said, status = run("pk record --with " .. with .. " echo started")
      assert.same({ "", "profkit: " .. message .. "\n", 2 }, { output, said, status })
    end
  end)

  it("advises none of the flags that it gives to a profiler itself", function()
    local path = dir:file("leaves", ("app 7 1.0: 1 cpu-clock:\n\t10 f (/app)\n\n"):rep(200))
    assert.matches("--call-graph", table.concat(assert(pk.load(path)).warnings), 1, true)
    local _, said = run(([[pk record sh -c 'cp "$0" "$OUT"' %s]]):format(helper.quote(path)))
    assert.matches("have no caller; compile with -fno-omit-frame-pointer", said, 1, true)
    assert.not_matches("--call-graph", said, 1, true)
  end)

  it("keeps and names a recording that cannot be read", function()
    local _, said, status = run([[pk record sh -c 'echo "?" >"$OUT"']], true)
    assert.equal(2, status)
    assert.equal("?\n", helper.read(said:match "is kept in (%S+)" .. "/out"))
  end)

  it("keeps each of --runs apart, of a Lua script too, and mixes them with no others", function()
    dir:file("script.lua", "local function f() end for _ = 1, ... do f() end")
    assert.equal(
      0,
      select(3, run "pk record --runs 2 -o a ./work && pk record --runs 2 -o b script.lua 9")
    )
    for i = 1, 2 do
      assert.equal(400, assert(pk.load(dir:file("a/run-" .. i .. ".profkit"))).total)
      assert.equal(
        9,
        assert(pk.load(dir:file("b/run-" .. i .. ".profkit"))):functions():where("=f")[1].calls
      )
    end
    assert.matches("a is not empty", (select(2, run "pk record --runs 1 -o a ./work")))
    local output, _, status =
      run "pk record --runs 2 -o c sh -c './work; exit 3' || { s=$?; ls c; exit $s; }"
    assert.same({ "", 3 }, { output, status })
  end)

  it("names the way on from a mistake", function()
    dir:file("app.py", "print(1)")
    dir:file("in.txt", "precious")
    for line, message in pairs {
      ["app.py x"] = "try: python3 app.py x",
      ["nothing-here"] = "no such script or program",
      ["sh -c true"] = "own left no recording; write to OUT",
      ["--with what ./work"] = "no profiler 'what'; there is: ",
      ["--with own --mode alloc ./work"] = "own does not record with --mode alloc",
      ["--mode heap ./work"] = "is for Lua and Node; try --mode alloc",
      ["--rate 5 ./work"] = "--rate does not apply to own",
      ["--exact ./work"] = "--exact is only for Lua scripts",
      ["--runs 2 ./work"] = "name one with -o",
      ["-o in.txt ./work in.txt"] = "both an input and the output",
    } do
      local _, said, status = run("pk record " .. line)
      assert.matches(message, said:gsub('"', "'"), 1, true)
      assert.equal(2, status)
    end
  end)
end)

describe("--base-run and --new-run", function()
  in_new_directory()

  it("warm up, take turns, and discard what the commands print", function()
    program("tool", 'printf "$1" >>order; echo noise; echo noise >&2; ./work "$2"')
    local output, said = run "pk diff --base-run './tool b 300' --new-run './tool n 400' --runs 4"
    assert.equal("bn" .. "bnnbbnnb", helper.read(dir:file "order"))
    assert.matches("\nslower +300 +400 [^\n]* f\n", output)
    assert.matches("Elapsed time of a run, under the profiler: base %d.*, new %d", output)
    assert.not_matches("\nnoise\n", output .. said)
  end)

  it("name a command by its words, without directories or the secrets of URLs", function()
    program("tool", "./work")
    local line = helper.quote(dir:file "tool" .. " /home/me/in http://me:pw@example.org/a?key=1")
    local output = run(("pk diff --base-run ./work --new-run %s --runs 2"):format(line))
    assert.matches("\nnew: 2 runs, tool in http://example.org/a\n", output, 1, true)
  end)

  it("stop once the verdict is settled", function()
    local line =
      "pk check --base-run ./work --new-run 'cd . && ./work 9000' --max-increase 2 --time-limit 999 --as json"
    local output, _, status = run(line)
    local outcome = require("cjson").decode(output)
    assert.same({ 1, { base = 5, new = 5 } }, { status, outcome.runs })
    assert.is_true(outcome.elapsed.base > 0 and outcome.elapsed.new > 0)
  end)

  it("stop at the time limit, and say so", function()
    local output = run "pk diff --base-run ./work --new-run ./work --time-limit 0"
    assert.matches("base: 2 runs.*ended at the time limit", output)
  end)

  it("serve a budget with one command", function()
    assert.equal(1, select(3, run "pk check --new-run ./work --budget 'f<=299' --runs 1"))
    assert.equal(0, select(3, run "pk check --new-run ./work --budget 'f<=300' --runs 1"))
  end)

  it("refuse a run that measured nothing, unless it has cost in the metric to compare", function()
    local text = "events: time steps\\nfn=f\\n1 0 $1\\nfn=main\\ncfn=f\\ncalls=$1 1\\n1 0 $1\\n"
    program("tool", ('printf "%s" >"$OUT"'):format(text))
    local line = "pk check --base-run './tool 100' --new-run './tool 200' --max-increase 2 --runs 2"
    local _, said, status = run(line)
    assert.matches("the base command ended before anything was measured", said)
    assert.equal(2, status)
    assert.equal(1, select(3, run(line .. " --metric steps")))
    assert.equal(1, select(3, run(line .. " --metric calls")))
  end)

  it("take a run that fails for an error", function()
    program("tool", "./work; echo broken >&2; exit 3")
    local _, said, status = run "pk check --base-run ./work --new-run ./tool --max-increase 2"
    assert.matches(
      "the new command failed with the status 3: ./tool; it said: broken",
      said,
      1,
      true
    )
    assert.equal(2, status)
  end)
end)

describe("a line of shell", function()
  it("runs with no shell if it is only words", function()
    assert.same({ "ls", "a b", "c'd", "" }, (executable.from_shell [[ ls 'a b' c"'d" '' ]]))
  end)

  it("is profiled as its last command asks", function()
    for line, main in pairs {
      ["cd 'a;b' && X='1 2' exec node app.js | tail"] = "node",
      ["make; python3 a.py >out;"] = "python3",
      ["(cd old && ./bench $N)"] = "./bench",
      ["$TOOL x"] = "sh",
    } do
      assert.same({ { "/bin/sh", "-c", line }, main }, { executable.from_shell(line) })
    end
  end)
end)
