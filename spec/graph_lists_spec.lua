local pk = require "profkit"

local FIGURES = { "self", "total", "calls", "primitive_calls", "estimated", "self_estimated" }

describe("graph_lists", function()
  for _, name in ipairs { "shop.pstats", "calc.callgrind", "calc.perf.gz" } do
    it("agrees with graph on " .. name, function()
      local profile = assert(pk.load("examples/profiles/" .. name))
      local lists = { profile:graph_lists() }
      for which, rows in ipairs { profile:graph() } do
        local list = lists[which]
        assert.are.equal(#rows, list.count)
        for i, row in ipairs(rows) do
          for _, field in ipairs(FIGURES) do
            assert.are.equal(row[field] or nil, list[field][i])
          end
          assert.are.equal(row.fn or row.caller.fn, (list.fn or list.caller)[i])
          assert.are.equal(row.callee and row.callee.fn, list.callee and list.callee[i])
        end
      end
    end)
  end
end)
