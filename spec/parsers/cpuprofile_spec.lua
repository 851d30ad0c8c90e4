local cjson = require "cjson"
local helper = require "spec.support.helper"
local pk = require "profkit"
local saved = require "spec.support.saved"

local LISTED = helper.read "spec/fixtures/cpuprofile/negative-delta.cpuprofile"
local NESTED = helper.read "spec/fixtures/cpuprofile/nested.cpuprofile"
local TIMED = '"startTime":0,"endTime":100'

local function node(id, name, more)
  local frame = '"url":"file:///my%20app/a.js","lineNumber":4,"columnNumber":0'
  local rest = more and "," .. more or ""
  return ('{"id":%d,"callFrame":{"functionName":"%s",%s}%s}'):format(id, name, frame, rest)
end

local function parse(before, ...)
  return pk.parse(('{%s,"nodes":[%s]}'):format(before, table.concat({ ... }, ",")))
end

local function by_line(profile)
  local costs = {}
  for sample in profile:samples() do
    costs[sample.line or "none"] = (costs[sample.line or "none"] or 0) + sample.cost
  end
  return costs
end

describe("cpuprofile", function()
  it("puts samples in order of time, and lets the last run to the end", function()
    local profile = assert(pk.parse(LISTED))
    assert.same({ "cpuprofile", "time", "us" }, { profile.format, profile.metric, profile.unit })
    assert.same({
      ["(anonymous)"] = 1000,
      ["(anonymous);render"] = 1000,
      ["(anonymous);render;render"] = 1000,
      ["(anonymous);render;render;escape"] = 4000,
      onExit = 1000,
    }, helper.folded(profile))
  end)

  it("agrees with a plain sort on random deltas", function()
    math.randomseed(4)
    for _ = 1, 50 do
      local samples, deltas, timed, now = {}, {}, {}, 0
      for i = 1, 30 do
        samples[i], deltas[i] = math.random(3), math.random(-6, 9)
        now = now + deltas[i]
        timed[i] = { name = "f" .. samples[i], time = now, rank = now * 100 + i }
      end
      table.sort(timed, function(a, b)
        return a.rank < b.rank
      end)
      local expected = {}
      for i, sample in ipairs(timed) do
        local ending = timed[i + 1] and timed[i + 1].time or 999
        expected[sample.name] = (expected[sample.name] or 0) + ending - sample.time
      end
      local before = ('"startTime":0,"endTime":999,"samples":[%s],"timeDeltas":[%s]'):format(
        table.concat(samples, ","),
        table.concat(deltas, ",")
      )
      local profile = assert(parse(before, node(1, "f1"), node(2, "f2"), node(3, "f3")))
      assert.same(expected, helper.folded(profile))
    end
  end)

  it("spans a real file from its first sample to its end", function()
    local text = helper.read "spec/fixtures/cpuprofile/site-idle.cpuprofile"
    local data = cjson.decode(text)
    assert.equal(data.endTime - data.startTime - data.timeDeltas[1], pk.parse(text).total)
  end)

  it("follows parent links in any order, with any ids, after the samples", function()
    local profile = assert(
      parse(
        TIMED .. ',"samples":[1099511627776,5,9],"timeDeltas":[10,20,30]',
        node(1 << 40, "leaf", '"parent":5'),
        node(5, "main", '"parent":9'),
        node(9, "(root)")
      )
    )
    assert.same({ ["main;leaf"] = 20, main = 30, ["(no stack)"] = 40 }, helper.folded(profile))
    local fn = profile:samples()().fn
    assert.same({ "/my app/a.js", 5, 1 }, { fn.file, fn.line, fn.column })
  end)

  it("shares the time among hit counts as an estimate, or else counts them", function()
    local nodes = { node(1, "a", '"hitCount":1,"children":[2]'), node(2, "b", '"hitCount":3') }
    local timed = assert(parse(TIMED, table.unpack(nodes)))
    assert.same({ a = 25, ["a;b"] = 75 }, helper.folded(timed))
    assert.is_true(timed.self_estimated)
    local counted = assert(parse('"title":""', table.unpack(nodes)))
    assert.same({ "samples", 4, false }, { counted.metric, counted.total, counted.self_estimated })
  end)

  it("gives lines their ticks' share, and the rest no line", function()
    local samples = TIMED .. ',"samples":[1,1,1],"timeDeltas":[0,1,1]'
    for ticks, expected in pairs {
      ['{"line":5,"ticks":1},{"line":7,"ticks":2}'] = { [5] = 33, [7] = 67 },
      ['{"line":7,"ticks":2}'] = { [7] = 67, none = 33 },
      ['{"line":2,"ticks":3},{"line":7,"ticks":1}'] = { [7] = 25, none = 75 },
    } do
      local profile = assert(parse(samples, node(1, "f", '"positionTicks":[' .. ticks .. "]")))
      assert.same(expected, by_line(profile))
    end
  end)

  it("spreads each line's share over its node's time", function()
    local samples = ('"startTime":0,"endTime":2000,"samples":[%s1,2],"timeDeltas":[0%s]'):format(
      ("1,2,"):rep(99),
      (",10"):rep(199)
    )
    local ticks = '"positionTicks":[{"line":5,"ticks":25},{"line":7,"ticks":75}]'
    local profile = assert(parse(samples, node(1, "f", ticks), node(2, "g")))
    assert.same({ [5] = 250, [7] = 750, none = 1000 }, by_line(profile))
    assert.near(125, by_line(profile:between "0us..1000us")[5], 20)
  end)

  it("reads the nested layout, whose lines count from 1", function()
    local profile = assert(pk.parse(NESTED))
    assert.same({ main = 500, ["main;work"] = 2500 }, helper.folded(profile))
    assert.same({ main = 3, work = 9 }, helper.by_name(profile:functions(), "line"))
    assert.same({ [10] = 2500, none = 500 }, by_line(profile))
  end)

  it("reads a nested tree that is 20,000 deep", function()
    local opening = '{"functionName":"f","hitCount":1,"children":['
    local profile = assert(pk.parse('{"head":' .. opening:rep(20000) .. ("]}"):rep(20000) .. "}"))
    assert.same({ 20000, 20000 }, { profile.total, profile:functions()[1].total })
  end)

  it("reads the debugging protocol's answer", function()
    assert.equal(8000, pk.parse('{"profile":' .. LISTED .. "}").total)
  end)

  it("keeps what it can of a file that is cut off", function()
    local in_deltas = assert(pk.parse(LISTED:match "^(.*1000,2000,%-10)"))
    assert.same({ "time", 4000 }, { in_deltas.metric, in_deltas.total })
    local in_nodes = assert(pk.parse(LISTED:match '^(.*"id":5,)'))
    assert.same({ "samples", 3 }, { in_nodes.metric, in_nodes.total })
  end)

  it("says what is wrong", function()
    local one = '"samples":[1],"timeDeltas":[1]'
    for message, case in pairs {
      ["its own ancestor"] = { one, node(1, "a", '"parent":2'), node(2, "b", '"parent":1') },
      ["two parents"] = { one, node(1, "a", '"children":[2]'), node(2, "b", '"parent":2') },
      ["an id of its own"] = { one, node(1, "a"), node(1, "b") },
      ["a node with the id 3"] = { one, node(1, "a", '"children":[3]') },
      ["a node as sample 1, not 1"] = { one, node(2, "a") },
      ["each of 1 samples, not 2"] = { '"samples":[1],"timeDeltas":[1,1]', node(1, "a") },
      ["a node with a callFrame"] = { one, '{"id":1}' },
    } do
      assert.matches(message, select(2, parse(table.unpack(case))), 1, true)
    end
  end)

  it("is found when samples fill the head, and leaves other JSON alone", function()
    local samples = '"samples":[' .. ("1,"):rep(40000) .. "1]"
    assert.equal(40001, parse(samples, node(1, "a")).total)
    for _, text in ipairs {
      '{"nodes":[{"id":1,"name":"a"}],"links":[]}',
      '{"startTime":0,"samples":[1,2]}',
      '{"head":{"callFrame":{"functionName":"(root)"},"selfSize":0,"children":[]}}',
    } do
      assert.is_falsy(pk.parsers.cpuprofile.detect(text))
    end
  end)

  it("survives saving, cutting and damage", function()
    for _, text in ipairs { LISTED, NESTED } do
      saved.check_variants(text, "cpuprofile")
      saved.check_cuts(text, "cpuprofile")
      saved.check_damage(text, "cpuprofile")
    end
  end)

  it("takes one more timestamp than samples for the end of the last", function()
    local profile = assert(pk.parse [[{"head":{"functionName":"(root)","id":1,"children":[
      {"functionName":"a","id":2},{"functionName":"b","id":3}]},
      "startTime":5,"endTime":5,"samples":[2,3],"timestamps":[5000010,5000030,5000070]}]])
    assert.same({ a = 20, b = 40 }, helper.folded(profile))
  end)
end)
