local helper = require "spec.support.helper"
local pk = require "profkit"

local NAMES = { "a", "b", "c", "d" }

local function random_spans(count)
  local builder, list = pk.builder { metrics = { { name = "time", unit = "ns" } } }, {}
  builder:stack({ "start" }, 1, { time = 0 })
  for i = 1, count do
    local span = { stack = {}, time = math.random(1000), duration = math.random(0, 99), id = i }
    span.thread = "t" .. math.random(2)
    local node
    for depth = 1, math.random(3) do
      span.stack[depth] = NAMES[math.random(#NAMES)]
      node = builder:node(node, span.stack[depth])
    end
    -- stylua: ignore
    builder:spans {
      node = node, time = span.time, duration = span.duration,
      labels = { thread = span.thread }, arguments = { id = i },
    }
    list[i] = span
  end
  return builder:finish(), list
end

local function spelt(span, stack)
  return ("%d %s %d %d %s"):format(
    span.id,
    table.concat(stack, ";"),
    span.time,
    span.duration,
    span.thread
  )
end

local function spans_of(profile)
  local spans, nodes, list = profile:columns "spans", profile:columns "nodes", {}
  for i = 1, spans.count do
    local span = { id = spans.arguments[i].id, time = spans.time[i], duration = spans.duration[i] }
    span.thread = spans.labels[i].thread
    list[i] = spelt(span, helper.stack_of(nodes, spans.node[i]))
  end
  return list
end

local function without(stack, name)
  local rest = {}
  for _, frame in ipairs(stack) do
    rest[#rest + 1] = frame ~= name and frame or nil
  end
  return rest
end

describe("spans", function()
  it("pass through filters and a saved file as a plain model says", function()
    math.randomseed(27)
    local profile, all = random_spans(300)
    -- stylua: ignore
    for filtered, model in pairs {
      [pk.parse(profile:report "profkit")] = function(span) return span.stack end,
      [profile:focus "=a"] = function(span) return #without(span.stack, "a") < #span.stack and span.stack end,
      [profile:ignore "=a"] = function(span) return #without(span.stack, "a") == #span.stack and span.stack end,
      [profile:hide "=b"] = function(span) return span.stack[#span.stack] ~= "b" and without(span.stack, "b") end,
      [profile:where_label "thread=t1"] = function(span) return span.thread == "t1" and span.stack end,
      [profile:between "200ns..600ns"] = function(span) return span.time >= 200 and span.time < 600 and span.stack end,
    } do
      local expected = {}
      for _, span in ipairs(all) do
        expected[#expected + 1] = model(span) and spelt(span, model(span)) or nil
      end
      assert.same(expected, spans_of(filtered))
    end
    assert.equal(1, profile.total)
  end)

  it("keep the longest past their limit, with their arguments", function()
    finally(helper.limit("spans", 8000))
    math.randomseed(27)
    local profile, all = random_spans(2000)
    local spans, kept = profile:columns "spans", {}
    assert.is_true(spans.count < 200 and spans.count > 30 and spans.count + spans.dropped == 2000)
    for i = 1, spans.count do
      kept[spans.arguments[i].id] = spans.duration[i]
    end
    for _, span in ipairs(all) do
      assert.is_true(kept[span.id] == span.duration or span.duration < spans.least)
    end
  end)

  it("come from scan_spans, where a pair has the arguments of both its ends", function()
    pk.parsers.paired = {
      parse = function(input)
        local builder <close> = input:builder { metrics = { { name = "time", unit = "us" } } }
        local spans <close> = input:scan_spans(builder)
        local track, fn = spans:track(), builder:fn { name = "read" }
        spans:add(
          track,
          fn,
          pk.column { 1, 9 },
          nil,
          pk.column { 1, -1 },
          pk.column { '{"a":1}', '{"b":"x"}' }
        )
        spans:finish()
        return builder:finish()
      end,
    }
    finally(function()
      pk.parsers.paired = nil
    end)
    local spans = pk.parse("x", { parser = "paired" }):columns "spans"
    assert.same(
      { 1, 8000, { a = 1, b = "x" } },
      { spans.count, spans.duration[1], spans.arguments[1] }
    )
    local bare = pk.parse("x", { parser = "paired", needs = { "time" } })
    assert.same(
      { true, 0, { read = 8 } },
      { bare.has_spans, bare:columns("spans").count, helper.folded(bare) }
    )
  end)
end)
