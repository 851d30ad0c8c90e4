local cjson = require "cjson"
local helper = require "spec.support.helper"
local pk = require "profkit"

local CALC = "examples/profiles/calc.callgrind"

describe("the registries", function()
  after_each(function()
    pk.parsers.mine, pk.filters.mine, pk.reports.mine = nil, nil, nil
  end)

  it("try a user's parser first", function()
    pk.parsers.mine = {
      detect = function(head)
        return head:find "^mine"
      end,
      parse = function(input)
        local b = pk.builder()
        for _, number in input:lines() do
          b:stack({ "line" }, number)
        end
        return b:finish()
      end,
    }
    local p = assert(pk.parse "mine 5\nmine 6\n")
    assert.same({ "mine", 3 }, { p.format, p.total })
    assert.equal("folded", pk.parse("yours 5\n").format)
  end)

  it("make a filter a method, with its options checked", function()
    pk.filters.mine = {
      argument = "SELECTOR",
      options = { times = { type = "number", default = 2 } },
      apply = function(p, wanted, options)
        return p:focus(wanted):scale(options.times)
      end,
    }
    local p = helper.stacks { a = 1, b = 10 }
    assert.same(
      { 2, 3, { "mine a" } },
      { p:mine("a").total, p:mine("a", { times = 3 }).total, p:mine("a").filters }
    )
    assert.matches("no option 'time'", helper.failure(p.mine, p, "a", { time = 1 }))
    assert.matches("needs an argument", helper.failure(p.mine, p))
  end)

  it("let a report with the option diff show a comparison", function()
    local dir <close> = helper.directory()
    local plugin = dir:file(
      "plugin.lua",
      [[require("profkit").reports.mine = {
        outputs = { "*.mine" },
        options = { diff = { hidden = true }, label = "a word to start with" },
        run = function(p, options)
          return ("%s %d %d"):format(options.label, options.diff.base.total, p.total)
        end,
      }]]
    )
    dofile(plugin)
    local d = pk.diff(helper.stacks { a = 1 }, helper.stacks { a = 3 })
    assert.equal("x 1 3", d:report("mine", { label = "x" }))
    assert.matches("with the option diff, not 'tree'", helper.failure(d.report, d, "tree"))
    local old, new = dir:file("old", "a 1\n"), dir:file("new", "a 3\n")
    assert.equal(
      "x 1 3",
      (helper.profkit("diff", "mine", old, new, "--plugin", plugin, "--label=x"))
    )
    helper.profkit("diff", old, new, "--plugin", plugin, "--label=y", "-o", dir:file "out.mine")
    assert.equal("y 1 3", helper.read(dir:file "out.mine"))
  end)

  it("serve one report script as text and as Markdown", function()
    pk.reports.mine = {
      run = function(_, _, out)
        out:heading "Title"
        out:text "a_b *c*"
        out:tree(
          { { name = "root", depth = 1 }, { name = "leaf", depth = 2 } },
          { columns = { "name" } }
        )
      end,
    }
    local p = helper.stacks { a = 1 }
    assert.equal("Title\n\na_b *c*\n\nname\nroot\n└ leaf\n", (p:report "mine"))
    assert.equal(
      "## Title\n\na_b \\*c\\*\n\n| name |\n| --- |\n| root |\n| └&nbsp;leaf |\n",
      (p:report("mine", { as = "markdown" }))
    )
    assert.equal("leaf", p:rows("mine")[2].name)
  end)

  it("let a built-in be replaced, but refuse a name that clashes", function()
    local focus, identity =
      pk.filters.focus, {
        apply = function(p)
          return p
        end,
      }
    pk.filters.focus = identity
    local total = helper.stacks({ a = 1, b = 2 }):focus().total
    pk.filters.focus = focus
    assert.equal(3, total)
    for _, name in ipairs {
      "top",
      "total",
      "metric",
      "limit",
      "threshold",
      "ignore_suffixes",
      "base",
    } do
      assert.matches(
        "is taken",
        helper.failure(function()
          pk.filters[name] = identity
        end)
      )
    end
    assert.matches(
      "is taken",
      helper.failure(function()
        pk.reports.diff = { run = print }
      end)
    )
    assert.matches(
      "is taken",
      helper.failure(function()
        pk.reports.mine = { run = print, options = { hide = {} } }
      end)
    )
    assert.matches(
      "function `parse`",
      helper.failure(function()
        pk.parsers.mine = {}
      end)
    )
  end)
end)

describe("scripts on the command line", function()
  it("add flags and reports with --plugin, wherever it stands", function()
    local dir <close> = helper.directory()
    local plugin = dir:file(
      "plugin.lua",
      [[
      local pk = require "profkit"
      pk.filters.double_it = { about = "doubles", apply = function(p) return p:scale(2) end }
      pk.reports.brief = { options = { word = "a word" }, run = function(p, options, out) out:write(options.word, p.total) end }
    ]]
    )
    assert.equal(
      "is39005674",
      helper.profkit("brief", CALC, "--double-it", "--word", "is", "--plugin", plugin)
    )
    assert.equal("is19502837", helper.profkit("--plugin=" .. plugin, "brief", CALC, "--word", "is"))
    assert.matches("%-%-double%-it +doubles", helper.profkit("help", "--all", "--plugin", plugin))
  end)

  it("run a script that returns a report", function()
    local dir <close> = helper.directory()
    local script = dir:file("report.lua", "return function(p) return p:top(3):select 'name' end")
    assert.equal(
      "_int_free",
      cjson.decode((helper.profkit(script, CALC, "--as", "json"))).rows[1].name
    )
  end)

  it("find a rock's report and parser by name", function()
    local dir <close> = helper.directory()
    dir:file(
      "profkit/reports/sum.lua",
      "return { run = function(p) return p.format .. p.total end }"
    )
    dir:file(
      "profkit/parsers/size.lua",
      [[return { parse = function(input)
      local b = require("profkit").builder(); b:stack({ "all" }, #input:read()); return b:finish() end }]]
    )
    local command = helper.command("sum", dir:file("data", "12345"), "--parser", "size")
    local variable = "LUA_PATH_" .. _VERSION:sub(5):gsub("%.", "_")
    local path = helper.quote(dir.path .. "/?.lua;" .. package.path)
    assert.equal("size5", helper.shell(("%s=%s %s"):format(variable, path, command)))
  end)

  it("show the file and line of a user's mistake, and no traceback", function()
    local dir <close> = helper.directory()
    for code, message in pairs {
      ["return function(p)\n  return p.nothing.here\nend"] = "s.lua:2: attempt to index",
      ["return function(p)\n\n  local q = p:use 'x'\n  return q\nend"] = "s.lua:3: no metric 'x'",
      ["return function(p"] = "s.lua:1:",
      ["return 5"] = "must return a report",
    } do
      local _, said, status = helper.profkit(dir:file("s.lua", code), CALC)
      assert.equal(2, status)
      assert.matches(message, said, 1, true)
      assert.not_matches("traceback", said)
    end
  end)
end)

describe("the REPL", function()
  local function session(lines)
    local dir <close> = helper.directory()
    return helper.shell(helper.command("repl", CALC) .. " < " .. dir:file("in", lines))
  end

  it("has p, prints tables, and goes on after an error", function()
    local output, said, status =
      session 'p:nothing()\nfor i = 1, 2 do\nx = i end\nx + 40, p.total\np:callers "=main"\n'
    assert.equal(0, status)
    assert.matches("42\t19502837\n", output)
    assert.matches("callers of =main %(matches 1 function%).*%(below main%)", output)
    assert.matches("input:1: attempt to call", said)
  end)

  it("says what to type for a report's name, a command or a missing call", function()
    for line, advice in pairs {
      top = "type p:top()",
      ["top 10"] = "type p:top()",
      ["p:top"] = "type p:top()",
      ["focus main"] = 'type p:focus("SELECTOR")',
      lines = "type p:lines()",
      flame = 'type p:write "profile.svg"',
      ["p:nothing()"] = 'help "profile" lists the methods',
    } do
      assert.matches(advice, select(2, session(line .. "\n")), 1, true)
    end
    assert.matches("42\n$", (session "top = 42\ntop\n"))
  end)

  it("works as the stock one too, and sets no global", function()
    local output =
      helper.shell(("echo 'profkit.load \"%s\"' | %s/lua -l profkit -i"):format(CALC, helper.build))
    assert.matches("3,331,600  17.1%%", output)
    local strict = "setmetatable(_G, { __newindex = function(_, name) error(name) end }) "
    assert.equal(
      "ok\n",
      helper.shell(
        ("%s/lua -e \"%s tostring(require 'profkit'.load '%s') print 'ok'\""):format(
          helper.build,
          strict,
          CALC
        )
      )
    )
  end)
end)
