--- Names from a profile stay text in every output.

local cjson = require "cjson"
local helper = require "spec.support.helper"
local pk = require "profkit"

local ODD = "\27[31m\0\r\n\t\xff\u{9b}\u{202e}|`*<img src=x>&\"'\\;,"

local function hostile()
  local b = pk.builder { metrics = { { name = "m" .. ODD } } }
  for _, name in ipairs { "cpu", "interpreted", "compiled" } do
    b:metric { name = name, unit = "ns" } -- for the report jit
  end
  local root = b:fn { name = "=cmd" .. ODD, file = "+dir" .. ODD .. "/f", module = "@" .. ODD }
  b:stack(
    { root },
    { 1, 1, 1, 0 },
    { line = 1, time = 0, labels = { [ODD] = ODD, jit_reason = ODD } }
  )
  b:stack({ root, b:fn { name = "-" .. ODD, file = "g" }, root }, 2, { line = 2, time = 9 })
  b:spans {
    node = b:node(nil, root),
    time = 0,
    duration = 9,
    labels = { thread = ODD },
    arguments = { [ODD .. "k"] = ODD },
  }
  return assert(b:finish()):focus(ODD)
end

local function each_report(form, check)
  local dir <close> = helper.directory()
  local p = hostile()
  local OPTIONS = {
    callers = { of = ODD },
    callees = { of = ODD },
    owners = { codeowners = dir:file("CODEOWNERS", "* @a\27|<img") },
  }
  for name, report in pairs(pk.reports) do
    local options = OPTIONS[name] or {}
    options.as = form
    if report.rows or name == "summary" then
      check(p:report(name, options), name)
    end
  end
  check(pk.diff(p, p:scale(2)):report { as = form }, "diff")
end

local function assert_inert(output, name)
  assert.is_true(
    utf8.len(output) and not output:find "[\0-\9\11-\31\127]" and not output:find "\u{9b}",
    name
  )
end

describe("a hostile name", function()
  it("cannot control a terminal", function()
    each_report("text", function(output, name)
      assert_inert(output, name)
      assert.not_matches("\u{202e}", output, name)
    end)
    assert_inert(tostring(hostile():focus("x" .. ODD)), "warnings")
    local dir <close> = helper.directory()
    assert_inert(select(2, helper.profkit(dir:file("\27[2J", "a;b 1\n\27[2J\na 1\n"))), "errors")
  end)

  it("is not Markdown, nor the end of a cell", function()
    each_report("markdown", function(output, name)
      assert_inert(output, name)
      assert.not_matches("<img", output, name)
      for table_text in output:gmatch "\n(|.-|)\n\n" do
        local bars
        for line in table_text:gmatch "[^\n]+" do
          local count = select(2, line:gsub("\\.", ""):gsub("|", ""))
          bars = bars or count
          assert.equal(bars, count, name)
        end
      end
    end)
    assert.equal(
      "\\_a\\_ b_c \\[x\\](y) \\\\\\| &lt;b&gt;",
      pk.text.markdown "_a_ b_c [x](y) \\| <b>"
    )
  end)

  it("mentions nobody on GitHub, and is no link, emoji or list there", function()
    for name, expected in pairs {
      ["ask @org/a_team_"] = "ask `@org/a_team_`",
      ["{lambda()#12}"] = "{lambda()`#12`}",
      ["gh-7|a/b#7"] = "`gh-7`\\|`a/b#7`",
      ["std::thread::spawn<T>"] = "`std::thread::spawn`&lt;T&gt;",
      ["`@a`"] = "\\``@a`\\`",
      ["http://a.b www.a.b"] = "`http://a.b` `www.a.b`",
      ["Array#each A::b"] = "Array#each A::b",
      [" # a #"] = "&#32;\\# a \\#",
      ["1. a"] = "1\\. a",
      ["- a"] = "\\- a",
      ["---"] = "\\---",
      ["-1.5 ms"] = "-1.5 ms",
    } do
      assert.equal(expected, pk.text.markdown(name))
    end
    local function run(_, _, out)
      out:list { "a" }
      out:verbatim { "```", "@team" }
    end
    assert.equal(
      "- a\n\n````\n```\n@team\n````\n",
      helper.stacks({ a = 1 }):report({ run = run }, { as = "markdown" })
    )
  end)

  it("takes the columns that Unicode gives its characters", function()
    for name, width in pairs {
      ["é"] = 1,
      ["e\u{301}"] = 1,
      ["関数"] = 4,
      ["\u{e01}\u{e34}"] = 1, -- Thai, with a vowel above
      ["\u{1112}\u{1161}\u{11ab}"] = 2, -- one Hangul syllable in three letters
      ["⚡✓"] = 3,
      ["\u{10ffff}"] = 1,
    } do
      assert.equal(width, pk.text.width(name), name)
    end
  end)

  it("is not a spreadsheet's formula", function()
    each_report("csv", function(output, name)
      assert_inert(output, name)
      assert.not_matches('[\n,]"?[=+@-][^%d]', "\n" .. output:gsub('""', ""), name)
    end)
    assert.same(
      { "'=1+1", '"\'@a,""b"', "a-b" },
      { pk.text.csv "=1+1", pk.text.csv '@a,"b', pk.text.csv "a-b" }
    )
  end)

  it("leaves JSON valid, and is kept in it", function()
    each_report("json", function(output, name)
      assert_inert(output, name)
      assert.is_table(cjson.decode(output))
    end)
    assert.equal(
      "=cmd" .. ODD:gsub("\xff", "\\xff"),
      cjson.decode(hostile():report("top", { as = "json" })).rows[1].name
    )
  end)

  it("is drawn as it is by Graphviz", function()
    local svg = hostile():report("dot", { format = "svg" })
    assert_inert(svg, "svg")
    assert.not_matches("<img", svg)
    assert.matches(
      "&amp;lt; \\N",
      helper
        .stacks({ ["x"] = 1 })
        :group(function()
          return "&lt; \\N"
        end)
        :report("dot", { format = "svg" }),
      1,
      true
    )
  end)

  it("does not break the lines of an export", function()
    for _, format in ipairs { "callgrind", "folded", "pprof", "speedscope" } do
      local copy = assert(pk.parse(hostile():report(format)))
      assert.same({ 3, 2, 3 }, { copy.total, #copy:functions(), copy:top()[1].self }, format)
    end
  end)
end)
