local helper = require "spec.support.helper"
local pk = require "profkit"

-- Everything is measured in CPU time by the program itself, so a busy machine changes nothing.
local PRELUDE = [[
  local agent = dofile "agent.lua"
  local function spin(seconds)
    local finish = os.clock() + seconds
    while os.clock() < finish do for _ = 1, jit and 2e5 or 2e4 do end end
  end
]]

local function run(command, script)
  local dir <close> = helper.directory()
  dir:file("agent.lua", (helper.profkit "agent"))
  dir:file("run.lua", PRELUDE .. script)
  local output, said, status = helper.shell(("cd %s && %s </dev/null"):format(dir.path, command))
  assert(status == 0, said)
  return assert(pk.load(dir:file "out")), output
end

local function shares(p, key)
  local by_value = helper.by_name(p:rows("labels", { by = key }), "self")
  for value, cost in pairs(by_value) do
    by_value[value] = 100 * cost / p.total
  end
  return by_value
end

describe("the agent's marks", function()
  for _, lua in ipairs { "luajit", "lua5.1", "lua5.4" } do
    local command = (lua == "lua5.4" and os.getenv "LUA" or lua) .. " run.lua"

    it("keep each coroutine's labels apart in " .. lua, function()
      local p = run(
        command,
        [[
          agent.start { output = "out" }
          agent.label { who = "main" }
          local other = coroutine.wrap(function()
            agent.label { who = "other" }
            while true do spin(0.05) coroutine.yield() end
          end)
          for _ = 1, 2 do spin(0.1) other() end
          coroutine.wrap(function() spin(0.05) end)()
          agent.label { who = false }
          spin(0.05)
        ]]
      )
      local by_who = shares(p, "who")
      assert.near(50, by_who.main, 10)
      assert.near(25, by_who.other, 10)
      assert.near(25, by_who["(no who)"], 10)
    end)

    it("time entries and spans, and outlast errors, in " .. lua, function()
      local p, output = run(
        command,
        [[
          local now = 0
          local function handle(route, seconds)
            agent.label { route = route }
            now = now + assert(seconds)
            return route, nil, 3
          end
          local handler = agent.entry(handle)
          handler("/before", 1)
          agent.start { output = "out", clock = function() return now end }
          print(handler("/a", 2))
          print(select(2, xpcall(function() handler "/fails" end, debug.traceback)))
          local function outer()
            agent.label { user = "ann" }
            pcall(handler, "/fails")
            handler("/b", 3)
          end
          agent.entry(outer)()
          local span = agent.span("job", { route = "/c" })
          now = now + 5
          span:close()
          span:close()
          agent.span("last"):close()
        ]]
      )
      assert.matches("^/a\tnil\t3\n.*traceback.*run.lua:9", output)
      local spans, found = p:columns "spans", {}
      for i = 1, spans.count do
        found[i] = { spans.fn[i].name, spans.duration[i] // 1e9, spans.labels[i] }
      end
      assert.same({
        { "handle", 2, { route = "/a" } },
        { "handle", 3, { route = "/b", user = "ann" } },
        { "outer", 3, { user = "ann" } },
        { "job", 5, { route = "/c" } },
        { "last", 0, {} },
      }, found)
    end)
  end

  it("give the time between entries to the host, where instructions are counted", function()
    local p, output = run(
      "lua5.1 run.lua",
      [[
        local handler, in_host = agent.entry(function() spin(0.004) end), 0
        agent.start { output = "out" }
        for _ = 1, 60 do
          handler()
          local before = os.clock()
          string.find(("a"):rep(700), ".-b")
          in_host = in_host + os.clock() - before
        end
        print(in_host)
      ]]
    )
    local host = p:functions():where("=(host)")[1].self
    assert.near(100e9 * tonumber(output) / p.total, 100 * host / p.total, 5)
  end)

  for wrapper, frame in pairs { ["agent.entry"] = "(host)", [""] = "(host or C code)" } do
    it("charge Neovim's own work to " .. frame .. ", and not to a handler", function()
      local p = run(
        "nvim --headless --clean -c 'luafile run.lua' -c 'call Work()' -c quit",
        ([[
          agent.start { output = "out" }
          _G.ok = %s(function()
            return 1
          end)
          vim.cmd "function Work()\nfor i in range(400)\nfor j in range(3000)\nendfor\ncall v:lua.ok()\nendfor\nendfunction"
        ]]):format(wrapper)
      )
      local top = p:top(1)[1]
      assert.equal(frame, top.name)
      assert.is_true(top.self > 0.8 * p.total)
      assert.equal(wrapper == "", table.concat(p.warnings):find "agent.entry" ~= nil)
    end)
  end

  it("say what they take", function()
    local _, output = run(
      "luajit run.lua",
      [[
        for _, name in ipairs { "label", "span", "entry", "yielding" } do print(pcall(agent[name], 1)) end
        print(pcall(agent.start, { output = "out", clock = 1 }))
        print(pcall(agent.start, { output = "out", loads = true }))
        agent.start { output = "out" }
      ]]
    )
    assert.matches(
      "label takes.*span takes.*entry takes.*yielding takes.*clock must.*loads needs Neovim",
      output
    )
  end)
end)
