local helper = require "spec.support.helper"
local pk = require "profkit"
local recording = require "spec.support.recording"

--- Runs a script in a Lua of its own, where the heap is small. It fails by raising.
local function run(script)
  local dir <close> = helper.directory()
  local prelude = [[
    local pk = require "profkit"
    pk.heap()
    local function count() collectgarbage() collectgarbage() return collectgarbage "count" * 1024 end
    local function text(size) return table.concat { ("x"):rep(size - 1), "y" } end
  ]]
  local output, said, status = recording.run(dir, "lua", prelude .. script)
  assert.same({ "", 0 }, { said, status })
  return output
end

local function costs_in(folded)
  return helper.folded(assert(pk.parse(folded, { parser = "folded" })))
end

local function paths(script, metric)
  local show = " io.write(pk.heap():use(%q):report 'folded')"
  return costs_in(run(script .. show:format(metric or "objects")))
end

describe("pk.heap", function()
  for name, fill in pairs {
    records = "for i = 1, 2e4 do data[i] = { id = i, name = 'n' .. i, text(50), {} } end",
    ["an emptied table"] = "for i = 1, 1e5 do data[-i] = i end for i = 1, 1e5 do data[-i] = nil end",
    ["arrays that were measured"] = [[for i = 1, 3e3 do
      local t = {} for j = 1, i % 90 do t[j] = j end t[0], data[i] = #t, t end]],
    ["deep coroutines"] = [[local function down(n) if n > 0 then down(n - 1) else coroutine.yield() end end
      for i = 1, 300 do data[i] = coroutine.wrap(down) data[i](150) end]],
    code = [[for i = 1, 3e3 do
      data[i] = load(("local a%d = %d return function(b) return a%d, 'c' end"):format(i, i, i))() end]],
    userdata = "for i = 1, 5e3 do data[i] = { ('x'):gmatch 'x', pk.column {} } end",
    ["long strings"] = "for i = 1, 300 do data[i] = text(i * 100) .. i end",
  } do
    it("adds up to Lua's own count, with " .. name, function()
      local script = "data = {} " .. fill .. " print(count(), pk.heap().total)"
      local counted, total = run(script):match "(%S+)%s+(%S+)"
      assert.is_true(tonumber(counted) > 1e6)
      assert.near(tonumber(counted), tonumber(total), 8192) -- what Lua has before any object
    end)
  end

  it("counts a string from a buffer, which Lua 5.5 does not", function()
    local found = paths("kept = ('x'):rep(1e6)", "bytes")
    assert.near(1e6, found["_G;kept"], 64)
  end)

  it("puts a planted holder first in a diff, among weak tables and coroutines", function()
    local output = run [[
      local bus = { listeners = {} }
      package.loaded.bus = bus
      seen, notes = setmetatable({}, { __mode = "v" }), setmetatable({}, { __mode = "k" })
      worker = coroutine.wrap(function() while true do local last = coroutine.yield() coroutine.yield(last) end end)
      worker()
      local before = pk.heap()
      for i = 1, 100 do
        local listener = { cart = text(10000) }
        bus.listeners[i], seen[i], notes[listener] = listener, listener.cart and listener, { i }
      end
      worker(bus.listeners[7].cart)
      local after = pk.heap()
      print(pk.diff(before, after):report { limit = 1 })
      io.write(after:use "objects":focus "bus":report "folded")
    ]]
    assert.matches("by way of package.loaded → bus → listeners → %[%*%] → cart\n", output)
    assert.matches("\nnew [^\n]* cart[^\n]*\n\n1 of", output)
    assert.matches("\npackage.loaded;bus;listeners;[*];cart 100\n", output, 1, true)
    assert.matches("\npackage.loaded;bus;listeners;[*];(weak entry) 100\n", output, 1, true)
  end)

  it("names upvalues, the variables of coroutines, keys and metatables", function()
    local found = paths [[
      do local hidden = { {} } function get() return hidden end end
      job = coroutine.create(function(...) local buffer = { {}, {} } coroutine.yield(buffer) end)
      coroutine.resume(job, {})
      set = setmetatable({ [{}] = true }, {})
    ]]
    assert.equal(1, found["_G;get;hidden;[*]"])
    assert.equal(2, found["_G;job;buffer;[*]"])
    assert.equal(2, found["_G;job;(temporary)"]) -- the function, and its extra argument
    assert.equal(1, found["_G;set;[key]"])
    assert.equal(1, found["_G;set;(metatable)"])
  end)

  it("leaves out garbage, and what only weak references reach", function()
    local found = paths [[
      collectgarbage "stop"
      cache = setmetatable({}, { __mode = "kv" })
      notes = setmetatable({}, { __mode = "k" })
      local function fill() for i = 1, 50 do cache[i], cache[{}], notes[{}] = {}, {}, {} end end
      fill()
    ]]
    for path in pairs(found) do
      assert.not_matches("cache;%[", path)
      assert.not_matches("weak entry", path)
    end
  end)

  it("tells what would be freed, as the collector then finds", function()
    local output = run [[
      app = { left = {}, right = {} }
      for i = 1, 200 do app.left[i] = { text(1000), {} } end
      for i = 1, 50 do app.right[i] = app.left[i] end
      local retained = pk.heap():use "retained_bytes":focus "left".total
      local before = count()
      app.left = nil
      print(retained, before - count())
    ]]
    local retained, freed = output:match "(%S+)%s+(%S+)"
    assert.near(tonumber(freed), tonumber(retained), tonumber(freed) / 100)
  end)

  it("keeps no value, and no key that is data", function()
    local output = run [[
      local word = ("terces"):reverse()
      small, large = { [word] = { word }, [word .. "@mail"] = {} }, { admin = {} }
      for i = 1, 100 do large[word .. i] = {} end
      code = load("return '" .. word .. " text'")
      local p = pk.heap():use "objects"
      io.write(p:report "folded", p:report "labels", p:report "callgrind")
    ]]
    assert.not_matches("secret", output)
    assert.matches("\n_G;small;[*] 2\n", output, 1, true)
    assert.matches("\n_G;large;[*] 101\n", output, 1, true)
  end)

  it("runs no metamethod or finalizer, and does not grow the heap", function()
    run [[
      local calls, class = 0, {}
      for event in ("index newindex len pairs eq lt tostring gc call"):gmatch "%a+" do
        class["__" .. event] = function() calls = calls + 1 end
      end
      data = {}
      for i = 1, 1e5 do data[i] = setmetatable({}, class) end
      collectgarbage "stop"
      local before = count()
      assert(pk.heap():use "objects".total > 1e5)
      assert(calls == 0 and collectgarbage "count" * 1024 - before < 1e5)
    ]]
  end)

  it("works while a chunk is being loaded, in a coroutine and in a finalizer", function()
    run [[
      local up = {}
      local code, at = string.dump(function() return up, function() return "x" end end), 0
      assert(load(function() at = at + 1 pk.heap() return code:sub(at, at) end))
      assert(coroutine.wrap(pk.heap)().total > 0)
      local total
      setmetatable({}, { __gc = function() total = pk.heap().total end })
      count()
      assert(total > 0)
    ]]
  end)

  it("refuses to add up two snapshots, and to be a recorder's mode", function()
    assert.matches("one heap", run "print(select(2, pk.merge { pk.heap(), pk.heap() }))")
    assert.matches("pk.heap()", helper.failure(pk.recorder, { mode = "heap" }), 1, true)
  end)
end)

describe("profkit record --mode heap", function()
  local SCRIPT = "local cache = {} for i = 1, 10 do cache[i] = {} end "

  for ending, status in pairs { [""] = 0, ["error 'oops'"] = 1, ["os.exit(7)"] = 7 } do
    it(("has the script's variables, and nothing of profkit's, at %q"):format(ending), function()
      local dir <close> = helper.directory()
      local command = "profkit record --mode heap --metric objects -o out.folded"
      assert.equal(status, select(3, recording.run(dir, command, SCRIPT .. ending)))
      local folded = helper.read(dir.path .. "/out.folded")
      assert.equal(10, costs_in(folded)["(locals);cache;[*]"])
      assert.not_matches("profkit", folded)
    end)
  end

  it("works through profkit.auto", function()
    local dir <close> = helper.directory()
    local variables = "PROFKIT_MODE=heap PROFKIT_METRIC=objects PROFKIT_OUTPUT=out.folded"
    recording.run(dir, "lua -l profkit.auto", SCRIPT .. "kept = cache", "", variables)
    assert.equal(10, costs_in(helper.read(dir.path .. "/out.folded"))["_G;kept;[*]"])
  end)

  it("refuses the options of other modes before it runs", function()
    local dir <close> = helper.directory()
    for flag, message in pairs { ["--rate 5"] = "does not apply", ["--metric cpu"] = "no metric" } do
      local output, said = recording.run(dir, "profkit record --mode heap " .. flag, "print 'ran'")
      assert.equal("", output)
      assert.matches(message, said)
    end
  end)
end)
