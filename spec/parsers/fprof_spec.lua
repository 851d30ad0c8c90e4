local parsing = require "spec.support.parsing"
local pk = require "profkit"

local edited, figures = parsing.edited, parsing.figures

local function fixture(name)
  return parsing.fixture("fprof/" .. name .. ".analysis")
end

local function read(text)
  return parsing.clean("fprof", text)
end

local function refusal(text)
  return parsing.refusal("fprof", text)
end

local function spawned_with(arguments)
  return edited(fixture "totals-and-details", '["#Ref<0.1.2.3>"]', arguments)
end

describe("the fprof parser", function()
  it("keeps fprof's figures, with the time suspended in ACC alone", function()
    local profile = read(fixture "suspend-and-recursion")
    assert.same({ "graph", "ms", true }, { profile.shape, profile.unit, profile.metrics[1].waits })
    assert.near(2.4, profile.total, 1e-9)
    assert.same({
      ["kv:-get/1-fun-0-/1"] = { 0.4, 52.4, 1, "kv", false },
      ["kv:scan/2"] = { 2, 2, 10, "kv", false },
      suspend = { 0, 50, 1, false, false },
    }, figures(profile:functions(), "self", "total", "calls", "module", "estimated"))
  end)

  it("counts a call once, though it is listed twice", function()
    assert.same(
      { ["kv:-get/1-fun-0-/1"] = { 1, 2, 0.2 }, ["kv:scan/2"] = { 9, 0, 1.8 } },
      figures(read(fixture "suspend-and-recursion"):callers "scan", "calls", "total", "self")
    )
  end)

  it("counts the processes, not their totals as well", function()
    local profile = read(fixture "totals-and-details")
    assert.equal("flat", profile.shape)
    assert.same(
      { 7.5, 7.5, 9 },
      figures(profile:functions(), "self", "total", "calls")["pool:hash/1"]
    )
    assert.same({ ["<0.84.0>"] = 6, ["<0.91.0>"] = 3.5 }, parsing.costs_by(profile, "process"))
  end)

  for _, options in ipairs { "default", "totals", "totals-only", "no-callers" } do
    it("gives the same functions with the options: " .. options, function()
      local profile = read(fixture("odd-" .. options))
      local functions = figures(profile:functions(), "self", "total", "calls")
      assert.near(0.119, profile.total, 1e-9)
      assert.same({ 0.057, 0.057, 29 }, functions["odd:fib/1"])
      assert.same({ 0.013, 0.105, 1 }, functions["odd:run/0"])
      assert.same({ 0.002, 0.011, 1 }, functions['odd:it\'s {a}, 100%. \\ "b"/1'])
      assert.truthy(
        functions["odd:tab\there\n\1/1"] and functions["odd:größe/1"] and functions["odd:λ→/1"]
      )
    end)
  end

  it("undoes every kind of escape", function()
    local text = fixture("totals-and-details"):gsub("hash", [['\x{3bb}\x41\101\^a\s\e\q']])
    assert.equal("pool:λAA\1 \27q/1", read(text):top(1)[1].name)
  end)

  it("adds up analyses that were appended", function()
    local profile =
      read(fixture "odd-totals-only" .. fixture "odd-totals" .. fixture "odd-totals-only")
    assert.equal(3 * 29, figures(profile:functions(), "calls")["odd:fib/1"])
  end)

  it("reads an analysis copied from the shell", function()
    local text = "3> fprof:analyse().\nProcessing data...\n"
      .. fixture "odd-default"
      .. "\nDone!\nok\n4> "
    assert.near(0.119, read(text).total, 1e-9)
  end)

  it("reads terms that straddle its blocks, and counts their lines #slow", function()
    local count, terms = 20000, {}
    for i = 1, count do
      terms[i] = ("{{m,'f]. %d',0}, 1, 0.002, 0.001}"):format(i)
    end
    local text = ("[{totals, %d, 1.0, 1.0}].\n"):format(2 * count)
      .. table.concat(terms, ". % it's\n")
      .. (".\n{[%s], {suspend, %d, 40.0, 0.0}, []}.\n"):format(table.concat(terms, ",\n"), count)
    local profile = read(text)
    assert.near(20, profile.total, 1e-6)
    assert.equal(count, #profile:callers "=suspend")
    assert.matches("^x:" .. 2 * count + 2 .. ": expected a row", refusal(text .. "{f, 1}.\n"))
  end)

  it("takes a function with more callers than Lua's stack could hold #slow", function()
    local callers = ("{f,1,0.1,0.1}"):rep(260000, ",")
    local profile = read("[{totals,1,1.0,1.0}].\n{[" .. callers .. "],{g,1,1.0,1.0},[]}.\n")
    assert.equal(260000, profile:callers("=g")[1].calls)
  end)

  it("takes terms nested 200 deep, and names the limit past that", function()
    local function nested(depth) -- the arguments are already three deep
      return spawned_with(("["):rep(depth - 3) .. ("]"):rep(depth - 3))
    end
    assert.equal(9.5, read(nested(200)).total)
    assert.matches("^x:27: over the limit of 200 nested terms", refusal(nested(201)))
    assert.matches("limit of 200", refusal(nested(1000000)))
  end)

  it("names the line of a fault", function()
    local text = fixture "suspend-and-recursion"
    assert.matches("^x:24: expected a row", refusal(edited(text, "9,    0.000", "9,    0.0x0")))
    assert.matches('^x:27: expected "]", not "}"', refusal(spawned_with "[1"))
  end)

  it("warns when the calls do not add up to the totals", function()
    local text = edited(fixture "suspend-and-recursion", "10,    2.000", "11,    2.000")
    assert.matches("lists 13 calls, but its totals say 12", assert(pk.parse(text)).warnings[1])
  end)

  it("says why an analysis has no functions", function()
    assert.matches(
      "neither details nor totals",
      refusal(fixture("odd-default"):match "^.-%%%%%%\n")
    )
  end)

  it("reads a file however it was saved", function()
    parsing.check_saved_forms("fprof", fixture "odd-default")
  end)

  for _, name in ipairs { "suspend-and-recursion", "totals-and-details" } do
    it("notices wherever " .. name .. " is cut off", function()
      parsing.check_cuts("fprof", fixture(name), parsing.always)
    end)
  end
end)
