local helper = require "spec.support.helper"
local pk = require "profkit"

describe("a .profkit file", function()
  for _, name in ipairs { "calc.perf.gz", "calc.callgrind", "shop.pstats", "cache-100.heaptrack.zst" } do
    it("gives back every field and column of " .. name, function()
      local original = assert(pk.load("examples/profiles/" .. name))
      for _, before in ipairs { original, original:hide("=malloc"):scale(1 / 3) } do
        local after = assert(pk.parse(before:report "profkit"))
        for field, value in pairs(before) do
          if field ~= "format" and field ~= "source" and field ~= "sources" then
            assert.same(value, after[field], field)
          end
        end
        for _, metric in ipairs(before.metrics) do
          local a, b = before:use(metric.name), after:use(metric.name)
          assert.equal(a:top(0):render "csv", b:top(0):render "csv")
          assert.same(a:columns("events").time:list(), b:columns("events").time:list())
          assert.equal(a:columns("lines").total:sum(), b:columns("lines").total:sum())
        end
      end
    end)
  end

  local builder = pk.builder { metrics = { { name = "\255", unit = "ns" } } }
  local address =
    builder:address { mapping = { path = "/gone", build_id = "ab" }, offset = 1 << 60 }
  builder:stack({ "http://host/a?q=1", address }, 7, { time = 5, labels = { k = "v" } })
  builder:cut "it stops"
  local small = builder:finish { command = "app -x", recorded = 1700000000 }
  local bytes = small:report "profkit"

  it("keeps addresses, URLs, that it is cut off, and what was run", function()
    local p = assert(pk.parse(bytes))
    assert.same(
      { "\255", "app -x", 1700000000, true },
      { p.metric, p.command, p.recorded, p.cut.is_certain }
    )
    assert.equal(1 << 60, p:address_of(p:top(1)[1]).offset)
    assert.same({ ["http://host/a?q=1;0x1000000000000000"] = 7 }, helper.folded(p))
  end)

  it("is refused if it is cut off anywhere, has any byte changed, or is newer", function()
    for at = 9, #bytes do
      assert.matches("cut off", select(2, pk.parse(bytes:sub(1, at - 1))))
      local changed = bytes:sub(1, at - 1) .. string.char(bytes:byte(at) ~ 16) .. bytes:sub(at + 1)
      assert.is_nil((pk.parse(changed)))
    end
    assert.matches(
      "version 2 .* newer profkit",
      select(2, pk.parse(bytes:sub(1, 12) .. "\2" .. bytes:sub(14)))
    )
    assert.matches("something follows", select(2, pk.parse(bytes .. bytes)))
  end)
end)
