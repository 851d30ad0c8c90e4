local cjson = require "cjson"
local helper = require "spec.support.helper"

local profkit, CALC = helper.profkit, "examples/profiles/calc.callgrind"
local TWO = "events: Ir Dr\nfn=a\n1 5 1\nfn=b\n1 2 9\n"

local function json(...)
  local output, said, status = profkit("--as", "json", ...)
  assert(status == 0, said)
  return cjson.decode(output)
end

describe("the command", function()
  it("shows the top twenty by default", function()
    local report = json(CALC)
    assert.same(
      { "callgrind", "graph", "Ir", 19502837, 20 },
      { report.format, report.shape, report.metric, report.total, #report.rows }
    )
    assert.same({ "main" }, { json("callers", CALC, "--of", "=worker").rows[1].name })
  end)

  it("reads standard input, gzipped or not, and merges several files", function()
    assert.matches("19,502,837", helper.shell(("gzip -c %s | %s"):format(CALC, helper.command "-")))
    local dir <close> = helper.directory()
    local odd = dir:file("a b é.txt", helper.read(CALC))
    assert.equal(
      3 * 19502837,
      json(CALC, "--files-from", dir:file("list", odd .. "\r\n\r\n" .. CALC)).total
    )
  end)

  it("puts metrics side by side, and lists them for a wrong one", function()
    local dir <close> = helper.directory()
    local path = dir:file("two", TWO)
    assert.matches(
      "Dr self +%% +Ir self +%% +function\n +9 +90.0%% +2 +28.6%% +b",
      profkit(path, "--metric", "Dr", "--metric", "Ir")
    )
    assert.matches(
      "two: no metric 'X'; there is: Ir, Dr",
      (select(2, profkit(path, "--metric", "X")))
    )
  end)

  it("applies filters in the order given", function()
    local dir <close> = helper.directory()
    local path = dir:file("p", "a;b 1\na 2\n")
    assert.equal(1, json(path, "--focus", "b", "--hide", "b").total)
    local output, said, status = profkit(path, "--hide", "b", "--focus", "b", "--as", "json")
    assert.same(
      { 0, 0, "profkit: warning: 'b' matches no function\n" },
      { cjson.decode(output).total, status, said }
    )
  end)

  it("takes a negative number for an argument", function()
    assert.equal(-19502837, json(CALC, "--scale", "-1").total)
  end)

  it("picks the report from the output's name, unless one is named", function()
    local dir <close> = helper.directory()
    for name, start in pairs {
      ["a.csv"] = "self,",
      ["a.md"] = "examples",
      ["a.dot"] = "digraph",
      ["callgrind.out.7"] = "# callgrind",
    } do
      profkit(CALC, "-o", dir:file(name))
      assert.equal(start, helper.read(dir:file(name)):sub(1, #start))
    end
    profkit("top", CALC, "-o", dir:file "a.dot")
    assert.matches("20 of 281 functions", helper.read(dir:file "a.dot"))
    assert.matches(
      "cannot tell the report",
      (select(2, profkit("no such file", "-o", dir:file "a.what")))
    )
  end)

  it("says what a profile holds", function()
    assert.matches(
      "shape: stacks.*label thread: IO Pool #2, ",
      profkit("info", "examples/profiles/calc.perf.gz")
    )
  end)

  it("has help and a version", function()
    assert.matches("^profkit %d+%.%d+", profkit "--version")
    assert.matches("%-%-fold%-closures.*calltree.*pstats.*Selectors", profkit("help", "--all"))
    assert.matches("%-%-levels", profkit("tree", "--help"))
    assert.matches("%-%-budget", profkit("help", "check"))
  end)

  it("skips an empty file among several, unless all are empty", function()
    local dir <close> = helper.directory()
    local empty, full = dir:file("empty", ""), dir:file("full", TWO)
    for _, words in ipairs {
      { empty, full, empty },
      { empty, full, "--parser", "callgrind" },
      { "diff", "--base", full, empty, "--new", empty, full },
    } do
      local _, said, status = profkit(table.unpack(words))
      assert.equal(0, status, said)
      assert.matches("warning: .*empty: the file is empty, and was skipped", said)
    end
    assert.equal(7, json(empty, full).total)
    assert.equal(2, (select(3, profkit(empty, empty))))
    assert.equal(2, (select(3, profkit("diff", empty, full))))
  end)

  it("exits with 2 and one line for bad input or usage", function()
    local dir <close> = helper.directory()
    local vacant <close> = helper.directory()
    for message, words in pairs {
      ["bad:2: expected a stack, a space and a cost, not 'a;oops'"] = {
        dir:file("bad", "a;b 1\na;oops\na 1\n"),
      },
      ["empty: the file is empty"] = { dir:file("empty", "") },
      ["not a profile in a known format"] = { dir:file("prose", "Dear reader,\n") },
      ["perf script -i"] = { dir:file("perf.data", "2ELIFREP\0\0") },
      ["No such file"] = { dir:file "absent" },
      ["this one has none"] = { vacant.path },
      ["unknown option '--nope'"] = { CALC, "--nope" },
      ["'tpo' is neither a file nor a report"] = { "tpo", CALC },
      ["as a report, it comes before the files"] = { CALC, "top" },
      ["callers needs --of SELECTOR"] = { "callers", CALC },
      ["limit must be a whole number"] = { CALC, "--limit", "many" },
      ["sort must be one of self, total"] = { CALC, "--sort", "size" },
      ["top has no option 'depth'"] = { CALC, "--depth", "2" },
      ["no parser 'x'"] = { CALC, "--parser", "x" },
    } do
      local output, said, status = profkit(table.unpack(words))
      assert.same({ "", 2, 1 }, { output, status, select(2, said:gsub("\n", "")) }, said)
      assert.matches(message, said, 1, true)
    end
  end)
end)

describe("a failed write", function()
  local function assert_untouched(dir)
    assert.same(
      { "old", "out.txt\n" },
      { helper.read(dir:file "out/out.txt"), (helper.shell("ls -A " .. dir:file "out")) }
    )
  end

  it("leaves the old file, and nothing else, when the disk is full", function()
    local dir <close> = helper.directory()
    local command = helper.command(CALC, "--limit", "0", "-o", dir:file("out/out.txt", "old"))
    local _, said, status = helper.shell("trap '' XFSZ; ulimit -f 4; " .. command)
    assert.equal(2, status)
    assert.matches("out.txt: cannot write: File too large", said)
    assert_untouched(dir)
    assert.matches(
      "cannot write: No space left",
      (select(2, helper.shell(helper.command(CALC) .. " >/dev/full")))
    )
  end)

  it("does so on Ctrl-C too", function()
    local dir <close> = helper.directory()
    local script = dir:file(
      "slow.lua",
      "return function(_, _, out) out:write 'new'; io.popen 'kill -INT $PPID':close(); while true do end end"
    )
    local _, said, status = profkit(script, CALC, "-o", dir:file("out/out.txt", "old"))
    assert.same({ "", 130 }, { said, status })
    assert_untouched(dir)
  end)

  it("names a missing directory", function()
    local _, said, status = profkit(CALC, "-o", "no/such/place.txt")
    assert.same(
      { "profkit: no/such/place.txt: cannot write: No such file or directory\n", 2 },
      { said, status }
    )
  end)

  it("ends quietly at a closed pipe", function()
    for _, setting in ipairs { "", "trap '' PIPE; " } do
      local output, said =
        helper.shell(setting .. helper.command("lines", CALC, "--limit", "0") .. " | head -n 1")
      assert.same({ 1, "" }, { select(2, output:gsub("\n", "")), said })
    end
  end)

  it("is not how a link or a file's permissions get lost", function()
    local dir <close> = helper.directory()
    helper.shell(("cd %s && touch real && chmod 600 real && ln -s real link.csv"):format(dir.path))
    profkit(CALC, "-o", dir:file "link.csv")
    assert.matches("^self,", helper.read(dir:file "real"))
    assert.equal("600\n", helper.shell("stat -c %a " .. dir:file "real"))
  end)
end)
