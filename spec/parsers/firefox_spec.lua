local helper = require "spec.support.helper"
local parsing = require "spec.support.parsing"
local pk = require "profkit"
local saved = require "spec.support.saved"

local GECKO = parsing.fixture "firefox/gecko.json"
local OLD = parsing.fixture "firefox/processed-49.json"
local NEW = parsing.fixture "firefox/processed-70.json"

describe("firefox", function()
  for version, text in pairs { [49] = OLD, [70] = NEW } do
    it("reads the weights, files, lines and times of processed version " .. version, function()
      local profile = parsing.clean("firefox", text)
      local rows = profile:functions()
      assert.same({ main = 7, sort = 5 }, helper.by_name(rows, "total"))
      assert.equal("app", helper.by_name(rows, "module").main)
      assert.equal(10, helper.by_name(rows, "line").main)
      assert.same({ ["app.c:12"] = 2, ["app.c:31"] = 5 }, parsing.costs_by(profile))
      assert.equal(7, profile:line_costs("=main")[1].total)
      assert.same({ main = 7 }, parsing.costs_by(profile, "thread"))
      assert.same({ 3000000, 2 }, { profile.duration, profile:between("1ms..3ms").total })
      assert.equal(1500000, profile:use("cpu").total)
      assert.near((1e12 + 25e10) / 15e5, profile.metrics[profile:metric_index "cpu"].period, 1)
    end)

    it("keeps the addresses of version " .. version .. " for symbolize", function()
      local profile = assert(pk.parse(parsing.edited(text, '"stack":[1,0,1]', '"stack":[1,0,2]')))
      assert.same(
        { mapping = { path = "/srv/app", build_id = "ab12" }, relative = 0x11d3 },
        profile:address_of(profile:top(1)[1])
      )
      assert.matches("--symbolize", profile.warnings[1], 1, true)
    end)
  end

  it("labels a sample as waiting if it used no CPU, or else by the category Idle", function()
    local text = [[{"meta":{"preprocessedProfileVersion":49,"interval":1,"startTime":1700000000500,
      "categories":[{"name":"Other"},{"name":"Idle"}],"sampleUnits":{"threadCPUDelta":"ns"}},
      "threads":[{"stringArray":["main","wait","poll"],"funcTable":{"name":[0,1,2]},
      "frameTable":{"func":[0,1,2],"category":[0,1,null]},
      "stackTable":{"frame":[0,1,2,2],"prefix":[null,0,1,0]},
      "samples":{"stack":[0,1,2,3],"weight":[1,2,4,8],"time":[0,1,2,5]%s}}]}]]
    for deltas, waiting in pairs {
      [""] = 2 + 4,
      [',"threadCPUDelta":[0,0,0,0]'] = 2 + 4,
      [',"threadCPUDelta":[null,5,0,0]'] = 4 + 8,
    } do
      local p = assert(pk.parse(text:format(deltas), { parser = "firefox", needs = {} }))
      assert.same({ waiting, 5000000, 1700000000 }, { p:waiting(), p.duration, p.recorded })
    end
  end)

  it("reads Gecko's tables by their schemas, in every process", function()
    local profile = assert(pk.parse(GECKO))
    assert.same({
      ["(no stack)"] = 1,
      ["(root)"] = 3,
      ["0x20"] = 1,
      ["0x1f"] = 2, -- the same address, as one to return to
      poll = 2,
      ["(root scope) http://shop:8080/app.js"] = 3,
      ["sort/<"] = 2,
      ["Layout http://shop:8080"] = 1,
    }, helper.by_name(profile:functions(), "total"))
    assert.same(
      { ["Parent Process"] = 4, ["Web Content"] = 3 },
      parsing.costs_by(profile, "process")
    )
    assert.same(
      { ["http://shop:8080/app.js:5"] = 1, ["http://shop:8080/app.js:6"] = 1, none = 5 },
      parsing.costs_by(profile)
    )
    assert.equal("libc.so.6", helper.by_name(profile:functions(), "module").poll)
    assert.equal(500, profile:use("cpu").total)
  end)

  it("takes a thread with no samples, and a label that only looks like a native frame", function()
    local text = parsing.edited(GECKO, "[[5,1],[6,2],[7,3]]", "[]")
    local profile =
      assert(pk.parse(parsing.edited(text, "(in libc.so.6) + 24", "(in queue) again")))
    assert.same({ 4, "poll (in queue) again" }, { profile.total, profile:top(1)[1].name })
  end)

  it("puts each process's times on one clock", function()
    local profile = assert(pk.parse(GECKO))
    assert.same({ 97000000, 3 }, { profile.duration, profile:between("95ms..").total })
  end)

  it("takes the metric from the type of the weights", function()
    local traced =
      parsing.clean("firefox", parsing.edited(NEW, '"samples","stack"', '"tracing-ms","stack"'))
    assert.same({ "time", "ms", 7 }, { traced.metric, traced.unit, traced.total })
    local unweighted = parsing.clean("firefox", parsing.edited(NEW, "[1,2,4]", "null"))
    assert.equal(3, unweighted.total)
    local unknown = parsing.edited(NEW, '"samples","stack"', '"joules","stack"')
    assert.matches("'joules'", parsing.refusal("firefox", unknown))
  end)

  it("warns of a version that it does not know", function()
    local profile = assert(pk.parse(parsing.edited(NEW, 'Version":70', 'Version":900')))
    assert.matches("version 900 .* newer", profile.warnings[1])
  end)

  it("refuses tables that do not fit together", function()
    for _, case in ipairs {
      { "[null,0,0]", "[1,0,0]", "stack 0 does not come after its prefix" },
      { '"stack":[1,0,1]', '"stack":[1,0,3]', "stack 3, or its frame, is not in the tables" },
      { '"func":[0,1,2]', '"func":[0,7,2]', "stack 1, or its frame, is not in the tables" },
      { "[1,2,4]", '[1,"two",4]', "expected a number" },
      { "[1,2,4]", "[1,2]", "a weight for each sample" },
      { '"stringArray"', '"names"', "tables of stacks, frames and strings" },
    } do
      assert.matches(case[3], parsing.refusal("firefox", parsing.edited(OLD, case[1], case[2])))
    end
  end)

  it("keeps the whole threads of a file that is cut off", function()
    local profile = assert(pk.parse(GECKO:sub(1, GECKO:find "sort/<")))
    assert.same({ ["Parent Process"] = 4 }, parsing.costs_by(profile, "process"))
    saved.check_cuts(GECKO, "firefox")
    saved.check_cuts(NEW, "firefox")
  end)

  it("is read however it was saved", function()
    saved.check_variants(NEW, "firefox")
  end)

  it("survives damage", function()
    saved.check_damage(GECKO, "firefox")
    saved.check_damage(NEW, "firefox")
  end)

  local function thread(fields, weights, frames)
    local text = [[{%s, "samples": {"stack": [0, 1], "weight": %s}, "stringArray": ["f"],
      "stackTable": {"frame": %s, "prefix": [null, 0]}, "frameTable": {"func": [0]},
      "funcTable": {"name": [0]}}]]
    return text:format(fields, weights, frames or "[0, 0]")
  end

  local function with_threads(...)
    return '{"meta": {"stackwalk": 1}, "threads": [' .. table.concat({ ... }, ",") .. "]}"
  end

  it("takes a row with no frame for an empty stack", function()
    local text = with_threads(thread('"name": "a"', "[1, 2]", "[null, 0]"))
    assert.same({ ["(no stack)"] = 1, f = 2 }, helper.folded(parsing.clean("firefox", text)))
  end)

  it("reads a child process that is a string among the threads", function()
    local child = require("cjson").encode(with_threads(thread('"name": "child"', "[4, 8]")))
    local profile = parsing.clean("firefox", with_threads(child, thread('"name": "a"', "[1, 2]")))
    assert.same({ a = 3, child = 12 }, parsing.costs_by(profile, "thread"))
    assert.matches('^x: .*"threads"', parsing.refusal("firefox", with_threads '"{}"'))
  end)

  it("counts each sample once, though samply repeats it for its CPU", function()
    local all = thread('"name": "CPU", "processName": "CPU", "pid": "0"', "[1, 2]")
    local one = thread('"name": "CPU 0", "processName": "CPU", "pid": "0"', "[1, 2]")
    local real = thread('"name": "CPU 0", "processName": "CPU", "pid": "70"', "[1, 2]")
    for pid, text in pairs { ["70"] = with_threads(all, one, real), ["0"] = with_threads(all, one) } do
      assert.same({ [pid] = 3 }, parsing.costs_by(parsing.clean("firefox", text), "pid"))
    end
  end)

  it("leaves out the difference that the viewer adds to a comparison", function()
    local profile = assert(
      pk.parse(
        with_threads(
          thread('"processName": "Profile 1"', "[1, 2]"),
          thread('"processName": "Profile 2"', "[1, 8]"),
          thread('"processType": "comparison", "pid": "Diff between 1 and 2"', "[-3, 9]")
        )
      )
    )
    assert.same({ ["Profile 1"] = 3, ["Profile 2"] = 9 }, parsing.costs_by(profile, "process"))
    assert.matches("comparison", profile.warnings[1])
  end)

  it("gives its counts the interval of the samples", function()
    local text =
      parsing.edited(with_threads(thread('"name": "a"', "[1, 2]")), "1}", '1, "interval": 0.5}')
    assert.equal(500000, parsing.clean("firefox", text).metrics[1].interval)
  end)

  it("reads Gecko's rows before or after their schema", function()
    local swapped, count = GECKO:gsub('("schema": ?%b{}),%s*("data": ?%b[])', "%2,%1")
    assert.is_true(count > 2)
    assert.same(helper.folded(assert(pk.parse(GECKO))), helper.folded(assert(pk.parse(swapped))))
  end)
end)
