local helper = require "spec.support.helper"
local pk = require "profkit"
local saved = require "spec.support.saved"

local EVENTED = helper.read "spec/fixtures/speedscope/evented-gaps.speedscope.json"
local SAMPLED = helper.read "spec/fixtures/speedscope/sampled-threads.speedscope.json"
local FRAMES = '"shared":{"frames":[{"name":"a","file":"a.c","line":3,"col":5},{"name":"b"}]}'

local function parse(...)
  return pk.parse(('{%s,"profiles":[%s]}'):format(FRAMES, table.concat({ ... }, ",")))
end

local function sampled(unit, samples, weights)
  return ('{"weights":%s,"samples":%s,"unit":"%s"}'):format(weights, samples, unit)
end

--- From words such as "O0@5": frame 0 opens at 5.
local function evented(words)
  local events = words:gsub(" ", ","):gsub("(%u)(%d)@(%d+)", '{"type":"%1","frame":%2,"at":%3}')
  return ('{"events":[%s],"unit":"none","endValue":9}'):format(events)
end

describe("speedscope", function()
  it("reads events, and gives time with nothing open to nobody", function()
    local profile = assert(pk.parse(EVENTED))
    assert.same({ "speedscope", "time", "ms" }, { profile.format, profile.metric, profile.unit })
    assert.same({
      ["Billing!Program.Main()"] = 10,
      ["Billing!Rules.Apply(class Order)"] = 3.75,
      ["Billing!Tax.Rate(int32)"] = 10.25,
    }, helper.by_name(profile:functions(), "self"))
  end)

  it("takes py-spy's frames as lines of functions, and profiles as labels", function()
    local profile, lines = assert(pk.parse(SAMPLED)), {}
    assert.near(0.04, helper.by_name(profile:functions(), "total").clean, 1e-12)
    for sample in profile:samples() do
      local place = sample.fn.name .. ":" .. sample.line
      lines[place] = (lines[place] or 0) + math.floor(sample.cost * 100 + 0.5)
    end
    assert.same(
      { ["<module>:40"] = 1, ["clean:12"] = 2, ["clean:15"] = 2, ["upload:27"] = 2 },
      lines
    )
    assert.same({
      profile = { 'Thread 811 "MainThread"', 'Thread 814 "uploader"' },
      thread = { "MainThread", "uploader" },
      tid = { "811", "814" },
    }, profile:labels())
    assert.equal(0.01, profile.metrics[1].period)
  end)

  it("takes any other frame as a function, and keeps empty stacks", function()
    local profile = assert(parse(sampled("none", "[[0],[],[0,1],[0]]", "[1,2,4,9007199254740992]")))
    assert.same({ a = 9007199254740993, ["(no stack)"] = 2, ["a;b"] = 4 }, helper.folded(profile))
    local row = profile:top(1)[1]
    assert.same({ "samples", "a.c", 3 }, { profile.metric, row.file, row.line })
  end)

  it("has a metric for each kind of unit, and the finest unit of time", function()
    local profile = assert(
      parse(
        sampled("seconds", "[[0]]", "[2]"),
        sampled("bytes", "[[1]]", "[64]"),
        sampled("milliseconds", "[[0]]", "[5]")
      )
    )
    assert.same({ "time", "ms", 2005 }, { profile.metric, profile.unit, profile.total })
    assert.equal(64, profile:use("bytes").total)
    assert.same({ profile = { "1", "2", "3" } }, profile:labels())
  end)

  it("counts frames left open until the profile's end, with a warning", function()
    local profile = assert(parse(evented "O0@1 O1@2 C1@4"))
    assert.same({ a = 6, ["a;b"] = 2 }, helper.folded(profile))
    assert.matches("left open", profile.warnings[1])
  end)

  it("says what is wrong", function()
    for profile, message in pairs {
      [evented "O0@1 O1@2 C0@3"] = "expected the closing of frame 1",
      [evented "C0@1"] = "expected a frame to be opened",
      [evented "O0@5 C0@4"] = "expected an event at 5 or later",
      [sampled("none", "[[2]]", "[1]")] = "expected a frame index from 0 and below 2, not 2",
      [sampled("none", "[[-1]]", "[1]")] = "expected a frame index from 0 and below 2, not -1",
      [sampled("none", "[0]", "[1]")] = "expected a list of frame indexes",
      [sampled("none", '[{"a":0}]', "[1]")] = "expected a list of frame indexes",
      [sampled("none", "[[0,null]]", "[1]")] = "expected a list of frame indexes",
      [sampled("none", "[[0]]", "[1,1]")] = "samples and as many weights",
      [sampled("furlongs", "[[0]]", "[1]")] = "not 'furlongs'",
      [sampled("none", "[[0],[0]]", "[9223372036854775807,1]")] = "64 bits",
    } do
      assert.matches(message, select(2, parse(profile)), 1, true)
    end
  end)

  it("keeps the whole events of a file that is cut off", function()
    local profile = assert(pk.parse(EVENTED:match '^(.*"at":1210.25},.....)'))
    assert.equal(1210.25 - 1200.5, profile.total)
  end)

  it("leaves other JSON alone", function()
    for _, text in ipairs {
      '{"$schema":"https://json-schema.org/schema","profiles":[{"name":"a","type":"user"}]}',
      '{"link":"https://www.speedscope.app/file-format-schema.json"}',
    } do
      assert.is_falsy(pk.parsers.speedscope.detect(text))
    end
  end)

  it("survives saving, cutting and damage", function()
    for _, text in ipairs { EVENTED, SAMPLED } do
      saved.check_variants(text, "speedscope")
      saved.check_cuts(text, "speedscope")
      saved.check_damage(text, "speedscope")
    end
  end)

  it("keeps the stacks whose frames come before a cut", function()
    local profiles = sampled("none", "[[0],[0,1],[1,0]]", "[1,2,4]")
      .. ","
      .. evented "O0@0 O1@8 O0@9 C0@10 C1@11 C0@27"
    local text = ('{"profiles":[%s],%s'):format(profiles, FRAMES:match '^.*"b')
    assert.same({ a = 25 }, helper.folded(assert(pk.parse(text, { parser = "speedscope" }))))
  end)
end)
