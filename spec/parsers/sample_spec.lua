local helper = require "spec.support.helper"
local parsing = require "spec.support.parsing"
local pk = require "profkit"

local SHOP = parsing.fixture "sample/shop.sample"

describe("sample", function()
  it(
    "labels the samples in which the kernel blocks a thread, and says what ran and when",
    function()
      local header = "Path:   /bin/shop\nDate/Time:   2024-02-29 23:59:10.532 -0330\n----"
      local text = parsing.edited(parsing.fixture "sample/shop.sample", "----", header)
      local p = parsing.clean("sample", text)
      assert.same({ 40, 19 }, { p.total, (p:waiting()) })
      assert.same({ "/bin/shop", 1709263750 }, { p.command, p.recorded }) -- as `date +%s` gives
      assert.matches("command: /bin/shop\nrecorded: 2024%-03%-01 03:29:10 UTC", p:report "info")
    end
  )

  it("gives each line its count less its children's", function()
    local expected = helper.stacks {
      ["main"] = 3,
      ["main;pay(int)"] = 9,
      ["main;pay(int);+[Cart new]"] = 5,
      ["main;pay(int);???"] = 3,
      ["closure #1 in run();__psynch_cvwait"] = 19,
      ["(no stack)"] = 1,
    }
    assert.same(helper.folded(expected), helper.folded(parsing.clean("sample", SHOP)))
  end)

  it("keeps modules, files and lines", function()
    local p = parsing.clean("sample", SHOP)
    local places = parsing.figures(p:ignore("=???"):functions(), "module", "file")
    assert.same({ "shop", "shop.cpp" }, places["pay(int)"])
    assert.same({ "Shop Kit (v2)", false }, places["+[Cart new]"])
    assert.same(
      { ["shop.cpp:30"] = 3, ["shop.cpp:12"] = 5, ["vector:512"] = 4, none = 28 },
      parsing.costs_by(p)
    )
  end)

  it("labels threads and queues", function()
    local p = parsing.clean("sample", SHOP)
    assert.same({ Thread_71 = 20, ["io: reader"] = 20 }, parsing.costs_by(p, "thread"))
    assert.same({ ["71"] = 20, ["72"] = 20 }, parsing.costs_by(p, "tid"))
    assert.same({ ["com.apple.main-thread"] = 20, none = 20 }, parsing.costs_by(p, "queue"))
  end)

  it("adds up several reports, and expects Activity Monitor's first lines", function()
    local text = "Sampling process 71 for 3 seconds\nSampling completed, processing symbols...\n"
      .. SHOP
    assert.equal(80, parsing.clean("sample", text .. text).total)
  end)

  it("does not give a caller the cost of callees that were cut off", function()
    local p = assert(pk.parse(SHOP:match "^(.-shop.cpp:12\n)"))
    assert.same({ 9, 0 }, { p.total, helper.by_name(p:functions()).main.self })
    assert.matches("cut off", p.warnings[1])
  end)

  it("refuses counts that do not add up, and trees that are not of threads", function()
    assert.matches(
      "^x:10: the counts",
      parsing.refusal("sample", parsing.edited(SHOP, "8 pay", "12 pay"))
    )
    assert.matches(
      "^x:2: expected a thread",
      parsing.refusal("sample", "Call graph:\n    2 main\n")
    )
  end)

  it("refuses a report that is cut off in its first thread", function()
    local text = "Analysis of sampling a (pid 1) every 1 millisecond\nCall graph:\n    20 Thr"
    assert.matches("expected threads", parsing.refusal("sample", text))
  end)

  it("reads it however it was saved, or cut off", function()
    parsing.check_saved_forms("sample", SHOP)
    parsing.check_cuts("sample", SHOP, parsing.always)
  end)

  it("adds up reports with different intervals as time", function()
    local report = "Analysis of sampling a (pid 1) every %d milliseconds\nCall graph:\n"
      .. "    3 Thread_1\n      3 %s  (in a) + 1  [0x10]\n\n"
    local p = parsing.clean("sample", report:format(2, "f") .. report:format(5, "g"))
    assert.same({ "ns", { f = 6000000, g = 15000000 } }, { p.unit, helper.folded(p) })
    p = parsing.clean("sample", report:format(2, "f") .. report:format(2, "g"))
    assert.same({ 6, 2000000 }, { p.total, p.metrics[1].interval })
  end)
end)
