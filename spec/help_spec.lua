local pk = require "profkit"

local p = assert(pk.parse "main;parse 2\n")

describe("help", function()
  it("describes each option that it lists", function()
    for topic in
      ("pk.parse pk.merge pk.builder p:top p:callers p:browse p:as_stacks rows:render builder:finish"):gmatch "%S+"
    do
      assert.not_matches("\n    [%w_]+ *\n", pk.help(topic) .. "\n")
    end
  end)

  it("explains everything that help() lists, with an example, in 80 columns of prose", function()
    local count = 0
    for title, names in
      pk.help():match "(\nfilters.*)\n\nhelp":gsub("\n +", " "):gmatch "\n(%S+)([^\n]*)"
    do
      for name in names:gmatch "%S+" do
        local topic = (title:find "%p" and title or "p:") .. name
        local prose = pk.help(topic):match "^(%S+%b()\n  %S.*)\n  Example:\n    %S"
        assert(prose, pk.help(topic))
        for line in prose:gmatch "[^\n]+" do
          assert(pk.text.width(line) < 80 and not line:find "`" and not line:find "%]%(", line)
        end
        count = count + 1
      end
    end
    assert.is_true(count > 60)
  end)

  it("names every option that a filter or report declares", function()
    for _, registry in ipairs { pk.filters, pk.reports } do
      for name, entry in pairs(registry) do
        for option, declared in pairs(entry.options or {}) do
          local is_shown = type(declared) ~= "table" or not declared.hidden
          local is_method = option == "of"
          assert(
            not is_shown or is_method or pk.help(name):find(option, 1, true),
            name .. " " .. option
          )
        end
      end
    end
  end)

  it("says the same of a value as of its name", function()
    local d = assert(pk.diff(p, p))
    for name, value in pairs {
      ["p:focus"] = p.focus,
      ["p:calltree"] = p.calltree,
      ["p:rows"] = p.rows,
      ["d:rows"] = d.rows,
      ["rows:sort"] = p:top().sort,
      ["pk.load"] = pk.load,
      profile = p,
      comparison = d,
    } do
      assert.equal(pk.help(name), pk.help(value))
      assert.matches(name:find "%p" and "^" .. name or "Methods: ", pk.help(value))
    end
  end)

  it("takes options from the annotations where the manual has no section", function()
    assert.matches("\n    mode +one of trace, sample, alloc", pk.help(pk.record))
  end)

  it("suggests a name for a mistyped one", function()
    assert.matches("did you mean 'calltree'%?$", pk.help "caltree")
    assert.matches("help%(%) lists", pk.help "zzzzzz")
  end)
end)

describe("the nearest name", function()
  local nearest = require("profkit.base.spelling").nearest

  it("is one slip from a short word, or two from a long one", function()
    for word, meant in pairs {
      tpo = "top",
      to = false,
      tops = "top",
      TOP = "top",
      calers = "callers",
      calees = "callees",
      claltre = "calltree",
      cxxxtree = false,
      [""] = false,
    } do
      assert.equal(meant or nil, nearest(word, { "top", "callees", "callers", "calltree" }), word)
    end
  end)
end)
