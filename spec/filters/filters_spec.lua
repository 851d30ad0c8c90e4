local helper = require "spec.support.helper"
local model = require "spec.support.model"
local pk = require "profkit"

local by_name, folded = helper.by_name, helper.folded

local function first(stack, name)
  for depth, frame in ipairs(stack) do
    if frame == name then
      return depth
    end
  end
end

local function keeping(stack, keeps)
  local frames = {}
  for depth, frame in ipairs(stack) do
    frames[#frames + 1] = keeps(frame, depth, frames) and frame or nil
  end
  return frames[1] and frames or { "(hidden)" }
end

local MODELS = {
  focus = function(stack, name)
    return first(stack, name) and stack
  end,
  ignore = function(stack, name)
    return not first(stack, name) and stack
  end,
  hide = function(stack, name)
    return keeping(stack, function(frame)
      return frame ~= name
    end)
  end,
  only = function(stack, name)
    return keeping(stack, function(frame)
      return frame == name
    end)
  end,
  prune = function(stack, name)
    return table.move(stack, 1, first(stack, name) or #stack, 1, {})
  end,
  from = function(stack, name)
    return first(stack, name) and table.move(stack, first(stack, name), #stack, 1, {})
  end,
  fold_recursion = function(stack)
    local frames = {}
    for _, frame in ipairs(stack) do
      frames = table.move(frames, 1, (first(frames, frame) or #frames + 1) - 1, 1, {})
      frames[#frames + 1] = frame
    end
    return frames
  end,
}

local function fits(steps, step, stack, depth)
  local wanted = steps[step]
  if not wanted then
    return true
  elseif wanted:find "^%.%.%." then
    return fits(steps, step + 1, stack, depth)
      or stack[depth] and stack[depth] ~= wanted:sub(5) and fits(steps, step, stack, depth + 1)
  end
  return stack[depth]
    and (wanted == "*" or wanted == stack[depth])
    and fits(steps, step + 1, stack, depth + 1)
end

local function assert_adds_up(p)
  assert.equal(p.total, p:functions():sum "self")
end

describe("stack filters", function()
  for name, change in pairs(MODELS) do
    it(name .. " agrees with a brute-force model", function()
      for seed = 1, 120 do
        local stacks, wanted = model.random_stacks(seed), model.NAMES[seed % 5 + 1]
        local p = model.profile(stacks)
        local result = p[name](p, name ~= "fold_recursion" and "=" .. wanted or nil)
        assert.same(
          model.folded(stacks, function(stack)
            return change(stack, wanted)
          end),
          folded(result)
        )
        assert.equal(p.total, result.unfiltered_total)
        assert_adds_up(result)
      end
    end)
  end

  it("match agrees with a backtracking matcher", function()
    local STEPS, kept = { "a", "b", "c", "d", "*", "...", "...!a", "...!b" }, 0
    for seed = 1, 600 do
      local stacks, steps = model.random_stacks(seed), {}
      for i = 1, math.random(5) do
        steps[i] = STEPS[math.random(#STEPS)]
      end
      local expected = model.folded(stacks, function(stack)
        for start = 1, #stack do
          if fits(steps, 1, stack, start) then
            return stack
          end
        end
      end)
      local result =
        model.profile(stacks):match(seed % 2 == 0 and steps or table.concat(steps, ";"))
      assert.same(expected, folded(result))
      assert_adds_up(result)
      kept = kept + (next(expected) and 1 or 0)
    end
    assert.is_true(kept > 200 and kept < 600)
  end)

  it("group agrees with a brute-force model", function()
    local function team(name)
      return name < "c" and "early" or name
    end
    for seed = 1, 100 do
      local stacks = model.random_stacks(seed)
      local expected = model.folded(stacks, function(stack)
        local frames = {}
        for _, frame in ipairs(stack) do
          frames[#frames + 1] = frames[#frames] ~= team(frame) and team(frame) or nil
        end
        return frames
      end)
      assert.same(
        expected,
        folded(model.profile(stacks):group(function(fn)
          return team(fn.name)
        end))
      )
    end
  end)

  it("split and where_label agree with a brute-force model", function()
    for seed = 1, 60 do
      local stacks, b = model.random_stacks(seed), pk.builder()
      for i, stack in ipairs(stacks) do
        stack.thread = ({ "x", "y" })[i % 3]
        b:stack(
          table.move(stack, 1, #stack, 1, {}),
          stack.cost,
          { labels = { thread = stack.thread, n = i % 2 } }
        )
      end
      local p = assert(b:finish())
      assert.same(
        model.folded(stacks, function(stack)
          return { stack.thread or "(no thread)", table.unpack(stack) }
        end),
        folded(p:split "thread")
      )
      assert.same(
        model.folded(stacks, function(stack)
          return stack.thread == "y" and stack
        end),
        folded(p:where_label "thread=y")
      )
    end
  end)

  it("all apply when repeated, and say what is left of what", function()
    local p = helper.stacks { ["m;a;b"] = 26, ["m;a"] = 30, ["m;b"] = 44 }
    local left = p:focus "a":focus "b"
    assert.same({ 26, 100, 100 }, { left.total, left.unfiltered_total, p.total })
    assert.matches(
      "26, 26.0%% of 100\nfilters: focus a; focus b\na: 1 function\nb: 1 function",
      tostring(left)
    )
  end)

  it("do not take rounding for cost that was dropped", function()
    local p = assert(pk.load "examples/profiles/shop.pstats"):group "file"
    assert.equal(p.total, p.unfiltered_total)
  end)

  it("suggest the function that a name which matches nothing may mean", function()
    local p = helper.stacks { ["main;ns::Tree::insert"] = 1, ["main;scan"] = 2 }
    for typed, meant in pairs {
      sacn = "scan",
      insret = "insert",
      ["=insert"] = "=ns::Tree::insert",
      ["=Main"] = "=main",
    } do
      local warning = ("'%s' matches no function; did you mean '%s'?"):format(typed, meant)
      assert.same(
        { warning, warning },
        { p:focus(typed).warnings[1], p:callers(typed).warnings[1] }
      )
    end
  end)

  it("warn, and give an empty profile, when nothing matches", function()
    local p = helper.stacks { a = 1, b = 2 }
    assert.same(
      { 0, 0, { "'z' matches no function" } },
      { p:focus("z").total, #p:focus("z"):top(), p:focus("z").warnings }
    )
    assert.same({ "nothing is left after the filter" }, p:match("a;b").warnings)
  end)

  it("keep the calls of the frames that stay, and drop the lines of those that go", function()
    local b = pk.builder()
    b:stack({ "main" }, 1, { calls = 1, line = 1 })
    b:stack({ "main", "each" }, 2, { calls = 3, line = 2 })
    b:stack({ "main", "each", "work" }, 4, { calls = 9, line = 3 })
    local p = assert(b:finish())
    assert.same({ main = 1, each = 3, work = 9 }, by_name(p:focus("work"):functions(), "calls"))
    assert.same({ main = 1, work = 9 }, by_name(p:hide("each"):functions(), "calls"))
    assert.same({ main = 1, work = 4 }, by_name(p:hide("each"):line_costs(), "self"))
  end)

  it("give estimates on a graph, and a reason on a flat profile", function()
    local b = pk.builder()
    b:cost("leaf", 9)
    b:call("a", "leaf", { calls = 2 })
    b:call("b", "leaf", { calls = 1 })
    local focused = assert(b:finish()):focus "=a"
    assert.same(
      { 6, true, true },
      { focused.total, focused:top()[1].estimated, focused:top()[1].self_estimated }
    )
    assert.matches("~6, 66.7%% of 9", tostring(focused))
    b = pk.builder()
    b:cost("f", 1)
    local flat = assert(b:finish())
    assert.matches("needs call stacks", helper.failure(flat.hide, flat, "f"))
    assert.same({ ["(unknown)"] = 1 }, by_name(flat:group("file"):top(), "self"))
  end)
end)

describe("scale", function()
  it("multiplies costs but not calls, and refuses to overflow", function()
    local p = helper.stacks { a = 3, ["a;b"] = 1 << 61 }
    assert.equal((1 << 62) + 6, p:scale(2).total)
    assert.same({ 1.5, 1.5 }, {
      helper.stacks({ a = 3 }):scale("0.5").total,
      helper.stacks({ a = 3 }):scale(0.5).unfiltered_total,
    })
    assert.matches("overflow", helper.failure(p.scale, p, 4))
  end)
end)

describe("group on a graph", function()
  it("does not add totals that overlap", function()
    local b = pk.builder()
    local main, outer, inner =
      b:fn { name = "main", file = "m" },
      b:fn { name = "outer", file = "x" },
      b:fn { name = "inner", file = "x" }
    b:cost(main, 5, { total = 35, calls = 1 })
    b:cost(outer, 10, { total = 30, calls = 2 })
    b:cost(inner, 20, { total = 20, calls = 7 })
    b:call(main, outer, { calls = 2, total = 30 })
    b:call(outer, inner, { calls = 7, total = 20 })
    local row = assert(b:finish()):group("file"):top()[1]
    assert.same(
      { "x", 30, 30, 2, false },
      { row.name, row.self, row.total, row.calls, row.estimated }
    )
  end)
end)

describe("fold_closures", function()
  local function iterators(measured)
    local b = pk.builder()
    local a, c = b:fn { name = "A>>run" }, b:fn { name = "C>>run" }
    local a_block, c_block = b:fn { name = "one", parent = a }, b:fn { name = "[] in C>>run" }
    for fn, cost in pairs {
      main = 1,
      [a] = 2,
      [c] = 4,
      ["do:"] = 8,
      [a_block] = 16,
      [c_block] = 32,
      leaf = 64,
    } do
      b:cost(fn, cost)
    end
    for _, call in ipairs {
      { "main", a, 1, 86 },
      { "main", c, 1, 40 },
      { a, "do:", 1, 84 },
      { c, "do:", 1, 36 },
      { "do:", a_block, 5, 80 },
      { "do:", c_block, 5, 32 },
      { a_block, "leaf", 5, 64 },
    } do
      b:call(call[1], call[2], { calls = call[3], total = measured and call[4] or nil })
    end
    return assert(b:finish())
  end

  for _, measured in ipairs { false, true } do
    it(
      "moves a block's cost and calls out, and propagates anew"
        .. (measured and " over measured calls" or ""),
      function()
        local p = iterators(measured):fold_closures()
        assert.same(
          { main = 1, ["A>>run"] = 18, ["C>>run"] = 36, ["do:"] = 8, leaf = 64 },
          by_name(p:functions(), "self")
        )
        assert.same(
          { main = 127, ["A>>run"] = 86, ["C>>run"] = 40, ["do:"] = 8, leaf = 64 },
          by_name(p:functions(), "total")
        )
        assert.same(
          { 0, 0, 1 },
          { #p:callees "do:", #p:cycles(), by_name(p:functions(), "calls")["A>>run"] }
        )
        assert.equal(not measured, p:callers("leaf")[1].estimated)
      end
    )
  end

  it("renames the frame on stacks", function()
    assert.same(
      { ["b;each;b"] = 3 },
      folded(helper.stacks({ ["b;each;block in b"] = 3 }):fold_closures())
    )
  end)

  it("finds the enclosing function despite a hash or parameters", function()
    local p = helper.stacks {
      ["app::run::h0123456789abcdef;app::run::{{closure}}::hfedcba9876543210"] = 1,
      ["go;go(int)::{lambda()#1}::operator()"] = 2,
    }
    assert.same(
      { ["app::run::h0123456789abcdef"] = 1, go = 2 },
      by_name(p:fold_closures():functions(), "self")
    )
  end)
end)

describe("locate and strip_prefix", function()
  local TAGS = table.concat({
    "!_TAG_FILE_FORMAT\t2\t//",
    'copy\tlib/copy.c\t/^int\tcopy(void)$/;"\tf',
    'hash\t./fs/dir.c\t12;"\tf',
    'hash\tnet/route.c\t/^static hash/;"\tf\tline:7',
    "",
  }, "\r\n")
  local p = helper.stacks { hash = 1, copy = 2, ["copy.isra.0.cold"] = 4, copy_user = 8 }

  it("take the first tag of exactly that name, and say what depends on that", function()
    local dir <close> = helper.directory()
    local located = p:locate(dir:file("tags", TAGS))
    assert.same({ hash = "fs/dir.c", copy = "lib/copy.c" }, by_name(located:functions(), "file"))
    assert.matches("the file of 1 function costing 1 %(6.7%%%)", located.warnings[1])
    assert.equal(
      "lib/copy.c",
      by_name(p:locate(dir:file "tags", { ignore_suffixes = true }):functions(), "file")["copy.isra.0.cold"]
    )
    assert.same(
      { hash = "dir.c", copy = "lib/copy.c" },
      by_name(located:strip_prefix("fs/"):strip_prefix("li"):functions(), "file")
    )
  end)

  it("prefer a function's tag to any other of its name, in each language's letters", function()
    local dir <close> = helper.directory()
    local tags = dir:file(
      "tags",
      table.concat({
        'hash\ta/types.h\t3;"\tm\tstruct:entry',
        'hash\tb/Entry.java\t4;"\tf\tclass:Entry',
        'hash\tc/Key.java\t5;"\tm\tclass:Key',
        'copy\ta/util.h\t6;"\tkind:macro',
        'copy\tb/copy.c\t7;"\tkind:function',
        'copy_user\ta/types.h\t8;"\ts',
      }, "\n")
    )
    local located = p:locate(tags)
    assert.same({ hash = "c/Key.java", copy = "b/copy.c" }, by_name(located:functions(), "file"))
    assert.same({}, located.warnings)
  end)

  it("refuse a file that is not tags", function()
    local dir <close> = helper.directory()
    assert.matches("found no tag", helper.failure(p.locate, p, dir:file("a", "hello\n")))
    assert.matches(
      "b:5: expected a tag",
      helper.failure(p.locate, p, dir:file("b", TAGS .. "oops\n"))
    )
    assert.matches("No such file", helper.failure(p.locate, p, dir:file "c"))
  end)
end)

describe("on a graph", function()
  it("a function whose calls were only counted does not become a false root", function()
    local b = pk.builder()
    b:cost("main", 0, { total = 101 })
    b:cost("big", 0, { total = 100 })
    b:cost("small", 0, { total = 1 })
    b:cost("sort", 101, { total = 101 })
    for _, caller in ipairs { "big", "small" } do
      b:call("main", caller, { calls = 1 })
      b:call(caller, "sort", { calls = 1 })
    end
    assert.equal(101, b:finish():focus("=main").total)
  end)

  it("a block does not join a function of the same bare name in another file", function()
    local b = pk.builder()
    b:cost(b:fn { name = "initialize", file = "a.rb" }, 1)
    b:cost(b:fn { name = "block in initialize", file = "b.rb" }, 2)
    local rows = b:finish():fold_closures():functions()
    assert.same(
      { "b.rb", 2, "a.rb", 1 },
      { rows[1].file, rows[1].self, rows[2].file, rows[2].self }
    )
  end)
end)
