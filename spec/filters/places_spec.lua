local helper = require "spec.support.helper"
local pk = require "profkit"

describe("places", function()
  it("reads the names that profilers write", function()
    for name, expected in pairs {
      ["hot (w.py:3)"] = "hot|w.py|3",
      ["hot (w.py)"] = "hot|w.py",
      ["load (<frozen importlib._bootstrap>:666)"] = "load|<frozen importlib._bootstrap>|666",
      ["f (C:\\Program Files (x86)\\a.py:7)"] = "f|C:\\Program Files (x86)\\a.py|7",
      ["a.App.run(App.java:12)"] = "a.App.run|App.java|12",
      ["block (2 levels) in f - /srv/my app.rb:12"] = "block (2 levels) in f|/srv/my app.rb|12",
      ["sleep [c function] - (unknown):0"] = "sleep [c function]",
      ["f - app.rb line 4"] = "f|app.rb|4",
      ["lib/a.lua:work"] = "work|lib/a.lua",
      ["a.lua:2"] = "(anonymous)|a.lua|2",
      ["a.lua:0"] = "(main chunk)|a.lua",
      ["app.py:<module>:30"] = "<module>|app.py|30",
      ["JS:*get size /src/my app.js:12:5"] = "get size|/src/my app.js|12|5",
      ["JS:~ node:internal/main/eval_string:1:1"] = "(anonymous)|node:internal/main/eval_string|1|1",
      ["LazyCompile:~f app.js:12"] = "f|app.js|12",
      ["*f file:///a.mjs:1:2"] = "f|file:///a.mjs|1|2",
      ["f app.js:1:2"] = "f|app.js|1|2",
      ["py::Cart.add:/src/app.py"] = "Cart.add|/src/app.py",
      ["io/netty/Channel:.read_[j]"] = "io/netty/Channel:.read",
      ["void [App] App::Run()[OptimizedTier1]"] = "void [App] App::Run()",
    } do
      local place = assert(pk.names.place(name), name)
      local parts = { place.name, place.file, place.line, place.column }
      assert.equal(expected, table.concat(parts, "|"))
    end
  end)

  it("leaves other names alone", function()
    -- stylua: ignore
    for _, name in ipairs {
      "main", "ns::f(int, a::b)", "lists:map/2", "java.lang.String:charAt", "vfs_read_[k]", "~Foo",
      "thread (4040)", "main.(*T).run", "Function::call", "JS::Evaluate", "operator- (int)", "table.sort",
      "[builtin#12]", "job (12:30)", "GET /a.js", "a - b", "connect (db:5432)x", "-[NSView drawRect:]",
    } do
      assert.is_nil(pk.names.place(name), name)
    end
  end)

  local p = assert(pk.parse [[
run (app/w.py:9);hot (app/w.py:4) 30
run (app/w.py:9);hot (app/w.py:3);hot (app/w.py:4) 20
run (app/w.py:8);<lambda> (lib/x.py:1) 2
run (app/w.py:8);<lambda> (lib/x.py:5) 1
]])

  it("makes one function of its lines, and keeps anonymous ones apart", function()
    local list = {}
    for i, row in ipairs(p:places():functions()) do
      list[i] = ("%s %s:%d %d %d"):format(row.name, row.file, row.line, row.self, row.total)
    end
    assert.same({
      "hot app/w.py:3 50 50",
      "<lambda> lib/x.py:1 2 2",
      "<lambda> lib/x.py:5 1 1",
      "run app/w.py:8 0 53",
    }, list)
    assert.equal("hot (app/w.py:4)", p:top()[1].name)
  end)

  it("gives each line its own cost and that of its calls", function()
    local costs = {}
    for _, row in ipairs(p:rows "lines") do
      costs[row.file .. ":" .. row.line] = { row.self, row.total }
    end
    assert.same(
      { { 50, 50 }, { 0, 20 }, { 0, 50 } },
      { costs["app/w.py:4"], costs["app/w.py:3"], costs["app/w.py:9"] }
    )
    local dir <close> = helper.directory()
    assert.matches("w.py:4", (helper.profkit("lines", dir:file("p", "hot (w.py:4) 3\n"))))
  end)

  it("serves tree and owners where no function has a file", function()
    assert.equal(0, p:rows("tree").lost_self)
    local dir <close> = helper.directory()
    local rules = dir:file("CODEOWNERS", "/app/ @app\n/lib/ @lib\n")
    local owners = p:rows("owners", { codeowners = rules })
    assert.same({ ["@app"] = 50, ["@lib"] = 3 }, helper.by_name(owners, "self"))
  end)
end)
