local helper = require "spec.support.helper"
local pk = require "profkit"

local function random_calls(count)
  local builder, calls = pk.builder { metrics = { { name = "time", unit = "ns" } } }, {}
  local now = 0
  for i = 1, count do
    local call =
      { name = "f" .. math.random(3), time = now, duration = math.random(1000) * math.random(1000) }
    call.thread, call.url =
      "t" .. math.random(2), math.random(5) > 1 and "/" .. math.random(3) or nil
    local node, labels = builder:node(nil, call.name), { thread = call.thread }
    builder:charge(node, call.duration, { time = now, duration = call.duration, labels = labels })
    -- stylua: ignore
    builder:spans {
      node = node, time = now, duration = call.duration, labels = labels,
      arguments = call.url and { data = { url = call.url } },
    }
    calls[i], now = call, now + call.duration
  end
  return builder:finish(), calls
end

describe("latency", function()
  it("equals a plain model, by function, label and argument, also after a filter", function()
    math.randomseed(27)
    for _, count in ipairs { 1, 7, 100, 900 } do
      local profile, calls = random_calls(count)
      for by, field in pairs { ["function"] = "name", thread = "thread", ["data.url"] = "url" } do
        local groups, expected, found = {}, {}, {}
        for _, call in ipairs(calls) do
          local key = call[field] or "(no data.url)"
          if call.name ~= "f3" then
            groups[key] = groups[key] or { total = 0 }
            table.insert(groups[key], call.duration)
            groups[key].total = groups[key].total + call.duration
          end
        end
        for key, list in pairs(groups) do
          table.sort(list)
          local function rank(percent)
            return list[math.ceil(#list * percent / 100)]
          end
          expected[key] = { #list, list.total, rank(50), rank(90), rank(99), list[#list] }
        end
        for _, row in ipairs(profile:ignore("=f3"):rows("latency", { by = by })) do
          found[row.name] = { row.count, row.total, row.p50, row.p90, row.p99, row.max }
        end
        assert.same(expected, found)
      end
    end
  end)

  it("draws a histogram that counts every call, and says what to do without any", function()
    local profile = random_calls(200)
    local drawn = 0
    for count in profile:report("latency", { of = "f" }):gmatch " to +[%d.]+ %S+ +(%d+)" do
      drawn = drawn + tonumber(count)
    end
    assert.equal(200, drawn)
    assert.matches(
      "no call has a label or an argument 'x'",
      helper.failure(profile.rows, profile, "latency", { by = "x" })
    )
    local sampled = pk.parse "a 1\n"
    assert.matches(
      "no single calls.*Chrome traces",
      helper.failure(sampled.rows, sampled, "latency")
    )
  end)
end)

describe("slowest", function()
  it("lists the longest calls, each with a range that holds exactly it", function()
    math.randomseed(27)
    local profile, calls = random_calls(300)
    table.sort(calls, function(a, b)
      return a.duration > b.duration
    end)
    local rows = profile:rows "slowest"
    assert.equal(10, #rows)
    for i, row in ipairs(rows) do
      local call = calls[i]
      assert.same({ call.name, call.time, call.duration, call.thread, call.url, call.duration }, {
        row.name,
        row.from,
        row.duration,
        row.thread,
        row.arguments and row.arguments.data.url,
        profile:between(row.between).total,
      })
    end
  end)
end)
