local helper = require "spec.support.helper"
local pk = require "profkit"

--- References are lists of from, to, name and rank.
local function profile_of(sizes, references)
  local parts, names, numbers = { {}, {}, {}, {} }, {}, {}
  for i, reference in ipairs(references) do
    local name = reference[3]
    if name and not numbers[name] then
      names[#names + 1] = name
      numbers[name] = #names
    end
    parts[1][i], parts[2][i] = reference[1], reference[2]
    parts[3][i], parts[4][i] = numbers[name] or false, reference[4] or false
  end
  local builder = pk.builder { metrics = {} }
  builder:heap {
    objects = { size = pk.column(sizes) },
    references = {
      from = pk.column(parts[1]),
      to = pk.column(parts[2]),
      frame = pk.column(parts[3]),
      rank = pk.column(parts[4]),
    },
    names = names,
  }
  return assert(builder:finish())
end

--- How far each object is from the root, in a graph without the object `removed`.
local function distances(references, removed)
  local found, is_growing = { [1] = 0 }, true
  while is_growing do
    is_growing = false
    for _, reference in ipairs(references) do
      local from, to = reference[1], reference[2]
      if found[from] and to ~= removed and found[from] + 1 < (found[to] or math.huge) then
        found[to], is_growing = found[from] + 1, true
      end
    end
  end
  return found
end

describe("builder:heap", function()
  it("agrees with removing each object, and finds shortest paths, on random graphs", function()
    math.randomseed(31)
    for _ = 1, 300 do
      local count, sizes, references = math.random(2, 40), { 0 }, {}
      for i = 2, count do
        sizes[i] = 1 << i -- so that a sum tells its objects
      end
      for i = 1, math.random(count, 3 * count) do
        local to = math.random(count)
        local from = math.random(3) > 1 and math.max(1, to - math.random(3)) or math.random(count)
        references[i] = { from, to, "o" .. to }
      end
      local p, reached = profile_of(sizes, references), distances(references)
      local retained = helper.by_name(p:use("retained_bytes"):functions(), "total")
      local depths = {}
      for frames, cost in p:stacks() do
        depths[cost] = frames[1].name ~= "(unreachable)" and #frames or nil
      end
      for object = 2, count do
        local left, freed = distances(references, object), 0
        for other in pairs(reached) do
          freed = freed + (left[other] and 0 or sizes[other])
        end
        assert.equal(freed, retained["o" .. object] or 0)
        assert.equal(reached[object], depths[sizes[object]])
      end
      assert.equal((1 << count + 1) - 4, p.total)
    end
  end)

  it("puts what two objects hold under (shared) in the retained metrics only", function()
    local p = profile_of(
      { 0, 1, 2, 4, 8 },
      { { 1, 2, "app" }, { 2, 3, "a" }, { 2, 4, "b" }, { 3, 5, "x" }, { 4, 5, "y" } }
    )
    assert.same({ app = 1, ["app;a"] = 2, ["app;b"] = 4, ["app;a;x"] = 8 }, helper.folded(p))
    assert.same(
      { app = 1, ["app;a"] = 1, ["app;b"] = 1, ["app;(shared);x"] = 1 },
      helper.folded(p:use "retained_objects")
    )
  end)

  it("takes higher ranks last, and names nothing inside the last", function()
    local p = profile_of({ 0, 1, 2, 4, 8 }, {
      { 1, 4, "code", 3 },
      { 1, 3, "local", 2 },
      { 1, 2, "app", 1 },
      { 2, 3, "item" },
      { 4, 5, "inner" },
    })
    assert.same({ app = 1, ["app;item"] = 2, code = 12 }, helper.folded(p))
  end)

  it("folds a long list whose items an array holds too", function()
    local count = 100000
    local links, builder = pk.range(count - 1), pk.builder { metrics = {} }
    local items = pk.range(count) + count
    builder:heap {
      objects = { size = pk.column { 0, pk.range(2 * count - 1) * 0 + 1 } },
      references = {
        from = pk.column { items * 0 + 1, links, pk.range(count) },
        to = pk.column { items, links + 1, items },
        frame = pk.column { items * 0 + 1, links * 0 + 2, items * 0 + 3 },
      },
      names = { "[*]", "next", "item" },
    }
    assert.same(
      { ["[*]"] = count, next = 1, ["next;next"] = count - 2 },
      helper.folded(builder:finish():use "retained_bytes")
    )
  end)

  it("charges what is deeper than 128 to that depth", function()
    local sizes, references = { 0 }, {}
    for i = 1, 200 do
      sizes[i + 1], references[i] = 1, { i, i + 1, "f" .. i }
    end
    assert.equal(73, helper.by_name(profile_of(sizes, references):functions(), "self").f128)
  end)

  it("takes handles for frames and labels, and an object's frame for a reference's", function()
    local builder = pk.builder { metrics = {} }
    builder:heap {
      objects = {
        size = pk.column { 0, 5 },
        frame = pk.column { false, builder:fn { name = "Cart" } },
        labels = builder:labels { type = "struct" },
      },
      references = { from = 1, to = pk.column { 2 } },
    }
    assert.same({ Cart = 5 }, helper.folded(builder:finish():where_label "type=struct"))
  end)

  it("refuses what is no graph", function()
    assert.matches("place must be", helper.failure(profile_of, { 0, 1 }, { { 1, 3 } }))
    assert.matches("size must be", helper.failure(profile_of, { 0, -1 }, {}))
    assert.matches("rank must be", helper.failure(profile_of, { 0, 1 }, { { 1, 2, "a", 4 } }))
    assert.matches("root", helper.failure(profile_of, {}, {}))
    local builder = pk.builder()
    assert.matches("no part 'edges'", helper.failure(builder.heap, builder, { edges = {} }))
  end)
end)
