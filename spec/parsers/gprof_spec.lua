local parsing = require "spec.support.parsing"
local pk = require "profkit"

local edited, figures = parsing.edited, parsing.figures

local function fixture(name)
  return parsing.fixture("gprof/" .. name .. ".gprof")
end

local function read(text)
  return parsing.clean("gprof", text)
end

local function refusal(text)
  return parsing.refusal("gprof", text)
end

local function places_of(profile, name)
  local costs = {}
  for _, row in ipairs(profile:functions()) do
    if row.name == name then
      costs[row.file or "none"] = { parsing.rounded(row.self), row.calls }
    end
  end
  return costs
end

local XTENSA = [[
Flat profile:
                                         self      total
     cumulative       self             cycles     cycles
  %      cycles     cycles    calls     /call      /call  name
           (M)        (M)                (K)        (K)
70.00      7.00       7.00        2   3500.00    3500.00  mix
30.00     10.00       3.00                                bake

                     Call graph

index    %      self  children    called     name
                (K)     (K)
                                                 <spontaneous>
[1]    100.0 3000.00 7000.00                 bake [1]
             7000.00    0.00       2/2           mix [2]
-----------------------------------------------
             7000.00    0.00       2/2           bake [1]
[2]     70.0 7000.00    0.00       2         mix [2]
-----------------------------------------------

Index by function name

   [1] bake                    [2] mix (kiln.c)
]]

describe("the gprof parser", function()
  it("reads Xtensa's tables, each in its own multiple of cycles", function()
    local profile = parsing.clean("gprof", XTENSA)
    assert.same({ "cycles", "count" }, { profile.metric, profile.unit })
    assert.same(
      { bake = { 3000000, 10000000 }, mix = { 7000000, 7000000 } },
      parsing.figures(profile:functions(), "self", "total")
    )
  end)

  it("warns of a cut that loses no time", function()
    for _, last in ipairs {
      " ba",
      "Call gr",
      "Call graph\n",
      "name\n\n",
      "%[1%] bake  ",
      "%] mi",
      "%(kiln",
    } do
      local text = XTENSA:sub(1, select(2, XTENSA:find(last)))
      assert.matches("cut off", assert(pk.parse(text)).warnings[1] or last)
    end
  end)

  it("reads a flat profile with no counts", function()
    local profile = read(fixture "flat-only")
    assert.equal("flat", profile.shape)
    assert.same({ name = "time", unit = "s", kind = "sampled", period = 0.01 }, profile.metrics[1])
    assert.same({
      search_moves = { 3.1, false },
      score_board = { 1.2, false },
      ["std::vector<int, std::allocator<int> >::push_back(int const&)"] = { 0.65, false },
      main = { 0.05, false },
    }, figures(profile:functions(), "self", "calls"))
  end)

  it("reads a call graph, whose totals are estimates", function()
    local profile = read(fixture "cycle-and-recursion")
    assert.equal(0.01, profile.metrics[1].period)
    assert.same({
      main = { 0.05, 1, false, true },
      parse_list = { 0.24, 0.65, 6, true },
      parse_item = { 0.16, 0.16, 4, true },
      fold = { 0.3, 0.3, 7, true },
      next_token = { 0.25, 0.25, 10, true },
    }, figures(profile:functions(), "self", "total", "calls", "estimated"))
    assert.same(
      { parse_list = { 2, 0.65, true }, fold = { 1, 0.3, true } },
      figures(profile:callees "main", "calls", "total", "estimated")
    )
    assert.same({ main = 1, fold = 6 }, figures(profile:callers "fold", "calls"))
    assert.equal(1, #profile:cycles())
  end)

  it(
    "counts time once when both tables give it, and finds the files of static functions",
    function()
      local profile = read(fixture "walk")
      assert.near(0.13, profile.total, 1e-9)
      assert.same(
        { ["other.c"] = { 0.09, 2 }, ["walk.c"] = { 0.03, 9 } },
        places_of(profile, "spin")
      )
    end
  )

  it("reads BSD's layout, in which namesakes cannot be told apart", function()
    local profile = read(fixture "walk-bsd")
    assert.near(0.13, profile.total, 1e-9)
    assert.same({ none = { 0.12, 11 } }, places_of(profile, "spin"))
    assert.same({ other = 2, depth = 4, even = 5 }, figures(profile:callers "spin", "calls"))
  end)

  it("does not count twice the total of namesakes that call each other", function()
    local profile = read((fixture("cycle-and-recursion"):gsub("fold", "main")))
    assert.same({ 0.35, 1 }, figures(profile:functions(), "self", "total").main)
  end)

  it("keeps a function that only the flat profile has", function()
    local row = "  0.00      0.13     0.00        1     0.00    90.14  other\n"
    local profile =
      read(edited(fixture "walk", row, row .. "  0.00      0.15     0.02      mcount\n"))
    assert.same({ none = { 0.02 } }, places_of(profile, "mcount"))
  end)

  it("passes over the explanations", function()
    local prose =
      "\n %         the percentage of the total running time of the\ntime       program\n\f"
    local text = edited(fixture "walk", "\f", prose)
    text =
      edited(text, "-\n\f", "-\n\n This table describes the call tree.\n     index\tA number.\n\f")
    assert.near(0.13, read(text).total, 1e-9)
  end)

  it("puts the time of --line on its lines", function()
    assert.same(
      { ["other.c:2"] = 0.09, ["walk.c:3"] = 0.03, ["walk.c:6"] = 0.01 },
      parsing.costs_by(read(fixture "walk-lines"))
    )
  end)

  it("reads part of a graph with --inline-file-names, and says that it is part", function()
    local profile = assert(pk.parse(fixture "walk-part"))
    assert.same(
      { depth = { "walk.c", 7, 4 }, even = { "walk.c", 5, 5 } },
      figures(profile:callers "spin", "file", "line", "calls")
    )
    assert.matches("leaves out functions", profile.warnings[1])
  end)

  it("takes names with brackets, and indexes too long for their column", function()
    local text = fixture("cycle-and-recursion"):gsub("fold", "V::operator[](int (&) [4])")
    text = text:gsub("\n%[5%]   ", "\n[12345"):gsub("%[5%]", "[12345]")
    local calls = figures(read(text):functions(), "calls")
    assert.same({ 7, 10 }, { calls["V::operator[](int (&) [4])"], calls.next_token })
  end)

  it("refuses gmon.out with the command that turns it into text", function()
    for _, start in ipairs { "gmon\1\0\0\0", "gmon\0\0\0\1", ("\0"):rep(20) .. "\x79\x18\5\0" } do
      local _, message = pk.parse(start .. ("\0"):rep(40), { name = "gmon.out" })
      assert.matches("gprof PROGRAM gmon.out > ", message, 1, true)
    end
  end)

  it("names the line of a fault", function()
    assert.matches(
      "^x:7: expected a row of a flat",
      refusal(edited(fixture "flat-only", "1.20", "1,20"))
    )
    assert.matches(
      "^x:9: expected a row of a call",
      refusal(edited(fixture "cycle-and-recursion", "2/2", "2/x"))
    )
    assert.matches("^x:15: expected one report", refusal(fixture("flat-only"):rep(2, "\n")))
  end)

  for _, name in ipairs { "flat-only", "walk", "walk-bsd" } do
    it("reads " .. name .. " however it was saved", function()
      parsing.check_saved_forms("gprof", fixture(name), name == "flat-only")
    end)
  end

  for _, name in ipairs { "flat-only", "cycle-and-recursion" } do
    it("notices wherever " .. name .. " is cut off", function()
      parsing.check_cuts("gprof", fixture(name), parsing.always)
    end)
  end
end)
