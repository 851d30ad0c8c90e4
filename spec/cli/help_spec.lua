local helper = require "spec.support.helper"
local pk = require "profkit"
local terminal = require "spec.support.terminal"

describe("--help", function()
  it("fits in 45 lines of 80, starts with the common tasks, and points to the rest", function()
    local help = helper.profkit "--help"
    assert.is_true(select(2, help:gsub("\n", "")) <= 45)
    assert.not_matches(("[^\n]"):rep(81), help)
    assert.matches("^Usage.-profkit record.-Reports: top.-help %-%-all.-help %-%-man", help)
    assert.equal(help, (helper.profkit "help"))
  end)
end)

describe("the manual page", function()
  it("has every report, filter and format, and man shows it without a warning", function()
    local page, said =
      helper.shell(helper.command("help", "--man") .. " | MANWIDTH=100 man --warnings -l -")
    assert.equal("", said)
    for name in pairs(pk.reports) do
      assert.matches("\n   " .. name .. "\n", page, 1, true)
    end
    for name in pairs(pk.filters) do
      assert.matches("\n       --" .. name:gsub("_", "-"), page, 1, true)
    end
    for name in pairs(pk.parsers) do
      assert.matches("FORMATS.*\n +" .. name .. "%s", page)
    end
    assert.matches("\n   check\n.-%-%-budget", page)
  end)

  it("keeps a plugin's words as text", function()
    local dir <close> = helper.directory()
    local plugin = dir:file("odd.lua", [[return { about = ".SH X \\fB é", rows = print }]])
    local command = helper.command("help", "--man", "--plugin", plugin)
    local page = helper.shell(command .. " | LC_ALL=C.UTF-8 man -l -")
    assert.matches(".SH X \\fB é", page, 1, true)
  end)
end)

describe("completion", function()
  for shell, setup in pairs {
    bash = { "bash --norc", "source <(profkit completion bash)" },
    zsh = { "zsh -f", "autoload compinit; compinit -u -D; source <(profkit completion zsh)" },
    fish = { "fish -N", "set fish_autosuggestion_enabled 0; profkit completion fish | source" },
  } do
    it("completes reports, flags, values and files in " .. shell, function()
      local tty <close> = terminal(100, 30)
      tty:type(("PATH=$PWD:$PATH HOME=$PWD %s"):format(setup[1]))
      tty:type(setup[2] .. "; echo load''ed"):expect "loaded"
      for typed, completed in pairs {
        ["profkit callt"] = "profkit calltree",
        ["profkit calltree --inv"] = "%-%-inverted",
        ["profkit check --bud"] = "%-%-budget",
        ["profkit --fold-r"] = "%-%-fold%-recursion",
        ["profkit top --as qu"] = "%-%-as quickfix",
        ["profkit top --parser psta"] = "%-%-parser pstats",
        ["profkit completion z"] = "completion zsh",
        ["profkit top examples/profiles/sho"] = "shop%.pstats",
      } do
        tty:press("C-u", typed, "Tab"):expect(completed)
      end
    end)
  end

  it("names the shells when given another", function()
    local _, said, status = helper.profkit("completion", "csh")
    assert.matches("bash, zsh or fish", said)
    assert.equal(2, status)
  end)
end)
