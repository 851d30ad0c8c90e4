local helper = require "spec.support.helper"
local pk = require "profkit"

local SPAN, ROW = 1176, 18

--- The frames of an SVG in order, each with its `path` from the root and its `parent`.
local function frames_in(svg)
  local frames, open = {}, {}
  local pattern =
    '<title>([^\n]*)\n([^<]*)</title><rect class="(%w+)" x="(.-)" y="(.-)" width="(.-)"'
  for name, figures, paint, x, y, width in svg:gmatch(pattern) do
    local frame = { name = name, figures = figures, paint = paint, y = tonumber(y) }
    frame.x, frame.width = tonumber(x), tonumber(width)
    frames[#frames + 1] = frame
    local depth = math.abs(frame.y - frames[1].y) // ROW
    frame.parent, open[depth] = open[depth - 1], frame
    frame.path = depth > 1 and frame.parent.path .. ";" .. name or name
    frames[frame.path] = frame
  end
  return frames
end

local function assert_nested(frames)
  local last_child = {}
  for i = 2, #frames do
    local frame, parent = frames[i], frames[i].parent
    local before = last_child[parent] or { x = parent.x, width = 0 }
    assert.is_near(before.x + before.width, frame.x, 1e-3)
    assert.is_true(frame.x + frame.width <= parent.x + parent.width + 1e-3)
    assert.is_true(before.width == 0 or frame.width <= before.width)
    last_child[parent] = frame
  end
end

local function assert_valid(svg)
  local dir <close> = helper.directory()
  local _, said, status = helper.shell("xmllint --noout " .. dir:file("a.svg", svg))
  assert.are.equal(0, status, said)
end

local function random_stacks(least)
  local costs = {}
  for _ = 1, math.random(1, 25) do
    local names = {}
    for i = 1, math.random(1, 6) do
      names[i] = "f" .. math.random(4)
    end
    costs[table.concat(names, ";")] = math.random(least, 20)
  end
  return costs
end

--- The width of every path, by brute force: the sizes of the stacks that start with it.
local function model(costs, base, inverted)
  local widths, sizes, whole = {}, {}, 0
  for _, side in ipairs { costs, base } do
    for stack, cost in pairs(side) do
      sizes[stack] = math.max(sizes[stack] or 0, math.abs(cost))
    end
  end
  for stack, size in pairs(sizes) do
    local names = {}
    for name in stack:gmatch "[^;]+" do
      table.insert(names, inverted and 1 or #names + 1, name)
    end
    for depth = 1, size > 0 and #names or 0 do
      local path = table.concat(names, ";", 1, depth)
      widths[path] = (widths[path] or 0) + size
    end
    whole = whole + size
  end
  return widths, whole
end

local function assert_as_modelled(svg, widths, whole)
  local frames, count = frames_in(svg), whole > 0 and 1 or 0
  for path, width in pairs(widths) do
    assert.is_near(width / whole * SPAN, frames[path].width, 1e-3)
    count = count + 1
  end
  assert.are.equal(count, #frames)
  assert_nested(frames)
end

describe("flame", function()
  it("draws every path at its width, either way up, whatever the signs", function()
    math.randomseed(5)
    for round = 1, 60 do
      local costs, inverted = random_stacks(round % 3 == 0 and -10 or 1), round % 2 == 0
      local svg = helper.stacks(costs):report("flame", { inverted = inverted })
      assert_as_modelled(svg, model(costs, nil, inverted))
    end
  end)

  it("draws a comparison at the widths of the costlier side", function()
    math.randomseed(8)
    for round = 1, 30 do
      local base, new, inverted = random_stacks(1), random_stacks(1), round % 2 == 0
      for _, side in ipairs { base, new } do
        side["f1;f2;f3;f4"] = 1 -- so that no function can be taken for renamed
      end
      local diff = assert(pk.diff(helper.stacks(base), helper.stacks(new)))
      assert_as_modelled(diff:report("flame", { inverted = inverted }), model(new, base, inverted))
    end
  end)

  it("does not lose costs that cancel out under one frame", function()
    local costs = { ["m;a;x"] = 5, ["m;b;x"] = -5, other = 90 }
    local svg = helper.stacks(costs):report "flame"
    assert_as_modelled(svg, model(costs))
    assert.are.equal("negative", frames_in(svg)["m;b"].paint)
    assert.matches("Some costs are negative", svg)
  end)

  it("colours what grew, shrank, stayed and vanished", function()
    local base = helper.stacks { up = 100, down = 400, same = 300, gone = 200 }
    local diff = assert(pk.diff(base, helper.stacks { up = 600, down = 100, same = 300 }))
    local frames = frames_in(diff:report "flame")
    for _, name in ipairs { "up", "down", "gone" } do
      assert.are.equal(name, frames[name].paint:match "%a+")
    end
    assert.are.equal("plain", frames.same.paint)
    assert.are.equal("400 → 100, -300 (-75.0%)", frames.down.figures)
  end)

  it("colours nothing when a graph is compared with itself, however its ties fall", function()
    math.randomseed(3)
    for _ = 1, 20 do
      local builder, fns = pk.builder { shape = "graph" }, {}
      for i = 1, 8 do
        fns[i] = builder:fn { name = "f" .. i }
      end
      for i = 8, 1, -1 do
        builder:cost(fns[i], 100)
        for _ = 1, 3 do
          builder:call(fns[i], fns[math.random(8)], { calls = 1, total = 100 })
        end
      end
      local graph = assert(builder:finish())
      for _, frame in ipairs(frames_in(assert(pk.diff(graph, graph)):report "flame")) do
        assert.are.equal("plain", frame.paint)
      end
    end
  end)

  it("says what its threshold leaves out", function()
    local profile = helper.stacks { ["a;b"] = 970, ["a;c"] = 20, ["a;d;e"] = 6, f = 4 }
    local svg = profile:report("flame", { threshold = 2 })
    assert.are.equal(4, #frames_in(svg))
    assert.matches("branches narrower than 2% (1.0% of the width)", svg, 1, true)
    assert.does_not.match("Not drawn", (profile:report "flame"))
  end)

  it("draws a graph from estimated stacks, and says so", function()
    local svg = assert(pk.load "examples/profiles/shop.pstats"):report "flame"
    local frames = frames_in(svg)
    assert.matches("stacks are estimated", svg)
    assert.matches("^~.*%(100.0%%%)$", frames[1].figures)
    assert_nested(frames)
  end)

  it("gives the functions of a module one colour", function()
    local builder = pk.builder()
    for name, module in pairs { a = "/lib/one.so", b = "/lib/one.so", c = "/lib/two.so" } do
      builder:stack({ builder:fn { name = name, module = module } }, 1)
    end
    local svg = builder:finish():report "flame"
    local frames = frames_in(svg)
    assert.are.equal(frames.a.paint, frames.b.paint)
    assert.are_not.equal(frames.a.paint, frames.c.paint)
    assert.matches(">two.so</text>", svg, 1, true)
  end)

  it("shortens a label by its arguments, then its qualifiers, then its end", function()
    local name = "void geo::Tree<int, 3>::rebalance(Node const*, int) const"
    for cost, label in pairs { [20] = "geo::Tree::rebalance", [7] = "rebalance", [4] = "rebal…" } do
      local svg = helper.stacks({ [name] = cost, rest = 100 - cost }):report "flame"
      assert.matches(">" .. label .. "</text>", svg, 1, true)
    end
  end)

  it("gives different functions different labels", function()
    local labels = {
      ["std::vector<Point, std::allocator<Point> >::operator[](unsigned long)"] = "std::vector::operator[]‹Point›",
      ["std::vector<Label, std::allocator<Label> >::operator[](unsigned long)"] = "std::vector::operator[]‹Label›",
      ["<built-in method builtins.isinstance_with_a_tail>"] = "builtins.isinstance_with_a_tail",
      ["<method 'append' of 'collections.deque' objects>"] = "collections.deque.append",
    }
    local costs = {}
    for name in pairs(labels) do
      costs[name] = 1
    end
    local svg = helper.stacks(costs):report "flame"
    for _, label in pairs(labels) do
      assert.matches(">" .. label .. "</text>", svg, 1, true)
    end
  end)

  it("is valid XML whatever the names, and when there is nothing to draw", function()
    local builder = pk.builder { metrics = { { name = "<\0>", unit = "count" } } }
    for _, name in ipairs { "</svg>", "]]>", "<!--", "&\"'", "\0\1\n", "\xff\xc3", "\u{fffe}" } do
      builder:stack({ builder:fn { name = name:rep(40), module = name } }, 1)
    end
    local profile = builder:finish():with_warning "<\xff"
    assert_valid(profile:report("flame", { title = "</title>\0" }))
    assert_valid(profile:focus("<nothing>"):report "flame")
  end)
end)
