local helper = require "spec.support.helper"
local parsing = require "spec.support.parsing"
local pk = require "profkit"
local saved = require "spec.support.saved"

local TEXT = parsing.fixture "heapprofile/recursion.heapprofile"

describe("heapprofile", function()
  it("takes bytes from the tree, and not from the samples", function()
    local profile = parsing.clean("heapprofile", TEXT)
    assert.same({ "bytes", "bytes" }, { profile.metric, profile.unit })
    assert.same({
      ["(anonymous)"] = 64,
      ["(anonymous);grow"] = 4096,
      ["(anonymous);grow;grow"] = 1024,
      ["(anonymous);grow;grow;push"] = 512,
      ["(anonymous);load;grow"] = 2048,
      ["(V8 API)"] = 32,
    }, helper.folded(profile))
    local grow = profile:top(1)[1]
    assert.same({ "/srv/my app/cart.js", 5, 7680 }, { grow.file, grow.line, grow.total })
  end)

  it("reads the debugging protocol's answer, and the oldest layout", function()
    assert.equal(7776, parsing.clean("heapprofile", '{"profile":' .. TEXT .. "}").total)
    local old = '{"head":{"functionName":"(root)","selfSize":3,"children":'
      .. '[{"functionName":"f","selfSize":4,"children":[]}]}}'
    assert.same({ ["(no stack)"] = 3, f = 4 }, helper.folded(parsing.clean("heapprofile", old)))
  end)

  it("reads deep trees, whose sizes come after their children", function()
    local opening = '{"callFrame":{"functionName":"f"},"children":['
    local text = '{"head":' .. opening:rep(5000) .. ('],"selfSize":2}'):rep(5000) .. "}"
    assert.equal(10000, parsing.clean("heapprofile", text).total)
  end)

  it("says what is wrong", function()
    assert.matches("selfSize in bytes", parsing.refusal("heapprofile", (TEXT:gsub("4096", "-1"))))
    local cpu = parsing.fixture "cpuprofile/nested.cpuprofile"
    assert.is_false(pk.parsers.heapprofile.detect(cpu))
    assert.matches("selfSize in bytes", parsing.refusal("heapprofile", cpu))
    assert.matches('expected "head"', parsing.refusal("heapprofile", "{}"))
  end)

  it("survives saving, cutting and damage", function()
    saved.check_variants(TEXT, "heapprofile")
    saved.check_cuts(TEXT, "heapprofile")
    saved.check_damage(TEXT, "heapprofile")
  end)
end)
