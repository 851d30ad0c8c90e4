local helper = require "spec.support.helper"
local pk = require "profkit"

local PACK = "data/nvim/site/pack/p/start/"
local FILES = {
  ["config/nvim/init.lua"] = [[
    require("sleepy").setup "done"
    pcall(require, "broken")
    vim.loop.sleep(20)
    io.write(select(2, pcall(function() require "absent" end)):match "[^\n]*", "\n")
    io.write(select(2, xpcall(function() require "broken.too" end, debug.traceback)), "\n")
  ]],
  [PACK .. "sleepy.nvim/lua/sleepy.lua"] = [[
    vim.loop.sleep(30)
    require "sleepy.part"
    return { setup = function(word) vim.loop.sleep(10) io.write(word, "\n") end }
  ]],
  [PACK .. "sleepy.nvim/lua/sleepy/part.lua"] = "vim.loop.sleep(5)",
  [PACK .. "other/lua/broken.lua"] = "error 'no'",
  [PACK .. "other/lua/broken/too.lua"] = "error 'nor this'",
  [PACK .. "other/plugin/other.vim"] = "call system('sleep 0.02')",
  [PACK .. "other/ftplugin/text.vim"] = "call system('sleep 0.01')",
}

local function run(dir, command)
  for name, content in pairs(FILES) do
    dir:file(name, content)
  end
  local homes = "XDG_CONFIG_HOME=@/config XDG_DATA_HOME=@/data XDG_STATE_HOME=@ XDG_CACHE_HOME=@ "
  homes = homes .. "ASAN_OPTIONS=detect_leaks=0 " -- Neovim inherits the sanitizer, and has leaks
  local rest = " --headless @/a.txt -c 'autocmd VimEnter * quit' </dev/null"
  local output, said, status =
    helper.shell(homes:gsub("@", dir.path) .. command .. rest:gsub("@", dir.path))
  assert(status == 0, said)
  return output
end

local function record(dir, ...)
  run(dir, helper.command("record", "-o", dir:file "out.profkit", "nvim", ...))
  return assert(pk.load(dir:file "out.profkit"))
end

local function durations(p)
  local sums = {}
  for _, row in ipairs(p:rows("latency", { limit = 0 })) do
    sums[row.name] = (sums[row.name] or 0) + row.total
  end
  return sums
end

describe("profkit record nvim", function()
  it(
    "times each load under its caller, blocking calls included, and groups them by plugin",
    function()
      local dir <close> = helper.directory()
      local p = record(dir)
      local costs = helper.folded(p)
      for stack, milliseconds in pairs {
        ["init.lua"] = 20, -- and not to the module that had just failed
        ["init.lua;sleepy"] = 30,
        ["init.lua;sleepy;sleepy.part"] = 5,
        ["init.lua;sleepy.setup"] = 10,
        ["plugin/other.vim"] = 20,
        ["ftplugin/text.vim"] = 10,
      } do
        assert.is_true(
          (costs["(start-up);" .. stack] or 0) >= (milliseconds - 1) * 1e6,
          p:report "folded"
        )
      end
      local spans = durations(p)
      local plugins = helper.by_name(p:group("module"):functions(), "total")
      assert.equal(spans.sleepy + spans["sleepy.setup"], plugins["sleepy.nvim"])
      assert.is_true(plugins.other >= 29e6)
      assert.equal(spans["(start-up)"], p.total)
      assert.same({}, p.warnings)
    end
  )

  it("has an agent that leaves errors as they were", function()
    local dir <close> = helper.directory()
    local start = ("lua dofile(%q).start { output = %q, loads = true }"):format(
      dir:file("agent.lua", (helper.profkit "agent")),
      dir:file "out"
    )
    local output = run(dir, "nvim --cmd " .. helper.quote(start))
    assert.matches("^done\n[^\n]*init.lua:4: module 'absent' not found:\n", output)
    assert.matches("nor this\nstack traceback:.*too.lua:1:.*init.lua:5:", output)
  end)

  it("writes the user's own --startuptime, and agrees with it", function()
    local dir <close> = helper.directory()
    local p = record(dir, "--startuptime", dir:file "log")
    local logged = helper.read(dir:file "log"):match "([%d.]+) +[%d.]+: sourcing [^\n]*other.vim"
    local spans = durations(p)
    assert.is_true(spans["plugin/other.vim"] >= logged * 1e6 - 2000) -- Neovim's figure lies within ours
    assert.is_true(spans["ftplugin/text.vim"] >= 9e6)
  end)
end)
