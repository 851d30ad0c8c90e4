local cjson = require "cjson"
local helper = require "spec.support.helper"
local lpeg = require "lpeg"
local pk = require "profkit"

local function sample()
  local b =
    pk.builder { metrics = { { name = "time", unit = "ms" }, { name = "memory", unit = "bytes" } } }
  local main = b:fn { name = "main", file = "src/main.c", line = 3, module = "app" }
  local parse = b:fn { name = "parse(char*)", file = "src/parse.c", module = "app" }
  b:stack({ main }, { 500, 0 }, { calls = 1 })
  b:stack({ main, parse }, { 1000, 1024 }, { calls = 2 })
  b:stack({ main, parse, parse }, { 250, 2048 }, { calls = 3 })
  b:stack(
    { main, parse, b:fn { name = "malloc", module = "libc" } },
    { 250, 1024 },
    { calls = 1500 }
  )
  return assert(b:finish())
end

local function names(rows)
  local list = {}
  for i, row in ipairs(rows) do
    list[i] = row.name
  end
  return table.concat(list, " ")
end

describe("selectors", function()
  local rows = sample():functions()

  it("pick what the reference says", function()
    for wanted, picked in pairs {
      ["ma"] = "main malloc",
      ["(char*"] = "parse(char*)",
      ["m.in"] = "",
      ["=main"] = "main",
      ["=ma"] = "",
      ["name=loc"] = "malloc",
      ["file=src"] = "parse(char*) main",
      ["module=libc"] = "malloc",
      ["name~^m.*n$"] = "main",
      ["file~%.c$ && ma"] = "main",
      ["=main || module=app && parse || =nothing"] = "parse(char*) main",
      [{ "=malloc", "parse" }] = "parse(char*) malloc",
      [rows[2]] = "main",
      [lpeg.C "m" * "al"] = "malloc",
      [function(fn)
        return fn.line
      end] = "main",
    } do
      assert.equal(picked, names(rows:where(wanted)))
    end
  end)

  it("explain a bad one", function()
    assert.matches("bad Lua pattern '%['", helper.failure(rows.where, rows, "name~["))
    assert.matches("a selector is", helper.failure(rows.where, rows, 7))
  end)
end)

describe("rows", function()
  local p = sample()

  it("warn of a selector that picks none of them, whatever they are", function()
    assert.same(
      { "'mian' matches no function; did you mean 'main'?" },
      p:top():where("mian").warnings
    )
    assert.same({ "'zzz' matches no callee" }, p:callees("=main"):where("zzz").warnings)
    assert.same({ "'=a' matches no row" }, pk.rows({ { size = 1 } }):where("=a").warnings)
    assert.same({}, p:top():where("main").warnings)
    assert.same({}, p:top():where(function() end).warnings)
  end)

  it("are a plain list of plain records", function()
    local rows = p:top(2)
    assert.same({
      name = "main",
      file = "src/main.c",
      line = 3,
      module = "app",
      self = 500,
      total = 2000,
      calls = 1,
      primitive_calls = 1,
      estimated = false,
    }, rows[2])
    assert.equal(2, #cjson.decode(cjson.encode(rows)))
    assert.same(
      { self = 3072, total = 4096, estimated = false },
      p:functions({ metrics = { "memory" } })[1].metrics.memory
    )
  end)

  it("sort, limit, select and compute without changing the original", function()
    local rows = p:functions()
    assert.equal("main malloc parse(char*)", names(rows:sort "name"))
    assert.equal("malloc main", names(rows:sort("self", "ascending"):limit(2)))
    assert.equal("main parse(char*) malloc", names(rows:sort "file"))
    assert.same({ name = "main", self = 500 }, rows:select("name", "self")[2])
    assert.equal(
      250,
      rows:compute("each", function(row)
        return row.self // row.calls
      end)[1].each
    )
    assert.equal("parse(char*) main malloc", names(rows))
    assert.is_nil(rows[1].each)
    assert.matches("no column 'slef'; there is: self", helper.failure(rows.sort, rows, "slef"))
  end)

  it("sort as an insertion sort does, with ties in order and the unknown last", function()
    local pools =
      { { 2, 2.0, -1, 0.5, 1 << 62, (1 << 62) + 1, 0 / 0 }, { "a", "B", "é", "", "a\0" } }
    for seed = 1, 200 do
      math.randomseed(seed)
      local pool, ascending, list, expected = pools[seed % 2 + 1], seed % 4 < 2, {}, {}
      local function goes_before(a, b)
        return a and a == a and (not b or b ~= b or ascending and a < b or not ascending and a > b)
      end
      for id = 1, math.random(0, 20) do
        local value, at = pool[math.random(0, #pool)], id
        while at > 1 and goes_before(value, list[expected[at - 1]].value) do
          at = at - 1
        end
        list[id] = { id = id, value = value }
        table.insert(expected, at, id)
      end
      local rows = pk.rows(list, { columns = { "value" } })
      for i, row in ipairs(rows:sort("value", ascending and "ascending" or "descending")) do
        assert.equal(expected[i], row.id)
        expected[i] = nil
      end
      assert.same({}, expected)
    end
  end)

  it("group with sums, but not of inclusive costs", function()
    local rows = p:functions()
    assert.same({
      { module = "app", count = 2, self = 1750, calls = 6 },
      { module = "libc", count = 1, self = 250, calls = 1500 },
    }, { table.unpack(rows:group_by("module", "self", "calls")) })
    local asked = 0
    local groups = rows:group_by(function()
      asked = asked + 1
      return asked == 1 and "first" or "rest"
    end)
    assert.same(
      { first = 1, rest = #rows - 1 },
      { [groups[1].key] = groups[1].count, [groups[2].key] = groups[2].count }
    )
    assert.matches("p:group", helper.failure(rows.group_by, rows, "module", "total"))
    assert.matches("overlap", helper.failure(rows.sum, rows:select "total", "total"))
  end)

  it("print as an aligned table", function()
    assert.equal(
      [[
profile (built, stacks)  time: 2.00 s
other metrics (--metric): memory

  self      %   total       %  calls  function      where
1.25 s  62.5%  1.50 s   75.0%    5/2  parse(char*)  src/parse.c
500 ms  25.0%  2.00 s  100.0%      1  main          src/main.c:3

2 of 3 functions shown.
]],
      p:top(2):render()
    )
  end)

  it("render as Markdown, CSV and JSON", function()
    local rows = p:top(1):select("name", "self")
    assert.matches(
      "| function | self | %% |\n| %-%-%- | %-%-: | %-%-: |\n| parse%(char\\%*%) | 1.25 s | 62.5%% |",
      rows:render "markdown"
    )
    assert.equal("name,self\nparse(char*),1250\n", rows:render "csv")
    assert.same({
      format = "built",
      shape = "stacks",
      metric = "time",
      unit = "ms",
      total = 2000,
      unfiltered_total = 2000,
      rows = { { name = "parse(char*)", self = 1250 } },
    }, cjson.decode(rows:render "json"))
    assert.matches('"rows":%[%s*%]', rows:where("nothing"):render "json")
    assert.matches(
      '"self":9007199254740993',
      helper.stacks({ a = 9007199254740993 }):report("top", { as = "json" })
    )
  end)

  it("fit a terminal without breaking a character", function()
    local wide = helper.stacks { [("é税"):rep(60)] = 1, short = 2 }
    for width = 44, 70 do
      for line in wide:top():render("text", { width = width }):gmatch "[^\n]+" do
        assert.is_true(utf8.len(line) and pk.text.width(line) <= width, line)
      end
    end
  end)
end)

describe("units", function()
  it("suit the size", function()
    for expected, case in pairs {
      ["1.50 ms"] = { 1500, "us" },
      ["1.00 s"] = { 999.9, "ms" },
      ["12.5 ns"] = { 12.5, "ns" },
      ["7,200 s"] = { 7200, "s" },
      ["-2.00 KiB"] = { -2048, "bytes" },
      ["512 B"] = { 512, "bytes" },
      ["-123,456"] = { -123456, "count" },
      ["0.25"] = { 0.25, "count" },
      ["9,223,372,036,854,775,807"] = { math.maxinteger, "count" },
    } do
      assert.equal(expected, pk.units.format(table.unpack(case)))
    end
    assert.same(
      { "0.1", "0.30000000000000004", "██▌" },
      { pk.units.exact(0.1), pk.units.exact(0.1 + 0.2), pk.units.bar(0.5, 5) }
    )
  end)
end)

describe("a misspelt key", function()
  local LIST = { { name = "a", size = 1 } }

  it("of about or of a column is one warning, which derived rows keep", function()
    local rows = pk.rows(LIST, { nuon = "files", columns = { { field = "size", knid = "count" } } })
    local warnings = rows:sort("size"):limit(1).warnings
    assert.equal(2, #warnings)
    assert.matches("^pk.rows has no option 'nuon'; it has: .*noun", warnings[1])
    assert.matches("^a column has no option 'knid'; it has: .*kind", warnings[2])
    assert.matches("warning: pk.rows has no option 'nuon'", tostring(rows))
    assert.matches("'titel'", pk.rows(LIST):compute("one", next, { titel = "One" }).warnings[1])
  end)

  it("of render is a warning on those rows alone", function()
    local all = pk.rows(LIST)
    local first = all:limit(1)
    assert.equal(all:render("csv", { width = 9 }), first:render("csv", { widht = 9 }))
    assert.same({ "render has no option 'widht'; it has: color, width" }, first.warnings)
    assert.same({}, all.warnings)
  end)
end)
