local helper = require "spec.support.helper"
local pk = require "profkit"

describe("the agent", function()
  for host, command in pairs {
    luajit = "luajit run.lua",
    ["lua5.1"] = "lua5.1 run.lua",
    nvim = "nvim --headless --clean -c 'luafile run.lua' -c quit",
  } do
    it("reads a 60/30/10 split in " .. host .. " #slow", function()
      local dir <close> = helper.directory()
      dir:file("agent.lua", (helper.profkit "agent"))
      dir:file("split.lua", helper.read "spec/record/split.lua")
      dir:file("run.lua", 'dofile("agent.lua").start { output = "out" } dofile("split.lua").run(2)')
      helper.shell(("cd %s && %s </dev/null"):format(dir.path, command))
      local p = assert(pk.load(dir:file "out"))
      local costs = helper.by_name(p:functions(), "self")
      for name, share in pairs { sixty = 60, thirty = 30, ten = 10 } do
        assert.near(share, 100 * costs["split." .. name] / p.total, 5)
      end
    end)
  end

  it("has a format that is found from content", function()
    local p = assert(pk.load "spec/fixtures/agent/small.profile")
    assert.same({ update = 4000000, ["update;(C code)"] = 8000000 }, helper.folded(p))
  end)

  it("leaves the word to a user's report", function()
    local dir <close> = helper.directory()
    local plugin =
      dir:file("p.lua", 'require("profkit").reports.agent = { run = function() return "mine" end }')
    assert.matches(
      "^mine",
      (helper.profkit("agent", "spec/fixtures/agent/small.profile", "--plugin", plugin))
    )
  end)

  it("is run by record --lua, which passes the status on", function()
    assert.equal(3, select(3, helper.profkit("record", "--lua", "luajit", "-e", "os.exit(3)")))
  end)
end)
