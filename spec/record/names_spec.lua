local helper = require "spec.support.helper"
local pk = require "profkit"
local recording = require "spec.support.recording"

--- The functions of a chunk that are called, by name.
local function named(code, chunk_name)
  return helper.by_name(pk.record(assert(load(code, chunk_name))):functions())
end

local function with_module(name, code, main)
  local dir <close> = helper.directory()
  package.loaded[name] = dofile(dir:file("module.lua", code))
  local profile = pk.record(function()
    main(package.loaded[name])
  end)
  package.loaded[name] = nil
  return helper.by_name(profile:functions():where "file=module.lua", "line")
end

describe("a recorded function's name", function()
  it("is the one it was declared with, even if it is tail-called or pcalled", function()
    local found = named [[
      local Account, handlers = {}, { on = {} }
      function Account:deposit() end
      function Account.new() end
      local function tail() end
      local assigned <const> = function() end
      handlers.on.open = function() end
      local fields = { first = 1, second = function() end,
        ["GET /"] = function() end }
      pcall(Account.deposit) pcall(Account.new) pcall(assigned) pcall(handlers.on.open)
      pcall(fields.second) pcall(fields["GET /"])
      return tail()
    ]]
    for name, line in pairs {
      ["Account:deposit"] = 2,
      ["Account.new"] = 3,
      tail = 4,
      assigned = 5,
      ["handlers.on.open"] = 6,
      second = 7,
      ["GET /"] = 8,
    } do
      assert.equal(line, found[name].line)
    end
    assert.equal('[string "      local Account, handlers = {}, { on..."]', found.tail.file)
    assert.is_nil(found["(main chunk)"].line)
  end)

  it("has its module in place of M", function()
    local code = [[
      local M, Account = {}, {}
      function M.decode() end
      local function encode() end
      function Account:deposit() end
      function M:close() end
      local function make(n)
        return function() return n end
      end
      M.encode, M.Account, M.one, M.two = encode, Account, make(1), make(2)
      return M
    ]]
    local found = with_module("vendor.json", code:gsub("\n", "\r\n"), function(json)
      for _, fn in ipairs { json.decode, json.encode, json.Account.deposit, json.close, json.one } do
        fn()
      end
    end)
    assert.same({
      ["json.decode"] = 2,
      ["json.encode"] = 3,
      ["Account:deposit"] = 4,
      ["json:close"] = 5,
      ["(anonymous)"] = 7,
    }, found)
  end)

  it("comes with the module that its file was required as", function()
    local dir <close> = helper.directory()
    helper.shell("mkdir -p " .. dir:file "lib/shop")
    dir:file("lib/shop/init.lua", "return { require 'shop.cart' }")
    dir:file("lib/shop/cart.lua", "return ('x'):rep(100)")
    local script = "package.path = 'lib/?.lua;lib/?/init.lua' require 'shop'"
    recording.run(dir, "profkit record --group module -o out.profkit", script)
    local calls = recording.paths(assert(pk.load(dir:file "out.profkit")))
    assert.equal(1, calls["script.lua;[C];shop;[C];shop.cart"])
  end)

  it("is a C function's standard one, whatever the caller calls it", function()
    local found = named [[
      local alias = string.format
      alias "" pcall(table.concat, {}) io.stdout:flush() coroutine.wrap(type)(1)
      for _ in ipairs {} do end
      for _ in (""):gmatch "x" do end
    ]]
    for name in
      ("string.format,table.concat,file:flush,type,(wrapped coroutine),(ipairs iterator),(gmatch iterator)"):gmatch "[^,]+"
    do
      assert.equal("[C]", assert(found[name], name).module)
    end
  end)

  it("tells apart functions on one line", function()
    local profile = pk.record(load [[
local function a() return 1 end local function b() return 2 end a() b() b() -- function c()
local list = { function(x) return "function" end, function(y) end, function(y) return y end }
for i = 1, 3 do for _ = 1, i do pcall(list[i]) end end
]])
    local calls = {}
    for _, row in ipairs(profile:functions()) do
      calls[("%s %s:%s"):format(row.name, row.line, row.column)] = row.line and row.calls
    end
    assert.same({
      ["a 1:7"] = 1,
      ["b 1:39"] = 2,
      ["(anonymous) 2:16"] = 1,
      ["(anonymous) 2:nil"] = 2,
      ["(anonymous) #2 2:nil"] = 3,
    }, calls)
  end)

  it("is that of the call it was passed to, if it has no other", function()
    local profile = pk.record(load [[
      local function it(...) for _, value in pairs { ... } do pcall(value) end end
      local suite = { it = it }
      it("adds (two) numbers", function() end)
      suite:it(math.max(1, 2), { 3 }, "no title",
        function() end)
      it('both', function()
      end, function() end)
      it { function() end };
      (function() end)()
      it("a title that is a good deal longer than åäö could be", function() end)
      it(function() return
        it, function() end end)
      local list = { 1, function() end } list[2]()
    ]])
    local names = {}
    for _, row in ipairs(profile:functions()) do
      names[row.line or 0] = row.line and row.name
    end
    assert.same({
      "it",
      [3] = 'it("adds (two) numbers") callback',
      [5] = "suite:it() callback",
      [6] = 'it("both") callback',
      [7] = 'it("both") callback',
      [9] = "(anonymous)",
      [10] = 'it("a title that is a good deal longer than ...") callback',
      [11] = "it() callback",
      [13] = "(anonymous)",
    }, names)
  end)

  it("falls back on the caller's word when there is no source", function()
    local found = named("local function helper() end\nhelper()\npcall(function() end)", "=hidden")
    assert.same({ "hidden", 1 }, { found.helper.file, found.helper.line })
    assert.equal(3, found["(anonymous)"].line)
    local stripped = string.dump(load "local function f() end f()", true)
    assert.equal(1, named(stripped)["(anonymous)"].calls)
  end)

  it("leaves an anonymous function its place, and the function it is written in", function()
    local profile = pk.record(load [[
      local function outer()
        pcall(function() end)
        pcall(function()
        end)
      end
      outer()
    ]])
    local lines = {}
    for sample in profile:samples() do
      if sample.fn.name == "pcall() callback" then
        lines[sample.fn.line] = sample.fn.parent.name
      end
    end
    assert.same({ [2] = "outer", [3] = "outer" }, lines)
  end)
end)
