--- Slips that people make in scripts get a message in their own terms, and never a quiet answer.

local helper = require "spec.support.helper"
local pk = require "profkit"

local failure = helper.failure

describe("a slip in a script", function()
  local p = helper.stacks { ["main;a"] = 1, ["main;b;a"] = 2 }

  it("such as a dot for a colon is named", function()
    assert.equal("call top as a method: p:top(...)", failure(p.top, 5))
    assert.equal("call sort as a method: rows:sort(...)", failure(p:top().sort, "self"))
    assert.equal("call rows as a method: diff:rows(...)", failure(pk.diff(p, p).rows))
  end)

  it("such as a misspelt option is refused", function()
    assert.matches("no option 'srot'", failure(p.functions, p, { srot = "total" }))
    assert.matches("no option 'limt'", failure(p.callers, p, "a", { limt = 1 }))
    assert.matches("no option 'invert'", failure(p.outline, p, { invert = true }))
  end)

  it("such as one metric for a list is understood", function()
    assert.equal(3, p:functions({ metrics = "samples" })[1].metrics.samples.self)
  end)

  it("such as a file that did not load is not left out of a list", function()
    assert.same({ nil, "cannot merge: item 2 of the list is nil" }, { pk.merge { p, nil, p } })
    assert.matches("must be a profile", failure(pk.diff, { [1] = p, [3] = p }, p))
  end)

  it("never shows an error from inside, whatever the arguments", function()
    local values = { true, -1, 1.5, "x", "3", "name", {}, { 1 }, function() end }
    local function try(name, action, ...)
      local fixed = { ... }
      for i = 0, #values do
        for j = 0, #values do
          fixed[select("#", ...) + 1], fixed[select("#", ...) + 2] = values[i], values[j]
          local done, result, problem = pcall(action, table.unpack(fixed, 1, select("#", ...) + 2))
          assert.is_nil(tostring(done and problem or not done and result):find "attempt to", name)
        end
      end
    end
    local rows = p:top()
    for name in pairs(require("profkit.model.profile").methods) do
      if not name:find "^_" and name ~= "write" then
        try(name, p[name], p)
      end
    end
    for name in pairs(require("profkit.output.rows").methods) do
      try(name, rows[name], rows)
    end
    for _, name in ipairs { "parse", "diff", "check", "rows" } do
      try(name, pk[name])
    end
  end)
end)

describe("an empty answer", function()
  it("suggests another metric if the current one is all 0", function()
    local dir <close> = helper.directory()
    local file = dir:file("p", "events: Misses Ir\nfn=f\n1 0 5\n")
    assert.matches("every cost in Misses is 0; try %-%-metric Ir", select(2, helper.profkit(file)))
    assert.equal("", (select(2, helper.profkit(file, "--metric", "Ir"))))
  end)

  it("names the labels that were asked for as a table", function()
    local p = helper.stacks({ a = 1 }):where_label { thread = "main", cpu = 1 }
    assert.matches("no cost has the label 'cpu=1' with 'thread=main'", p.warnings[#p.warnings])
    assert.same({ "where_label {cpu=1, thread=main}" }, p.filters)
  end)

  it("says how to record lines", function()
    local p = helper.stacks { a = 1 }
    assert.matches("srcline", failure(p.line_costs, p))
  end)
end)
