local helper = require "spec.support.helper"
local pk = require "profkit"
local saved = require "spec.support.saved"

local CLANG = helper.read "spec/fixtures/trace/complete-events-children-first.json"

local function parse(events)
  return pk.parse("[" .. table.concat(events, ",\n") .. "]")
end

describe("trace", function()
  it("nests whole events that come children first, and counts calls", function()
    local profile = assert(pk.parse(CLANG))
    assert.same({ "trace", "time", "ns" }, { profile.format, profile.metric, profile.unit })
    assert.same({
      ExecuteCompiler = 700000,
      ["ExecuteCompiler;Frontend"] = 100000,
      ["ExecuteCompiler;Frontend;Source"] = 300000,
      ["ExecuteCompiler;Frontend;Source;Source"] = 200000,
      ["ExecuteCompiler;Frontend;ParseClass"] = 300000,
      ["ExecuteCompiler;CodeGen Function"] = 250000,
      ["ExecuteCompiler;CodeGen Function;DebugType;DebugType"] = 150000,
    }, helper.folded(profile))
    assert.equal(2, helper.by_name(profile:functions(), "calls").Source)
  end)

  it("takes an unclosed array with no warning, and keeps threads apart", function()
    local profile = assert(pk.load "spec/fixtures/trace/unclosed-array.json")
    assert.same(
      { index = 500250, ["index;read"] = 300250, read = 500000, resolve = 120000 },
      helper.folded(profile)
    )
    assert.same({ process = { "930" }, thread = { "2", "main" } }, profile:labels())
    assert.same({}, profile.warnings)
  end)

  it("pairs B and E in any order, exactly at times since 1970", function()
    local profile = assert(parse {
      '{"ph":"E","ts":1700000000000009.001,"pid":1}',
      '{"ph":"E","ts":1700000000000002.002,"pid":1,"name":"lex"}',
      '{"ph":"i","ts":"soon","pid":1,"name":"mark"}',
      '{"ph":"B","ts":1700000000000000,"pid":1,"name":"main"}',
      '{"ph":"B","ts":1700000000000002.001,"pid":1,"name":"lex"}',
    })
    assert.same({ main = 9000, ["main;lex"] = 1 }, helper.folded(profile))
    assert.equal("integer", math.type(profile.total))
  end)

  it("names threads and processes from metadata, wherever it is", function()
    local profile = assert(parse {
      '{"ph":"M","name":"thread_name","pid":7,"args":{"name":"by pid"}}',
      '{"ph":"X","name":"a","ts":0,"dur":1,"pid":1,"tid":"io"}',
      '{"ph":"X","name":"b","ts":0,"dur":1,"pid":2,"tid":"io"}',
      '{"ph":"X","name":"c","ts":0,"dur":1,"pid":2,"tid":7}',
      '{"ph":"M","name":"thread_name","pid":1,"tid":"io","args":{"name":"reader"}}',
      '{"ph":"M","name":"process_name","pid":2,"tid":0,"args":{"name":"server"}}',
    })
    local labels = {}
    for sample in profile:samples() do
      labels[sample.fn.name] = sample.labels.process .. "/" .. sample.labels.thread
    end
    assert.same({ a = "1/reader", b = "server/io", c = "server/by pid" }, labels)
  end)

  it("warns of spans that never ended", function()
    local profile = assert(parse {
      '{"ph":"X","name":"a","ts":0,"dur":-1,"pid":1}',
      '{"ph":"X","name":"b","ts":1,"pid":2}',
      '{"ph":"X","name":"c","ts":2,"dur":3,"pid":3}',
    })
    assert.same({ a = 5000, b = 4000, c = 3000 }, helper.folded(profile))
    assert.matches("2 spans that never ended", profile.warnings[1])
  end)

  it("warns of an end that names another span than the one it closes", function()
    local profile = assert(parse {
      '{"ph":"B","name":"bake","ts":0}',
      '{"ph":"E","name":"peek","ts":20}',
      '{"ph":"B","name":"mix","ts":20}',
      '{"ph":"E","name":"mix","ts":30}',
    })
    assert.same({ bake = 20000, mix = 10000 }, helper.folded(profile))
    assert.matches("1 end naming another span", profile.warnings[1])
  end)

  it("takes a comma before the first event, and printf's words for what is not finite", function()
    for _, word in ipairs { "inf", "-inf", "nan", "-nan", "INF", "NaN", "-Infinity" } do
      local event = '{"ph":"%s","name":"%s","ts":0,"dur":1,"args":{"rate":%s}}'
      local profile =
        assert(parse { "", event:format("X", "a", word), event:format("M", "thread_name", word) })
      assert.same({ { a = 1000 }, {} }, { helper.folded(profile), profile.warnings })
    end
  end)

  it("lists what it leaves out, if any of it holds costs", function()
    local span, counter = '{"ph":"X","name":"a","ts":0,"dur":1}', '{"ph":"C","ts":1}'
    assert.same({}, parse({ span, counter, "{}" }).warnings)
    local profile = parse { span, counter, '{"ph":"v"}', '{"ph":"V"}', '{"ph":"P"}' }
    assert.matches("out: 1 sample event, 2 memory dumps, 1 counter event$", profile.warnings[1])
    local object = '{"samples":%s,"traceEvents":[%s],"systemTraceEvents":""}'
    assert.same({}, pk.parse(object:format("[]", span)).warnings)
    profile = pk.parse(object:format('[{"sf":1},{"sf":2}]', span))
    assert.equal(1000, profile.total)
    assert.matches('left out: the member "samples"$', profile.warnings[1])
  end)

  it("warns when no event is a span", function()
    assert.matches("no event is a span", parse({ '{"ph":"C","ts":1}' }).warnings[1])
  end)

  it("keeps the whole events of a file that is cut off inside one", function()
    local profile =
      assert(pk.parse '[{"ph":"X","name":"a","ts":0,"dur":9},{"ph":"X","ts":1,"dur":2')
    assert.same({ a = 9000 }, helper.folded(profile))
    assert.matches("cut off", profile.warnings[1])
  end)

  it("refuses a span with no time", function()
    local _, message = parse { '{"ph":"B","pid":1}' }
    assert.matches('byte 1: expected an event whose "ts"', message)
  end)

  it("is found when metadata fills the head", function()
    local metadata = ('"metadata":{"source":"DevTools","maps":"%s"}'):format(("x"):rep(70000))
    assert.equal(2000000, pk.parse("{" .. metadata .. "," .. CLANG:sub(2)).total)
  end)

  it("leaves other JSON alone", function()
    for _, text in ipairs { '[{"ph":7.1,"site":"lake"}]', '{"a":{"traceEvents":[]}}', "[1,2]" } do
      assert.is_falsy(pk.parsers.trace.detect(text))
    end
  end)

  it("survives saving, cutting and damage", function()
    saved.check_variants(CLANG, "trace")
    saved.check_cuts(CLANG, "trace")
    saved.check_damage(CLANG, "trace")
  end)

  it("leaves out clang's totals, but not other spans of such a name", function()
    local profile = assert(parse {
      '{"ph":"X","pid":9,"tid":9,"ts":5,"dur":3,"name":"Frontend"}',
      '{"ph":"X","pid":9,"tid":9,"ts":8,"dur":2,"name":"Total price","args":{"count":4}}',
      '{"ph":"X","pid":9,"tid":10,"ts":0,"dur":3,"name":"Total Frontend","args":{"count":1,"avg ms":0}}',
    })
    assert.same({ Frontend = 3000, ["Total price"] = 2000 }, helper.folded(profile))
    assert.same({ { "9" }, {} }, { profile:labels().thread, profile.warnings })
  end)
end)
