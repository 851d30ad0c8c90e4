--- profkit.core is private, but no use of it may corrupt memory. This matters under the sanitizers.

local core = require "profkit.core"
local helper = require "spec.support.helper"
local pk = require "profkit"

local SOURCES = {
  "a;b 1\nc 2\n",
  "1 2\nx\nc3\n* 4\n\n y\n",
  '{"a":[{"b":1,"c":[2]},3,"d"],"e":[1,2]}',
  "\x12\x06\x0a\x02\1\2\x10\5\x22\x02\x08\1\x32\0",
}

--- One of each kind of object, some finished and some not.
local function objects()
  local finished, building = core.builder(pk.limits), core.builder(pk.limits)
  for _, store in ipairs { finished, building } do
    store:add_metric()
    store:add_stack({ "a", "b", "a" }, 2, 1, 3, "f")
    store:measure("a", "b", nil, nil, 1)
  end
  finished:finish(({ "stacks", "graph", "flat" })[math.random(3)], true)
  local function input(index)
    return core.input(SOURCES[index])
  end
  return {
    finished,
    building,
    finished:graph(1, math.random(2) == 1),
    input(1),
    core.joined(input(1), building, ";", "#", 1),
    core.perf_script(input(2), building, true, 1, 2, 1),
    core.callgrind(input(2), building),
    core.json(input(3), 1e9),
    core.marshal(core.input "{z\1a)\2Ni\1\0\0\0z\1b{00"),
    core.spans(input(3), building),
    core.pprof(input(4), error, 1e9),
    core.deflater(),
    core.memo(),
  }
end

--- Gives a function that picks an argument at random.
local function junk_for(pool)
  local values = {
    0,
    1,
    1,
    1,
    1,
    2,
    2,
    3,
    49,
    -1,
    1 << 31,
    1 << 40,
    math.maxinteger,
    math.mininteger,
    0.5,
    1e308,
    0 / 0,
    true,
    false,
    "",
    "a",
    "a",
    "x",
    "1i 2s",
    "stacks",
    "graph",
    "self",
    "function",
    "callee",
    "list",
    "read",
    "string",
    "reference",
    "by row",
    print,
    {},
    {},
    { 1 },
    { 1, 2 },
    { "a", 99 },
    { 0 },
    { -1 },
    { [1 << 40] = 1 },
    { { 1 } },
    {
      functions = { 2, 1 },
      actions = { 15, 1 },
      labels = { [0] = 1 },
      steps = 63,
      runs = -1,
      accepts = { -1 },
      reroot = true,
    },
    pool[1],
    pool[2],
    pool[2],
  }
  return function()
    local at = math.random(0, #values + 1) -- the last is nil
    return at == 0 and pool[math.random(#pool)] or values[at]
  end
end

--- Lua searches every loaded module for the name of a function that pcall calls directly.
local function call(method, ...)
  return (method(...))
end

describe("the core", function()
  it("survives calls with any arguments, in any order, even after closing #slow", function()
    local succeeded = 0
    for seed = 1, tonumber(os.getenv "MISUSE_SEEDS") or 150 do
      math.randomseed(seed)
      local pool, methods = objects(), {}
      local junk = junk_for(pool)
      local made = { pool[1]:samples(1, "stack"), pool[1]:joiner({ "a", "b" }, ";") }
      for i, object in ipairs(pool) do
        methods[i] = {}
        for name in pairs(debug.getmetatable(object).__index) do
          table.insert(methods[i], name)
        end
        table.sort(methods[i])
      end
      for _ = 1, 1500 do
        local which, arguments = math.random(#pool), {}
        local class = debug.getmetatable(pool[which])
        local method = math.random(400) == 1 and class.__gc
          or class.__index[methods[which][math.random(#methods[which])]]
        for i = 1, 6 do
          arguments[i] = junk()
        end
        local receiver = math.random(20) == 1 and junk() or pool[which]
        local ran, result =
          pcall(call, method, receiver, table.unpack(arguments, 1, math.random(0, 6)))
        succeeded = succeeded + (ran and 1 or 0)
        made[#made + 1] = type(result) == "function" and result ~= print and result or nil
        pcall(call, made[math.random(#made)], junk())
      end
    end
    assert.is_true(succeeded > 10000)
  end)

  it("raises on use after finish or close, and hides its finalizers", function()
    local store = core.builder(pk.limits)
    assert.matches("not finished", helper.failure(store.sizes, store))
    store:finish("stacks", false)
    assert.matches("is finished", helper.failure(store.add_metric, store))
    assert.same({ false }, { getmetatable(store), store.__gc })
    local file = io.tmpfile()
    local input = core.input(file)
    file:close()
    assert.matches("closed", helper.failure(input.line, input))
  end)
end)

describe("a parser's callback", function()
  local function parse(frame)
    pk.parsers.trial = {
      parse = function(input)
        local builder = pk.builder()
        input:scan_joined(builder, {
          frame = function(text)
            return frame(text, builder, input)
          end,
        })
        return builder:finish()
      end,
    }
    finally(function()
      pk.parsers.trial = nil
    end)
    return pk.parse("a;b 1\na;c 2\n", { parser = "trial" })
  end

  it("may yield", function()
    local step = coroutine.wrap(parse)
    assert.equal(
      "a",
      step(function(text, builder)
        return builder:fn { name = coroutine.yield(text) }
      end)
    )
    assert.same({ "b", "c" }, { step "A", step "B" })
    assert.same({ ["A;B"] = 1, ["A;C"] = 2 }, helper.folded(step "C"))
  end)

  it("may add to the builder", function()
    local p = parse(function(text, builder)
      for i = 1, 1000 do
        builder:stack({ text .. i }, 1)
      end
      return builder:fn { name = text }
    end)
    assert.equal(3003, p.total)
  end)

  it("may raise, or finish the builder, and the load fails", function()
    assert.matches(":1: .*no such frame", (select(
      2,
      parse(function()
        error "no such frame"
      end)
    )))
    assert.matches("is finished", (select(
      2,
      parse(function(_, builder)
        return builder:finish() and 1
      end)
    )))
  end)
end)
