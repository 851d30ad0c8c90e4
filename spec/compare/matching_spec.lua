local comparing = require "spec.support.comparing"
local helper = require "spec.support.helper"
local pk = require "profkit"

local by_name = helper.by_name
local judged = comparing.judged
local run = comparing.run
local run_of_frames = comparing.run_of_frames

describe("matching across builds", function()
  local function changes(base, new)
    local list = {}
    for _, row in ipairs(assert(pk.diff(base, new)):rows()) do
      list[#list + 1] = row.status ~= "same" and ("%s %+d"):format(row.status, row.change) or nil
    end
    return list
  end

  local function build(root, cost)
    return run_of_frames {
      { cost, { name = "f", file = root .. "/x.c" } },
      { 500, { name = "f", file = root .. "/lib/x.c" } },
      { cost, { name = "g", file = root .. "/src/y.c" } },
    }
  end

  it("finds a file at the top of a build directory that has another name", function()
    assert.same({ "slower +90", "slower +90" }, changes(build("/old", 10), build("/new", 100)))
  end)

  it("finds the files and directories that functions were grouped by", function()
    local old, new = build("/old/app", 10), build("/ci/7/app", 100)
    for _, by in ipairs { "file", "directory" } do
      assert.same({ "slower +90", "slower +90" }, changes(old:group(by), new:group(by)))
    end
  end)

  it("finds a lambda that another has pushed down its file", function()
    local function lambda(cost, line)
      return { cost, { name = "<lambda>", file = "a.py", line = line } }
    end
    local old = run_of_frames { lambda(10, 1), lambda(500, 5) }
    local new = run_of_frames { lambda(10, 1), lambda(3, 3), lambda(500, 7) }
    assert.same({ "new +3" }, changes(old, new))
  end)
end)

describe("names that differ between builds", function()
  local function changed(before, after)
    local list = {}
    for _, row in ipairs(pk.diff(run(before), run(after)):rows()) do
      list[#list + 1] = row.status ~= "same"
          and ("%s %s %+d"):format(row.name, row.status, row.change)
        or nil
    end
    return list
  end

  it("match when a comment has moved py-spy's lines", function()
    local before =
      { ["<module> (w.py:9);hot (w.py:3)"] = 700, ["<module> (w.py:9);hot (w.py:4)"] = 300 }
    local after =
      { ["<module> (w.py:10);hot (w.py:4)"] = 700, ["<module> (w.py:10);hot (w.py:5)"] = 300 }
    assert.equal("passed", (judged(run(before), run(after))))
    assert.same({}, changed(before, after))
    after["<module> (w.py:10);hot (w.py:5);hot (w.py:4)"] = 50
    assert.same({ "hot (w.py) slower +50" }, changed(before, after))
    assert.equal(1050, by_name(pk.diff(run(before), run(after)):rows(), "new_total")["hot (w.py)"])
  end)

  it("match without addresses, counters and tiers, and are shown as they are", function()
    for old, new in pairs {
      ["App$$Lambda$14/0x0000000800c03000.run"] = "App$$Lambda$17/0x00007f3a1c001a00.run",
      ["App$$Lambda.0x00007f01.apply_[j]"] = "App$$Lambda.0x00007fa2.apply_[i]",
      ["App.lambda$main$0"] = "App.lambda$main$1",
      ["main.run.func1"] = "main.run.func2",
      ["JS:~f /a/app.js:1:2"] = "JS:*f /b/app.js:3:2",
      ["@0x55821bb0f2c0"] = "@0x55fd1512f2c0",
      ["thread (4040): worker"] = "thread (77): worker",
    } do
      assert.same({ new .. " slower +90" }, changed({ [old] = 10 }, { [new] = 100 }))
    end
  end)

  it("pair anonymous functions by their callers", function()
    assert.same(
      { "<lambda> (a.py:9) slower +5" },
      changed(
        { ["sort;<lambda> (a.py:1)"] = 10, ["map;<lambda> (a.py:9)"] = 500 },
        { ["sort;<lambda> (a.py:9)"] = 15, ["map;<lambda> (a.py:1)"] = 500 }
      )
    )
  end)

  it("pair anonymous functions of one caller by cost, if their order does not fit", function()
    assert.same(
      {},
      changed(
        { ["f;<lambda> (a.py:1)"] = 10, ["f;<lambda> (a.py:5)"] = 500 },
        { ["f;<lambda> (a.py:2)"] = 500, ["f;<lambda> (a.py:8)"] = 10 }
      )
    )
  end)
end)

describe("two ranges of one profile", function()
  it("have no renames", function()
    local b = pk.builder()
    b:stack({ "main", "load" }, 100, { time = 0 })
    b:stack({ "main", "draw" }, 100, { time = 2e9 })
    local p = assert(b:finish())
    local rows = pk.diff(p:between "..1s", p:between "1s.."):rows()
    assert.same({ load = "gone", draw = "new", main = "same" }, helper.by_name(rows, "status"))
  end)
end)
