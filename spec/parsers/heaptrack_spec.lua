local helper = require "spec.support.helper"
local parsing = require "spec.support.parsing"
local pk = require "profkit"

local CACHE = parsing.fixture "heaptrack/cache.heaptrack"
local END = "\n# strings: 0\n"

local function self_costs(profile, metric)
  local costs = {}
  for _, row in ipairs(profile:use(metric):functions()) do
    costs[row.name] = row.self ~= 0 and row.self or costs[row.name]
  end
  return costs
end

describe("heaptrack", function()
  it("has the four metrics of a real recording", function()
    -- Eight pages of 2,000 bytes, two of them kept with 16 more, and an index of 200,000.
    local p = parsing.clean("heaptrack", CACHE)
    local runtime = 72704
    assert.same({ "peak", "bytes" }, { p.metrics[1].name, p.unit })
    assert.same(
      { main = 200000, render = 2000, remember = 4032, ["[unknown]"] = runtime },
      self_costs(p, "peak")
    )
    assert.same({ remember = 4032 }, self_costs(p, "leaked"))
    assert.same(
      { main = 200000, render = 16000, remember = 4032, ["[unknown]"] = runtime },
      self_costs(p, "allocated")
    )
    assert.same(
      { main = 1, render = 8, remember = 4, ["[unknown]"] = 1 },
      self_costs(p, "allocations")
    )
    assert.same(
      { ["./cache.c:12"] = 32, ["./cache.c:13"] = 4000 },
      parsing.costs_by(p:use "leaked")
    )
  end)

  it("agrees with a model that copies the heap at every peak", function()
    math.randomseed(3)
    for _, events in ipairs { 1, 30, 30, 30, 9000 } do -- the last takes several blocks of lines
      local lines, sizes = { "v 10400 3", "X a" }, {}
      for fn = 1, 5 do
        lines[#lines + 1] = ("s 2 f%d\ni 10 0 %x\nt %x 0"):format(fn, fn, fn)
      end
      for kind = 0, 19 do
        sizes[kind] = math.random(0, 9)
        lines[#lines + 1] = ("a %x %x"):format(sizes[kind], kind % 5 + 1)
      end
      local live, held, at_peak, heap, peak = {}, {}, {}, 0, 0
      for _ = 1, events do
        local is_free = #live > 0 and math.random(2) == 1
        local kind = is_free and table.remove(live, math.random(#live)) or math.random(0, 19)
        local name, change = "f" .. kind % 5 + 1, is_free and -sizes[kind] or sizes[kind]
        if not is_free then
          live[#live + 1] = kind
        end
        lines[#lines + 1] = ("%s %x"):format(is_free and "-" or "+", kind)
        heap, held[name] = heap + change, (held[name] or 0) + change
        held[name] = held[name] ~= 0 and held[name] or nil
        if heap > peak then
          peak, at_peak = heap, {}
          for key, bytes in pairs(held) do
            at_peak[key] = bytes
          end
        end
      end
      local text = table.concat(lines, "\n") .. END
      for _, form in ipairs { text, text:gsub("\n", "\r\n"), (text:gsub("\n", " \n")) } do
        local p = parsing.clean("heaptrack", form)
        assert.same({ at_peak, held }, { self_costs(p, "peak"), self_costs(p, "leaked") })
      end
      local number = select(2, text:gsub("\n", "")) + 1
      assert.matches(
        "^x:" .. number .. ": expected a record",
        parsing.refusal("heaptrack", text .. "+ 14\n")
      )
    end
  end)

  it(
    "puts inlined frames in order, drops operator new, and reads strings with no length",
    function()
      local text = "v 10100 2\nX a\ns outer\ns inner\ns a.cpp\ns operator new(unsigned long)\n"
        .. "i 10 0 2 3 5 1 3 9\ni 20 0 4\nt 1 0\nt 2 1\na 8 2\na 3 0\n+ 0\n+ 1"
      local expected = helper.stacks { ["outer;inner"] = 8, ["(no stack)"] = 3 }
      assert.same(helper.folded(expected), helper.folded(parsing.clean("heaptrack", text .. END)))
    end
  )

  it("gives allocations the time between two ticks", function()
    local text = "v 10400 3\nX a\ns 1 f\ni 1 0 1\nt 1 0\na 8 1\n+ 0\nc a\nc 14\n+ 0\n+ 0\nc 1e"
    local p = parsing.clean("heaptrack", text .. END):use "allocated"
    assert.same(
      { 8, 0, 16 },
      { p:between("..10ms").total, p:between("10ms..20ms").total, p:between("20ms..").total }
    )
  end)

  it("has the level at every tick, and the highest within each", function()
    math.randomseed(5)
    local lines =
      { "v 10400 3\nX a -b\ns 1 f\ns 1 g\ni 1 0 1\ni 2 0 2\nt 1 0\nt 2 0\na 7 1\na 64 2" }
    local live, held, levels, highest = {}, { [0] = 0, 0 }, {}, {}
    for tick = 1, 40 do
      highest[tick] = held[0] + held[1]
      for _ = 1, math.random(0, 30) do
        local is_free = #live > 0 and math.random(2) == 1
        local kind = is_free and table.remove(live, math.random(#live)) or math.random(0, 1)
        live[#live + 1] = not is_free and kind or nil
        held[kind] = held[kind] + (is_free and -1 or 1) * (kind == 0 and 7 or 100)
        highest[tick] = math.max(highest[tick], held[0] + held[1])
        lines[#lines + 1] = (is_free and "- " or "+ ") .. kind
      end
      lines[#lines + 1], levels[tick] = ("c %x"):format(10 * tick), { held[0], held[1] }
    end
    local text = table.concat(lines, "\n") .. END
    local p = parsing.clean("heaptrack", text)
    local peaks = p:use("live"):over_time { step = 10000000, peaks = true }.all
    for tick, level in ipairs(levels) do
      local costs = self_costs(p:between(("..%dms"):format(10 * tick)), "live")
      assert.same(level, { costs.f or 0, costs.g or 0 })
      assert.equal(
        highest[tick],
        math.max(peaks[tick], p:between(("..%dms"):format(10 * tick - 10)).total)
      )
    end
    assert.equal(p.total, math.max(table.unpack(peaks)))
    local quick = assert(pk.parse(text, { needs = {} }))
    assert.same({ 400000000, "a -b" }, { quick.duration, quick.command })
    assert.same(
      { p.duration, self_costs(p, "leaked") },
      { quick.duration, self_costs(quick, "live") }
    )
  end)

  it("lasts as long as its clock, even with no events", function()
    assert.equal(10000000, parsing.clean("heaptrack", "v 10400 3\nX a\na 8 0\nc a" .. END).duration)
  end)

  it("passes over a command of several lines", function()
    local text = parsing.edited(CACHE, "X ./cache 8", "X python -c \ns = 1\ni = 2")
    assert.same({ remember = 4032 }, self_costs(parsing.clean("heaptrack", text), "leaked"))
  end)

  it("refuses what it cannot read, and says why", function()
    for text, expected in pairs {
      ["v 10400 3\nx 4 /bin\nX a\nm 1 -\n"] = "heaptrack_interpret",
      ["v 20000 4\nX a\n"] = "too new",
      ["v 10400 3\nX a\ni 10 0 1\n"] = "^x:3: expected",
      ["v 10400 3\nX a\nt 1 0\n"] = "^x:3: expected",
      ["v 10400 3\nX a\na 8 1\n"] = "^x:3: expected",
      ["v 10400 3\nX a\na 8 0 7\n"] = "^x:3: expected.* 'a 8 0 7'",
      ["v 10400 3\nX a\nt 0 0 1\n"] = "^x:3: expected",
      ["v 10400 3\nX a\na 8 0\n+ 0\n+ 1\na 8 0\n+ 1\n"] = "^x:5: expected.* '%+ 1'",
      ["v 10400 3\nX a\na 8 0\n- 0\n"] = "more is freed",
      [CACHE .. CACHE] = "not 'v 10400 3'",
    } do
      assert.matches(expected, parsing.refusal("heaptrack", text))
    end
  end)

  it("reads it however it was saved, or cut off", function()
    parsing.check_saved_forms("heaptrack", CACHE)
    parsing.check_cuts("heaptrack", CACHE, parsing.always)
    assert.matches("cut off", pk.parse(CACHE:match "^(.*\n)%- 1\n").warnings[1])
  end)
end)
