--- `profkit record COMMAND` with the real profilers. `make test-profilers` runs this.
--- Where perf may not record, its part is pending.

local helper = require "spec.support.helper"
local pk = require "profkit"

local SOURCES = select(3, pk.system.inspect "spec/native/split") .. "/"
local PROFKIT = helper.quote(select(3, pk.system.inspect(helper.build .. "/profkit")))
local dir = helper.directory()

local function shell(command)
  return helper.shell(("cd %s && export TMPDIR=$PWD/tmp && %s"):format(dir.path, command))
end

local function build(command)
  local _, said, status = shell(command:gsub("@", SOURCES))
  assert(status == 0, said)
end

--- Gives the profile, then what the program printed, all that was said, and the status.
local function record(command)
  os.remove(dir:file "out.profkit")
  local output, said, status =
    shell(("%s record -o out.profkit %s"):format(PROFKIT, command:gsub("@", SOURCES)))
  assert.equal("", (shell "ls -A tmp"))
  return assert(pk.load(dir:file "out.profkit"), said), output, said, status
end

local function cost(profile, name)
  return profile:focus("name~%f[%w]" .. name .. "%f[%W]").total
end

local function assert_split(profiler, command)
  local profile, output, said, status = record(command)
  assert.same({ "done\n", 0 }, { output, status })
  assert.matches("recording with " .. profiler .. ":", said)
  local heavy, light = cost(profile, "heavy"), cost(profile, "light")
  assert.near(75, 100 * heavy / (heavy + light), 5)
  assert.is_true(heavy + light > profile.total / 2)
end

helper.shell("mkdir " .. dir:file "tmp")
local can_record = helper.shell "uname -m" == "x86_64\n"
  and select(3, shell "perf record -N -e cpu-clock -o trial true") == 0
local it_records = can_record and it or pending

describe("with the real profilers", function()
  setup(function()
    build "cc -O2 -g -fomit-frame-pointer @split.c -o split"
  end)
  teardown(function()
    local _ <close> = dir
  end)

  describe("a split of 75 to 25 is read within 5 points in", function()
    it_records("C with no frame pointers", function()
      assert_split("perf", "./split 300")
    end)
    it_records("C with them, in a child process", function()
      build "cc -O2 -fno-omit-frame-pointer @split.c -o framed"
      assert_split("perf", "sh -c './framed 300; true'")
    end)
    it_records("Rust", function()
      build "rustc -O @split.rs -o rust"
      assert_split("perf", "./rust")
    end)
    it_records("Go", function()
      build "go build -o go-split @split.go"
      assert_split("perf", "./go-split")
    end)
    it("C under callgrind", function()
      assert_split("callgrind", "--with callgrind sh -c './split 2; (:); (:)'")
    end)
    it("Python under py-spy", function()
      assert_split("py_spy", "@split.py")
    end)
    it("Python under cProfile", function()
      assert_split("cprofile", "--with cProfile python3 @split.py")
    end)
    it("Node", function()
      assert_split("node", "@split.js")
    end)
    it("Java", function()
      build "javac -d . @Split.java"
      assert_split("jfr", "java Split")
    end)
  end)

  it("programs print what they print without it, and keep their status", function()
    dir:file("package.json", '{ "scripts": { "fail": "node -e \'process.exit(3)\'" } }')
    dir:file("large", ("x"):rep(1 << 24))
    dir:file("data.json", '{"a": [1, 2]}')
    for _, command in ipairs {
      "sqlite3 :memory: 'with recursive c(x) as (select 1 union all select x + 1 from c limit 99999) select sum(x) from c'",
      "git hash-object large missing",
      "python3 -m json.tool <data.json",
      "python3 -c 'raise SystemExit(4)'",
      "npm run --silent fail",
    } do
      local output, said, status = shell(command)
      local _, recorded_output, recorded_said, recorded_status = record(command)
      recorded_said = ("\n" .. recorded_said):gsub("\nprofkit: [^\n]*", ""):sub(2)
      assert.same({ output, said, status }, { recorded_output, recorded_said, recorded_status })
    end
  end)

  it("allocations are recorded in C and Node", function()
    dir:file(
      "hold.c",
      "#include <stdlib.h>\nvoid *hold(void) { return malloc(5000000); }\nint main(void) { return !hold(); }"
    )
    build "cc -g hold.c -o hold"
    assert.equal(5000000, cost(record "--mode alloc ./hold", "hold"))
    local code =
      "function churn() { for (let i = 0; i < 500; i++) x = Array(10000).fill(0.5) }; churn()"
    assert.is_true(
      cost(record("--mode alloc node -e '" .. code .. "'"), "churn") > 500 * 10000 * 8 / 2
    )
  end)

  it("the heaps of Node's processes are recorded as they end", function()
    dir:file(
      "keep.js",
      "globalThis.kept = Array(100000).fill(0.5)\n"
        .. "if (!process.send) require('child_process').fork(__filename)"
    )
    assert.near(2 * 100000 * 8, cost(record "--mode heap node keep.js", "kept"), 2000)
  end)

  it("heaptrack is not given a shell script", function()
    shell("chmod +x " .. dir:file("wrapper", "#!/usr/bin/env bash\n"))
    local _, said = shell(("PATH=$PWD:$PATH %s record --mode alloc wrapper"):format(PROFKIT))
    assert.matches("wrapper is a shell script %(/.*/wrapper%)", said)
  end)

  it("Ctrl-C ends a busy program, and gives its profile", function()
    local profile, _, _, status = record [[--with cProfile python3 -c '
import os
def busy():
    os.kill(os.getppid(), 2)
    while True: pass
busy()']]
    assert.same({ 130, true }, { status, cost(profile, "busy") > 0 })
    -- The signal comes after a second or so of CPU time, by when Node's watcher has started.
    profile, _, _, status = record [[node -e '
      function busy() { for (let i = 0; i < 5e8; i++) x = i; process.kill(process.ppid, 2); for (;;); }
      busy()']]
    assert.same({ 130, true }, { status, cost(profile, "busy") > 0 })
  end)

  it_records("a program that handles Ctrl-C goes on under perf", function()
    local profile, output, _, status =
      record [[sh -c 'trap "go=1" INT; kill -INT $PPID; until [ "$go" ]; do :; done; ./split 9']]
    assert.same({ "done\n", 0, true }, { output, status, cost(profile, "heavy") > 0 })
  end)

  it_records("a program that ends before the first sample is no error", function()
    local profile, _, _, status = record "--rate 1 true"
    assert.same({ 0, 0 }, { profile.total, status })
  end)

  it("check names the function that made a command slower", function()
    local line = "%s check --with callgrind --max-increase 2 --runs 2"
      .. " --base-run './split 1 400000 100000' --new-run './split 1 400000 150000'"
    local output, said, status = shell(line:format(PROFKIT))
    assert.equal(1, status, said)
    assert.matches("failed: light is slower", output)
  end)
end)
