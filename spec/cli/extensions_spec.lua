local helper = require "spec.support.helper"
local pk = require "profkit"

local PARSER = [[return {
  about = "a count of bytes",
  detect = function(head) return head:find "^size" end,
  parse = function(input)
    local builder <close> = input:builder()
    builder:stack({ "all" }, #input:read())
    return builder:finish()
  end,
}]]
local FILTER = "return { about = 'twice the cost', apply = function(p) return p:scale(2) end }"
local REPORT =
  "return { about = 'the sum alone', run = function(p) return p.format .. p.total end }"

local VARIABLE = "LUA_PATH_" .. _VERSION:sub(5):gsub("%.", "_")

--- Runs a command in a directory, with its lib/ on the path.
local function run(dir, program, words, more_path)
  local build = helper.shell("realpath " .. helper.quote(helper.build)):match "[^\n]*"
  local path = helper.quote((more_path or "") .. dir.path .. "/lib/?.lua;" .. package.path)
  return helper.shell(
    ("cd %s && %s=%s %s/%s %s"):format(dir.path, VARIABLE, path, build, program, words)
  )
end

local function install(dir)
  dir:file("lib/profkit/parsers/size.lua", PARSER)
  dir:file("lib/profkit/filters/double_it.lua", FILTER)
  dir:file("lib/profkit/reports/sum.lua", REPORT)
  dir:file("data", "size5")
end

describe("an extension", function()
  it("detects, is a flag, a command and a method, and is in the help", function()
    local dir <close> = helper.directory()
    install(dir)
    assert.equal("size10", (run(dir, "profkit", "sum data --double-it")))
    assert.equal(
      "size10\n",
      (run(dir, "lua", "-l profkit -e 'print(profkit.load(\"data\"):double_it():sum())'"))
    )
    assert.matches(
      "twice the cost.*the sum alone.*a count of bytes",
      (run(dir, "profkit", "help --all"))
    )
    assert.matches("double_it.* sum ", (run(dir, "lua", "-l profkit -e 'print(profkit.help())'")))
  end)

  it("is a plugin as it is, under its file's name", function()
    local dir <close> = helper.directory()
    dir:file("size.lua", PARSER)
    dir:file("double-it.lua", FILTER)
    dir:file("sum.lua", REPORT)
    dir:file("data", "size5")
    local plugins = " --plugin size.lua --plugin double-it.lua --plugin sum.lua"
    assert.equal("size10", (run(dir, "profkit", "sum data --double-it" .. plugins)))
  end)

  it("is never taken from the current directory", function()
    local dir <close> = helper.directory()
    install(dir)
    for _, name in ipairs { "parsers/size", "parsers/other", "filters/other", "reports/other" } do
      dir:file("profkit/" .. name .. ".lua", "print 'ran'")
      dir:file("below/profkit/" .. name .. ".lua", "print 'ran'")
    end
    local code = "-l profkit -e 'profkit.help() print(profkit.load(\"data\").other)'"
    assert.equal("nil\n", (run(dir, "lua", code, "./?.lua;below/?.lua;")))
    assert.not_matches("ran\n", (run(dir, "profkit", "--help", "./?.lua;below/?.lua;")))
  end)

  it("that is broken fails only the commands that use it, and says why", function()
    local dir <close> = helper.directory()
    install(dir)
    for name, code in pairs {
      ["parsers/a_detect"] = "return { parse = print, detect = function() error 'in detect' end }",
      ["parsers/syntax"] = "return {",
      ["filters/raises"] = "error 'on loading'",
      ["filters/metric"] = FILTER,
      ["filters/options"] = "return { apply = print, options = { x = { about = {} } } }",
      ["reports/empty"] = "",
      ["reports/outputs"] = "return { run = print, outputs = { 5 } }",
    } do
      dir:file("lib/profkit/" .. name .. ".lua", code)
    end
    dir:file("unknown", "?")
    assert.same({ "size10", "", 0 }, { run(dir, "profkit", "sum data --double-it") })
    assert.same({ "", "", 0 }, { run(dir, "profkit", "data -o out.folded") })
    assert.matches(
      "syntax is broken.*metric is broken.*empty is broken",
      (run(dir, "profkit", "--help"))
    )
    for words, message in pairs {
      ["data --raises"] = "on loading",
      ["data --parser syntax"] = "syntax.lua:1:",
      ["empty data"] = "must be a table with a function",
      unknown = "in detect",
    } do
      local _, said, status = run(dir, "profkit", words)
      assert.equal(2, status)
      assert.matches(message, said, 1, true)
    end
  end)
end)

describe("a report as a method", function()
  local p = assert(pk.load "examples/profiles/pool.perf.gz")

  it("gives its rows, or else its text", function()
    for name in pairs(pk.reports) do
      assert.is_function(p[name], name)
    end
    assert.equal(p.total, p:timeline({ buckets = 3 }):sum "cost")
    assert.equal("a;b 2\n", pk.parse("a;b 2\n"):folded())
    assert.matches("as a method", helper.failure(p.phases))
    assert.matches("phases: options must be a table", helper.failure(p.phases, p, "x"))
  end)

  it("takes a selector for the option of", function()
    local rows = p:lines("=write_report", { limit = 1 })
    assert.same({ 1, "write_report" }, { #rows, rows[1].name })
    assert.equal("write_report", p:lines({ of = "=write_report" })[1].name)
  end)
end)

describe("start-up", function()
  it("loads no filter and no rare method for top", function()
    local dir <close> = helper.directory()
    dir:file("p", "a;b 1\n")
    dir:file(
      "list.lua",
      [[
      require "profkit.cli.main" { "p", "--limit", "1" }
      for module in pairs(package.loaded) do print(module) end]]
    )
    local loaded = run(dir, "lua", "list.lua")
    assert.matches("profkit.reports.top", loaded, 1, true)
    assert.not_matches("profkit.filters", loaded, 1, true)
    assert.not_matches("profkit.model.rewrite", loaded, 1, true)
    assert.not_matches("argparse", loaded, 1, true)
  end)

  it(
    "reads the common flags as argparse does, unless a report gives one another meaning",
    function()
      local dir <close> = helper.directory()
      dir:file("p", "a;b 1\na;c 2\n")
      local quick = run(dir, "profkit", "--limit 9 p --limit 1 p --as csv")
      assert.matches("^[^\n]*\n4,[^\n]*,c,[^\n]*\n$", quick)
      assert.equal(quick, (run(dir, "profkit", "--limit=9 p --limit=1 p --as=csv")))
      dir:file(
        "own.lua",
        "return { options = { sort = false }, run = function(_, o) return tostring(o.sort) end }"
      )
      assert.equal("true", (run(dir, "profkit", "own.lua --sort p")))
    end
  )
end)

describe("replace_text", function()
  it("changes only the text that has the part, and keeps it for nil", function()
    local p = assert(pk.parse "main;host1.f;host2.g 2\n")
    local changed = p:replace_text("host", function(text)
      return ({ ["host1.f"] = "f", main = "no" })[text]
    end)
    assert.equal("main;f;host2.g 2\n", changed:folded())
  end)
end)
