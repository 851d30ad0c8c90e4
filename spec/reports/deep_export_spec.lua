local pk = require "profkit"

--- One stack, with a cost of 1 at each of its depths.
local function chain(depth, name_at)
  local builder, node = pk.builder { metrics = { { name = "samples" } } }, nil
  for i = 1, depth do
    node = builder:node(node, name_at(i))
    builder:charge(node, 1)
  end
  return assert(builder:finish())
end

local function export(profile, report)
  local warnings = {}
  local text = profile:report(report, {
    warn = function(warning)
      warnings[#warnings + 1] = warning
    end,
  })
  return assert(pk.parse(text)), warnings
end

local function alternate(i)
  return i % 2 == 1 and "odd" or "even"
end

for _, report in ipairs { "folded", "speedscope", "pprof" } do
  describe("deep stacks in " .. report, function()
    it("are folded with a warning, and keep their self costs", function()
      local profile, warnings = export(chain(6000, alternate), report)
      assert.equal(1, #warnings)
      assert.matches("18003000 frames.*recursion is folded", warnings[1]) -- 6000 * 6001 / 2
      assert.equal("odd 3000\nodd;even 3000\n", profile:report "folded")
    end)

    it("are refused if folding does not help", function()
      assert.error_matches(function()
        export(chain(6000, tostring), report)
      end, "too deep.*callgrind")
    end)

    it("are kept whole while the file is of a fair size", function()
      local profile, warnings = export(chain(1200, alternate), report)
      assert.same({ 1200, {} }, { profile:outline().count, warnings })
    end)
  end)
end
