local helper = require "spec.support.helper"
local pk = require "profkit"

--- Nodes by the first line of their label, and edges by "from>to".
local function drawn(p, options)
  local source, nodes, names, edges = p:report("dot", options), {}, {}, {}
  assert(pk.system.run({ "dot", "-Tsvg" }, source))
  for id, name, attributes in source:gmatch '\n  (n%d+) %[label="([^\\"]*)([^\n]*)' do
    names[id], nodes[name] = name, attributes
  end
  for from, to, attributes in source:gmatch "(%w+) %-> (%w+)([^\n]*)" do
    edges[(names[from] or "?") .. ">" .. names[to]] = attributes
  end
  return nodes, edges, source
end

describe("dot", function()
  it("draws hot boxes, cool ovals and pseudo-functions, sized by cost", function()
    local nodes, edges =
      drawn(helper.stacks { ["main;hot"] = 8000, ["main;warm"] = 2000, ["main;warm;suspend"] = 1 })
    assert.matches("self 80.0%%.*total 80.0%%.*shape=box, fontsize=48.0", nodes.hot)
    assert.matches("shape=box, fontsize=28.0", nodes.warm)
    assert.matches("shape=ellipse, fontsize=8.0", nodes.main)
    assert.matches("shape=pentagon", nodes.suspend)
    assert.matches('8,000", penwidth=7.00.*#c8201a', edges["main>hot"])
    assert.matches("penwidth=0.50.*#707070", edges["warm>suspend"])
  end)

  it("makes functions hot by their total on request", function()
    assert.matches("shape=box", drawn(helper.stacks { ["main;hot"] = 1 }, { sort = "total" }).main)
  end)

  it("bridges what the limit leaves out, and says how much that is", function()
    local _, edges, source = drawn(
      helper.stacks { ["main;a;b;c;hot"] = 99, ["main;a;b"] = 1 },
      { limit = 3, threshold = 5 }
    )
    assert.matches("style=dotted", edges["main>c"])
    assert.is_string(edges["c>hot"])
    assert.matches("dropped: 2 of 5 functions, with 1 %(1.0%%%)", source)
  end)

  it("bridges from the function that the cost comes from, and no more than it has", function()
    local _, edges = drawn(
      helper.stacks {
        ["main;w;load;hot;z;y;load;hot"] = 45,
        ["main;x;load;hot;z;y;load;hot"] = 45,
        ["main;x;load;hot;warm"] = 20,
        ["main;x;load;hot;warm;y;load;hot"] = 1,
      },
      { limit = 3, threshold = 5 }
    )
    assert.matches("dotted", edges["main>hot"])
    _, edges = drawn(
      helper.stacks { ["a;x;hot"] = 30, ["a"] = 20, ["b;x;hot"] = 25, ["c;x;hot"] = 25 },
      { limit = 2, threshold = 15 }
    )
    assert.matches('label=" ~50"', edges["a>hot"])
  end)

  it("shows the root of every hot function", function()
    local nodes, edges = drawn(helper.stacks { ["one;a;b;hot"] = 60, ["two;c;d;warm"] = 40 })
    assert.is_nil(nodes.a or nodes.c)
    assert.matches("dotted.*dotted", edges["one>b"] .. edges["two>d"])
  end)

  it("finds a root by the heaviest callers, even one that also calls directly", function()
    local p = helper.stacks { ["main;a;b;hot"] = 90, ["main;b;hot"] = 5, ["other;a;b;hot"] = 4 }
    local nodes = drawn(p, { limit = 2, threshold = 50 })
    assert.same({ true, false }, { nodes.main ~= nil, nodes.other ~= nil })
  end)

  it("draws one function, equal costs, no cost and nothing", function()
    for count, p in pairs {
      [1] = helper.stacks { a = 1 },
      [2] = helper.stacks { a = 1, b = 1 },
      [0] = helper.stacks({ a = 1 }):focus "z",
    } do
      assert.equal(count, select(2, select(3, drawn(p)):gsub("shape=box", "")))
    end
    assert.is_string(drawn(helper.stacks { a = 0 }).a)
  end)

  it("runs Graphviz for a picture, or says that it is missing", function()
    local dir <close> = helper.directory()
    local profile = dir:file("p", "a;b 1\n")
    for name, start in pairs { ["g.svg"] = "<?xm", ["$(g).png"] = "\x89PNG", ["g.pdf"] = "%PDF" } do
      helper.profkit("dot", profile, "-o", dir:file(name))
      assert.equal(start, helper.read(dir:file(name)):sub(1, 4))
    end
    helper.shell(("ln -s $(command -v env) $(command -v lua5.4) %s"):format(dir.path))
    local _, said, status = helper.shell(
      ("PATH=%s %s"):format(dir.path, helper.command("dot", profile, "-o", dir:file "x.png"))
    )
    assert.same({ 2, true }, { status, said:find "needs Graphviz" ~= nil }, said)
  end)
end)
